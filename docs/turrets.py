def scene(world):
    """Turrets

    The turret hits each drone once a frame for 10 points, so a drone with 30 should fall in frame 3.
    Yet none ever loses a point. docs/tutorial.md finds out why.
    """
    Health = world.component("Health", hp=int)
    Damage = world.component("Damage", points=int)
    for name in ("Wasp", "Gnat"):
        world.entity(name).set(Health, hp=30)

    @world.system("[in] Health")
    def Shoot(it):
        for drone in it:
            drone.set(Damage, points=10)

    @world.system("Health, [in] Damage")
    def Hurt(it):
        health = it[Health]
        health.hp -= it[Damage].points
        it.select(health.hp <= 0).delete()

    @world.system("[in] Health")
    def Tidy(it):
        for drone in it:
            drone.remove(Damage)
