"""The time of `ecstep check`. Name a trace of your own in ECSTEP_BENCHMARK_TRACE to add a row for it."""

import os
import struct
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ecstep.analysis.findings import KINDS

from ..support.traces import block, record, text
from .harness import Result, command_cost

TAGS = """
def scene(world):
    entity = world.entity()
    for number in range({count}):
        entity.add(world.tag(f"Tag{{number}}"))
"""


def write_town(path, tables, frames):
    """Like a game's scene graph: a tree with a table for each parent, of which a few move in each frame.

    One system walks the tree in a loop of its own, so its visits are inferred from its query.
    """
    root, this, own, optional, up = 1_000, 1, 16, 8, 64

    def places(table, frame):
        return record(6, "III", table, 1, 0, rest=np.full(2 * 16, frame, "<f4").tobytes())

    fields = b"".join(struct.pack("<III", 3, 4, 4 * at) + text(f"m{at}") for at in range(16))
    terms = struct.pack("<IIIQIIIQ", 0, 5, this | own, 0, 0, 4, this | optional | up, 0)
    system = text("Place") + text("OnUpdate") + bytes(4) + text("[out] Transform, ?Transform(up)") + text("")
    set_up = [
        record(2, "IIQQI", 0, 4 | 16, 20, 0, 64, rest=text("Transform") + fields),
        record(4, "QIIdI", 500, 0, 1, 0, 0, rest=system + terms),
    ]
    for table in range(tables):
        set_up += [
            record(2, "IIQQI", 1, 1, 21, root + table, 0, rest=text("flecs.core.ChildOf")),
            record(3, "III", 0, 0, 1 + table),
            record(5, "II", table, 2),
            record(6, "IIIQQ", table, 0, 0, root + 2 * table + 1, root + 2 * table + 2),
            places(table, 0),
        ]
    with path.open("wb") as file:
        file.write(b"\x89ECSTRC\n" + struct.pack("<IIQ", 1, 0x040106, tables))
        for frame in range(1, frames + 1):
            start = [record(7), record(8, "IIId", frame, 1, frame > 1, 1), record(9, "QId", 500, 1, 1)]
            moved = [places((frame + 50 * at) % tables, frame) for at in range(8)]
            end = [record(11, "I", 0), *moved, record(7), record(13)]
            file.write(block(b"".join([*(set_up if frame == 1 else []), *start, *end])))
        file.write(block(b""))
    return path


def seconds_for(path):
    """Ignoring a kind only keeps it from the output, and from the exit code."""
    return command_cost("check", str(path), *(f"--ignore={kind}" for kind in KINDS))[0]


def check():
    if sys.platform == "win32":
        return
    with TemporaryDirectory() as folder:
        os.environ["ECSTEP_INDEXES"] = folder  # so that none is cached
        town = write_town(Path(folder) / "town.trace", 700, 600)
        yield Result(
            "`ecstep check`, a trace of 600 frames that each visit 700 tables", seconds_for(town), "s"
        )
        if own := os.environ.get("ECSTEP_BENCHMARK_TRACE"):
            yield Result(f"`ecstep check {Path(own).name}`", seconds_for(own), "s")
        seconds = {}
        for count in (200, 800):
            (scene := Path(folder) / f"tags_{count}.py").write_text(TAGS.format(count=count))
            seconds[count] = seconds_for(scene)
        yield Result("`ecstep check`, 800 tags on one entity", seconds[800], "s")
        yield Result("The same, against 200 tags", seconds[800] / seconds[200], "×")


JOBS = [check]
