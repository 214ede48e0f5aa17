from ecstep import Exercise, Iter, World, diagnose, measure_frame, record


def scene(world: World) -> None:
    """Out of step

    The troop should march at the pace of its leader, U1. With three workers, the line breaks up.
    """
    world.set_threads(3)
    Unit = world.component("Unit", x=int, pace=int)
    troop = [
        world.entity(f"U{n}").set(Unit, pace=1)
        for n in range(1, 7)
    ]

    @world.system("Unit", multi_threaded=True)
    def March(it: Iter) -> None:
        it[Unit].x += troop[0].get(Unit).pace
        it[Unit].pace += 1


def check(world: World) -> None:
    Unit, leader = world["Unit"], world.lookup("U1")
    assert leader and leader.has(Unit), "U1 is gone, or is no Unit."

    def places() -> list[int]:
        return [int(x) for it in world.query("[in] Unit") for x in it[Unit].x]

    assert places() == [6] * 6, f"After paces of 1, 2 and 3 the units are at {places()}, not all at 6."
    leader.set(Unit, pace=20)
    recording = record(world)
    workers = {call.thread for call in measure_frame(world) if call.system == "March" and call.rows}
    assert places() == [26] * 6, f"U1 changes its pace to 20, and the units go from 6 to {places()}."
    assert leader.get(Unit).pace == 21, "U1's pace no longer rises by 1 in each frame."
    assert len(workers) == 3, f"March has work for {len(workers)} of the 3 workers."
    races = [finding.message for finding in diagnose(recording) if finding.kind == "data-race"]
    assert not races, f"The line holds, but on real threads only by luck. {races[0]}"


EXERCISE = Exercise(
    "Move every unit by the pace that U1 had when the frame began. `March` must still use all 3 workers.",
    check,
    hints=[
        "Step through `March`. What pace does worker 0 read, and what pace does worker 1 read?",
        "Worker 0 writes the value that all the workers read. Reading and writing it need a sync point "
        "between them.",
        "Raise the pace in a system of its own, after `March`. If that one is not multi-threaded, a "
        "sync point goes between the two.",
    ],
)
