from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The free lunch

    Each guest orders pies in every frame, and each order lives for that one frame. The till stays empty.
    """
    Appetite = world.component("Appetite", pies=int)
    Order = world.component("Order", pies=int)
    Bill = world.component("Bill", coins=int)
    Till = world.component("Till", coins=int)
    inn = world.entity("Inn").add(Till)
    world.entity("Ann").set(Appetite, pies=2)

    @world.system("[in] Bill")
    def Charge(it: Iter) -> None:
        due = it[Bill].coins.sum()
        inn.set(Till, coins=inn.get(Till).coins + due)

    @world.system("[in] Appetite, [out] Order(), [out] Bill()")
    def Ask(it: Iter) -> None:
        for pies in it[Appetite].pies:
            world.entity().set(Order, pies=pies).add(Bill)

    @world.system("[in] Order, [out] Bill")
    def Price(it: Iter) -> None:
        it[Bill].coins = 3 * it[Order].pies

    @world.system("[none] Bill")
    def Sweep(it: Iter) -> None:
        for order in it:
            order.delete()


def check(world: World) -> None:
    inn = world.lookup("Inn")
    assert inn and inn.has(world["Till"]), "Inn is gone, or has no Till."

    def expect(when: str, wanted: int) -> None:
        coins = inn.get(world["Till"]).coins
        assert coins == wanted, f"{when}, the till holds {coins} coins, not {wanted}."
        assert not world.query("Order").count(), f"{when}, an order has outlived its frame."

    expect("After 3 frames", 18)
    world.entity("Bob").set(world["Appetite"], pies=5)
    world.progress()
    expect("A frame after Bob has come in for 5 pies", 39)


EXERCISE = Exercise(
    "A pie costs 3 coins. Each order must be paid for and swept away in the frame in which it is made.",
    check,
    hints=[
        "Step through frame 2. How many rows does `Charge` get, and when is there an order?",
        "`Charge` must run while the order exists, and when its Bill has been computed. **What if** lets "
        "you try another order of the systems.",
        "Systems run in the order in which they are declared. Move `Charge` below `Price`.",
    ],
)
