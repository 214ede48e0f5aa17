from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """One coin, two purses

    One coin lies on the ground, and both players pocket it.
    """
    Purse = world.component("Purse", coins=int)
    Coin = world.tag("Coin")
    world.entity("Ann").add(Purse)
    world.entity("Bob").add(Purse)
    world.entity("Penny").add(Coin)
    ground = world.query("Coin")

    @world.system("Purse")
    def Collect(it: Iter) -> None:
        for row in range(len(it)):
            if coin := ground.first():
                coin.delete()
                it[Purse].coins[row] += 1


def check(world: World) -> None:
    Purse, Coin = world["Purse"], world["Coin"]

    def pocketed() -> int:
        return int(sum(it[Purse].coins.sum() for it in world.query("[in] Purse")))

    assert pocketed() == 1, f"There was 1 coin, and the purses hold {pocketed()}."
    world.entity("Cat").add(Purse)
    world.spawn(4, Coin)
    for _ in range(4):
        world.progress()
    left = world.query("Coin").count()
    assert not left, f"Of 4 new coins, {left} still lie on the ground after 4 frames."
    assert pocketed() == 5, f"With a third player and 4 new coins, the purses hold {pocketed()}, not 5."


EXERCISE = Exercise(
    "Make each coin leave the ground and end up in exactly one purse.",
    check,
    hints=[
        "Step through `Collect`, and watch the queue. Is Penny gone when Bob's turn comes?",
        "The delete waits for the sync point. Until then, every query still finds the coin.",
        "Visit each coin once: run the system over the coins, and let each choose one purse. Or let "
        "this one system make its changes at once, with `immediate=True`.",
    ],
)
