import random

import numpy as np

from ecstep import (
    Entity,
    Iter,
    OnAdd,
    OnSet,
    Stop,
    World,
)


def scene(world: World) -> None:
    """A whole game

    Raiders spiral down to a planet, and the guns on its moons shoot them. Play it, pause it anywhere, and
    step through that frame.

    Press **Play** above the picture. Pause, click a mark to select its entity, and step with **→**.

    **Predict:** a shot hits, and `Chase` sets a raider's Health to 0. When does the raider burst?

    ---

    It bursts in the merge at the end of that frame, where [observers](#) run. `Wound` sees the set and adds
    Dead. `Burst` sees that, scores, makes 5 sparks and deletes the raider. The first one bursts in frame 9.

    - **[Prefabs](#):** Scout and Brute are variants of Raider, and share their Raid with their instances.
      Each of the 3 moons gets a Gun, because the prefab Moon has one as a child.
    - **[Cascade](#):** `Place` puts the moons around the planet, and then each gun around its moon.
    - **Timers:** `Fire` runs every 6 frames and `Spawn` every 12, because a frame lasts 1/30 s.
    - **A field that holds an entity:** each shot's Target. All shots share 1 table, where a [pair](#) would
      make one for each target.
    - **A [singleton](#):** Score, which `Burst` and `Land` write as a term of their queries.
    """
    world.time_step = 1 / 30
    rng = random.Random(1)
    component = world.component
    Position = component("Position", x=float, y=float)
    Orbit = component(
        "Orbit", radius=float, angle=float, spin=float
    )
    Drift = component("Drift", x=float, y=float)
    Health = component("Health", hp=int)
    Target = component("Target", at=Entity)
    Raid = component(
        "Raid",
        fall=float,
        bounty=int,
        on_instantiate="inherit",
    )
    Score = component(
        "Score", points=int, landed=int, singleton=True
    )
    Armed, Dead = world.tag("Armed"), world.tag("Dead")
    world.singleton(Score).add(Score)

    raider = world.prefab("Raider").add(Position)
    raider.set(Orbit, radius=11, spin=-0.5)
    scout = world.prefab("Scout").is_a(raider)
    scout.set(Health, hp=1).set(Raid, fall=2.4, bounty=1)
    brute = world.prefab("Brute").is_a(raider)
    brute.set(Health, hp=8).set(Raid, fall=1.5, bounty=5)
    moon = world.prefab("Moon").add(Position)
    moon.set(Orbit, radius=3.5, spin=0.9)
    gun = world.prefab("Gun").child_of(moon).add(Armed)
    gun.add(Position).set(Orbit, radius=0.8, spin=5)

    def launch(kind: Entity, **orbit: float) -> Entity:
        made = world.entity(kind.name).is_a(kind)
        return made.set(Orbit, **orbit)

    planet = world.entity("Planet").add(Position)
    for angle in (0, 2.1, 4.2):
        launch(moon, angle=angle).child_of(planet)
    launch(scout, radius=5.1, angle=0.35)
    launch(scout, radius=10, angle=4)
    launch(brute, radius=8, angle=2.5)
    raiders = world.query("[in] Position, [in] Health")

    @world.system("[out] Orbit()", interval=0.4)
    def Spawn(it: Iter) -> None:
        kind = rng.choice([scout, scout, brute])
        launch(kind, angle=rng.uniform(0, 6.28))

    @world.system("Orbit, [in] ?Raid")
    def Fly(it: Iter) -> None:
        orbit, raid = it[Orbit], it[Raid]
        orbit.angle += orbit.spin * it.dt
        if raid:
            orbit.radius -= raid.fall * it.dt

    parents_first = (
        "[in] Orbit, [in] ?Position(cascade),"
        " [out] Position"
    )

    @world.system(parents_first)
    def Place(it: Iter) -> None:
        orbit, parent = it.field(0), it.field(1)
        x = 2 * orbit.radius * np.cos(orbit.angle)
        y = orbit.radius * np.sin(orbit.angle)
        it.field(2).x = x + (parent.x if parent else 0)
        it.field(2).y = y + (parent.y if parent else 0)

    for rows in world.query(parents_first):
        Place(rows)  # once before the first frame

    @world.system("Position, Drift")
    def Fade(it: Iter) -> None:
        p, drift = it[Position], it[Drift]
        p.x += drift.x * it.dt
        p.y += drift.y * it.dt
        drift.x *= 0.02**it.dt
        drift.y *= 0.02**it.dt
        speed = np.hypot(drift.x, drift.y)
        it.select(speed < 0.6).delete()

    @world.system("Position, [in] Target")
    def Chase(it: Iter) -> None:
        p, stride = it[Position], 14 * it.dt
        spent = np.ones(len(it), bool)
        for i, target in enumerate(it[Target].at):
            if not target.is_alive():
                continue
            goal = target.get(Position)
            dx, dy = goal.x - p.x[i], goal.y - p.y[i]
            distance = np.hypot(dx, dy)
            if distance > stride:
                spent[i] = False
                p.x[i] += dx / distance * stride
                p.y[i] += dy / distance * stride
            else:
                hp = target.get(Health).hp
                target.set(Health, hp=hp - 1)
        it.select(spent).delete()

    @world.system("[in] Position, Armed", interval=0.2)
    def Fire(it: Iter) -> None:
        p = it[Position]
        for x, y in zip(p.x, p.y, strict=True):
            target, reach = None, 6.0
            for some in raiders:
                q = some[Position]
                d = np.hypot(q.x - x, q.y - y)
                if d.min() < reach:
                    target = some.entity(d.argmin())
                    reach = d.min()
            if target:
                shot = world.entity("Shot")
                shot.set(Position, x=x, y=y)
                shot.set(Target, at=target)

    @world.system("[in] Orbit, Health, [inout] Score")
    def Land(it: Iter) -> None:
        down = it.select(it[Orbit].radius < 0.5)
        if len(down):
            it[Score].landed += len(down)
            down.delete()

    @world.observer("[in] Health", [OnSet])
    def Wound(it: Iter) -> None:
        it.select(it[Health].hp <= 0).add(Dead)

    @world.observer(
        "Dead, [in] Position, [in] Raid, [inout] Score",
        [OnAdd],
    )
    def Burst(it: Iter) -> None:
        p, score = it[Position], it[Score]
        score.points += it[Raid].bounty
        wreck, points = it.entity(0), score.points[0]
        print(f"{wreck.name} down. Score: {points}")
        for angle in np.arange(5) * 1.257:
            spark = world.entity("Spark")
            spark.set(Position, x=p.x[0], y=p.y[0])
            x, y = 8 * np.cos(angle), 8 * np.sin(angle)
            spark.set(Drift, x=x, y=y)
        wreck.delete()


TOUR = [
    Stop(
        "A planet, 3 moons with a gun each, and 3 raiders. All but the planet come from [prefabs](#).",
        look="world",
    ),
    Stop(
        "It waits. A timer starts at 0, so `Fire` first runs in frame 6, and then every 6 frames.",
        ask="A frame lasts 1/30 s, and `Fire` has `interval=0.2`. What does `Fire` do in frame 1?",
        choices=["It runs, and then rests", "It delays the frame", "It is passed over"], answer=2,
        event="end", look="timeline",
    ),
    Stop(
        "A gun has fired. Its Shot has almost reached a Scout, and `Chase` moves it closer in every frame.",
        frame=7, event="end", look="world",
    ),
    Stop(
        "In this frame's merge. The [observer](#) `Wound` has added Dead there, and that runs `Burst`.",
        ask="In this frame the shot hits, and `Chase` sets the Scout's Health to 0. When does it burst?",
        choices=["At once, inside `Chase`", "In this frame's merge", "In the next frame"], answer=1,
        frame=9, event="observer", nth=2, look="world",
    ),
    Stop(
        "The Scout is gone. `Burst` has deleted it, and a heap of sparks has taken its place.",
        frame=10, event="end", look="world",
    ),
]  # fmt: skip
