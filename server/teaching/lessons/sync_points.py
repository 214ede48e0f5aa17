from ecstep import Iter, Stop, World


def scene(
    world: World,
    annotate: bool = False,
    comet: bool = True,
) -> None:
    """Sync points

    Two systems queue a change that a third one uses. See where in the frame the merge goes.

    A [sync point](#) is a place between systems where the [queue](#) is merged.

    **Predict:** `Launch` and `Release` give Ship and Probe a Velocity. Does `Steer` move them in the
    same frame?

    ---

    **Look for**

    - `Steer` getting only Comet in frame 1. For Ship and Probe it is a frame late.
    - With **annotate**, the writers declare [`[out] Velocity()`](#annotation). One sync point appears
      just before `Steer`, the first reader, and merges the 4 commands of both. `Steer` gets all 3 entities.
    - With neither **annotate** nor **comet**, no table matches `Steer`, so it is [inactive](#). The
      merge at the end of the frame wakes it, and it runs in frame 1 after all. That works only once: a
      system that is active has had its turn before that merge.
    """
    Position = world.component("Position", x=int)
    Velocity = world.component("Velocity", x=int)
    Docked = world.tag("Docked")
    Stowed = world.tag("Stowed")
    world.entity("Ship").add(Position).add(Docked)
    world.entity("Probe").add(Position).add(Stowed)
    if comet:
        rock = world.entity("Comet")
        rock.add(Position).set(Velocity, x=9)
    out = ", [out] Velocity()" if annotate else ""

    @world.system("Docked" + out)
    def Launch(it: Iter) -> None:
        for entity in it:
            entity.remove(Docked).set(Velocity, x=1)

    @world.system("Stowed" + out)
    def Release(it: Iter) -> None:
        for entity in it:
            entity.remove(Stowed).set(Velocity, x=2)

    @world.system("[in] Position")
    def Render(it: Iter) -> None:
        pass

    @world.system("Position, [in] Velocity")
    def Steer(it: Iter) -> None:
        it[Position].x += it[Velocity].x


TOUR = [
    Stop(
        "`Launch` and `Release` give Ship and Probe a Velocity. So far those are only commands in the "
        "[queue](#).",
        system="Release", event="end", look="queue",
    ),
    Stop(
        "Only Comet. A query cannot see what is still queued, so Ship and Probe are a frame late.",
        ask="`Steer` wants Position and Velocity. Whom does it move in this frame?",
        choices=["Only Comet", "Ship and Probe", "All three", "Nobody"], answer=0,
        system="Steer", event="end", look="tables",
    ),
    Stop(
        "`Render` never reads Velocity. The merge waits for `Steer`, the first system that does, and "
        "serves both writers.",
        ask="With **annotate**, both writers declare [`[out] Velocity()`](#annotation). Why does the "
        "sync point come between `Render` and `Steer`?",
        choices=[
            "`Render` has to see the old values",
            "Only `Steer` needs the merge",
            "It is always before the last system",
        ],
        answer=1,
        settings={"annotate": True}, event="sync point", look="timeline",
    ),
    Stop(
        "Now `Steer` gets all 3 entities in the same frame.",
        system="Steer", event="end", look="tables",
    ),
    Stop(
        "No annotation and no comet: `Steer` has no table, and is left out. The last merge gives it one, "
        "so it runs after all. Luck, and only once.",
        settings={"annotate": False, "comet": False}, event="end", look="timeline",
    ),
]  # fmt: skip
