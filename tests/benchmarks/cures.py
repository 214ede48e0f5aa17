"""The time of a search for a cure, on a scene of 15 systems that has run for 100 frames."""

from pathlib import Path
from tempfile import TemporaryDirectory

from .harness import Result, command_cost

# Each stage passes a value on to the next, and stage 8 runs before stage 7.
RELAY = """
def scene(world):
    stages = [world.component(f"Stage{number}", x=float) for number in range(15)]
    world.spawn(200, *stages)
    last = world.entity("Last")
    for stage in stages:
        last.add(stage)

    @world.system("Stage0")
    def Tick(it):
        it[stages[0]].x += 1

    def relay(source, goal):
        @world.system(f"[in] {source.name}, [out] {goal.name}", name=f"Fill{goal.name}")
        def fill(it):
            it[goal].x = it[source].x

    for number in (1, 2, 3, 4, 5, 6, 8, 7, 9, 10, 11, 12, 13, 14):
        relay(stages[number - 1], stages[number])
"""


def cures():
    with TemporaryDirectory() as folder:
        scene = Path(folder, "relay.py")
        scene.write_text(RELAY, encoding="utf-8")
        explain = "explain", scene, "Last", "Stage14.x", "--frame", "100"
        for outcome, expected in (("there is a cure", "100"), ("no edit is a cure", "-1")):
            seconds, _ = command_cost(*explain, f"--expect={expected}")
            yield Result(
                f"`ecstep explain --expect` on 15 systems and 100 frames, if {outcome}", seconds, "s"
            )


JOBS = [cures]
