"""What the Bevy plugin costs a game. This needs cargo, and builds the programs with optimisation."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ..support import bevy
from .harness import Result

WORK = {
    "steering": "10,000 entities and 50 systems that steer and move them",
    "trivial": "The same, if each system only adds one number",
    "empty": "The same, if the systems do nothing, and half of them have Commands",
}


def _frame(variant, trace=None, profile="release"):
    return float(bevy.run("swarm", 30, variant, trace=trace, profile=profile).stdout)


def bevy_frames():
    if not bevy.CARGO:
        return
    for variant, work in WORK.items():
        turns = []
        for _ in range(7):
            with TemporaryDirectory() as folder:
                recorded = _frame(variant, Path(folder) / "swarm.trace")
            turns.append((_frame(variant, profile="plain"), _frame(variant), recorded))
        plain, idle, recorded = map(median, zip(*turns, strict=True))
        yield Result(f"{work}: a frame without the plugin", 1_000 * plain, "ms")
        yield Result("With the plugin, but without ECSTEP_TRACE", idle / plain, "× that")
        yield Result(f"Recording, which takes {1_000 * recorded:.3g} ms", recorded / plain, "× that")


JOBS = [bevy_frames]
