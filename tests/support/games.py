"""A tiny game in game/, compiled with debug information, and traces of it. It needs no flecs."""

import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import ecstep.adapters.flecs.trace as trace_package
from support.traces import block, loaded, record, split_records, symbol, text

SOURCES = Path(__file__).parent / "game"
RECORDER = Path(trace_package.__file__).parent / "recorder"
SYSTEMS = range(500, 506)


def line_of(mark, file="main.cpp"):
    lines = (SOURCES / file).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith((f"// {mark}", f"/* {mark} */")))


class Game:
    def __init__(self, folder, flags="g++ -g", c_flags=""):
        compiler, *flags = flags.split()
        if sys.platform != "linux" or not shutil.which(compiler):
            pytest.skip(f"needs {compiler} on Linux")
        self.folder, self.program = shutil.copytree(SOURCES, folder, dirs_exist_ok=True), folder / "game"
        common = [compiler, *flags, "-w", f"-I{RECORDER}"]
        subprocess.run([*common, *c_flags.split(), "-c", "-xc", "steer.c"], cwd=folder, check=True)
        link = ["-std=c++17", "-Wl,--build-id", "main.cpp", "steer.o", "-o", "game"]
        subprocess.run([*common, *link], cwd=folder, check=True)
        records = split_records(subprocess.check_output([self.program]))
        self.records = [one for one in records if one[0] < 200]
        self.calls = [struct.unpack(f"<{len(one) // 8}Q", one[5:]) for one in records if one[0] == 200]
        self.values = [one[5:] for one in records if one[0] == 201]

    def trace(self, path, program=None, frames=1):
        """One entity has a Unit without reflection, and each system runs. `program` replaces its path."""
        set_up = [
            *(self._naming(one, program) if program and one[0] == 50 else one for one in self.records),
            symbol(0, "game.Unit"),
            record(2, "IIQQI", 0, 4, 20, 0, len(self.values[0]), rest=text("Unit")),
            *(record(4, "QIIdI", one, 0, 1, 0, 0, rest=_UNNAMED) for one in SYSTEMS),
            record(3, "II", 0, 0),
            record(5, "II", 0, 1),
            record(6, "IIIQ", 0, 0, 0, 1_000),
            record(6, "III", 0, 1, 0, rest=self.values[0]),
        ]
        blocks = [block(b"".join([*([] if n else set_up), *_frame(n + 1)])) for n in range(frames)]
        path.write_bytes(
            b"\x89ECSTRC\n" + struct.pack("<IIQ", 2, 0x040106, 1) + b"".join(blocks) + block(b"")
        )
        return path

    def _naming(self, one, program):
        base, start, size, length = struct.unpack_from("<QQQI", one, 5)
        return loaded(base, start, size, str(program), one[33 + length :])


_UNNAMED = (
    text("") + text("OnUpdate") + bytes(4) + text("Unit") + text("") + struct.pack("<IIIQ", 0, 0, 17, 0)
)


def _frame(number):
    yield from (record(7), record(8, "IIId", number, 1, number > 1, 1))
    for system in SYSTEMS:
        yield from (record(9, "QId", system, 1, 1), record(10, "IIIII", 0, system, 0, 0, 1))
        yield from (record(11, "I", 1), record(7))
    yield record(13)
