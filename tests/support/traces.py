"""The committed traces, and a writer of traces that uses nothing but docs/trace-format.md."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ecstep import events as ev
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.narration import narrate
from ecstep.recording.recording import Recording

TRACES = Path(__file__).parents[1] / "traces"
# Those of mishaps.c end with a crash, and have tests of their own.
NAMES = sorted(path.stem for path in TRACES.glob("*.trace") if not path.stem.startswith("mishap"))
HEADER_SIZE, HEAD_SIZE = 24, 16


def trace(name):
    return TRACES / f"{name}.trace"


def read_all(reader):
    recording = Recording()
    while events := reader.next_frame():
        recording.extend(events)
    recording.warning = reader.warning
    return recording


def read_trace(path, **options):
    return read_all(TraceReader(path, **options))


def recorded(name, **options):
    return read_trace(trace(name), **options)


def steps_of(recording, *kinds):
    events = enumerate(recording.events(0, len(recording)))
    return [(step, event) for step, event in events if type(event) in kinds]


def captions(recording, *kinds):
    return [narrate(event, recording.catalog).caption for _, event in steps_of(recording, *kinds)]


def frame_ends(recording):
    return {event.frame: step for step, event in steps_of(recording, ev.FrameEnded)}


def block(body):
    """An empty one is the end mark."""
    body = bytes(body) + bytes(-len(body) % 8)
    sums = np.frombuffer(body, "<u8").cumsum(dtype=np.uint64)
    total, of_sums = int(sums[-1]) if body else 0, int(sums.sum(dtype=np.uint64))
    checksum = total ^ (of_sums >> 32 | of_sums << 32 & 2**64 - 1)
    return struct.pack("<IIQ", len(body), len(body) ^ 0xEC57E9B1, checksum) + body


def open_head(note=0, detail=0):
    return struct.pack("<IIII", 0, 0x4E45504F, note, detail)


def blocks_in(data):
    """The bodies, without the end mark."""
    at, bodies = HEADER_SIZE, []
    while size := int.from_bytes(data[at : at + 4], "little"):
        bodies.append(data[at + HEAD_SIZE : at + HEAD_SIZE + size])
        at += HEAD_SIZE + size
    return bodies


def split_records(body):
    at, records = 0, []
    while at < len(body) and body[at]:
        size = 5 + int.from_bytes(body[at + 1 : at + 5], "little")
        records.append(body[at : at + size])
        at += size
    return records


def without_queue(source, path):
    """Copy a trace as it would be had the header's check of flecs's command queue failed."""
    data, failed = source.read_bytes(), record(30, "I", 0)
    frames = [
        [failed if one[0] == 30 else one for one in split_records(body) if one[0] != 31]
        for body in blocks_in(data)
    ]
    end = data[HEADER_SIZE + sum(HEAD_SIZE + len(body) for body in blocks_in(data)) :]
    path.write_bytes(data[:HEADER_SIZE] + b"".join(block(b"".join(one)) for one in frames) + end)
    return path


def as_effects(name, **options):
    with TemporaryDirectory() as folder:
        return read_trace(without_queue(trace(name), Path(folder) / f"{name}.trace"), **options)


def queued(serial, *commands, worker=0):
    """Each command is an action, flags, an id, an entity, a system and a value."""
    rows = [
        struct.pack("<HHIIIQQ", action, flags, id_, 0xFFFFFFFF, len(value), entity, system)
        for action, flags, id_, entity, system, value in commands
    ]
    return record(
        31, "IIII", worker, serial, len(rows), 0, rest=b"".join(rows + [one[-1] for one in commands])
    )


def record(tag, codes="", *numbers, rest=b""):
    body = struct.pack(f"<{codes}", *numbers) + rest
    return struct.pack("<BI", tag, len(body)) + body


def text(words):
    return struct.pack("<I", len(words.encode())) + words.encode()


def loaded(base, start, size, path, build_id):
    return record(50, "QQQ", base, start, size, rest=text(path) + build_id)


def symbol(id_number, name):
    return record(52, "I", id_number, rest=text(name))


def write_flock(path, count, frames, name="Position", first_frame=1):
    """One system moves all entities in each frame. Entity n is at x = n + frame after a frame."""
    entities, none = np.arange(1_000, 1_000 + count, dtype="<u8"), 0xFFFFFFFF

    def positions(frame):
        return record(6, "III", 0, 1, 0, rest=(np.arange(2 * count) // 2 + frame).astype("<f4").tobytes())

    fields = b"".join(struct.pack("<III", 3, 4, 4 * at) + text(axis) for at, axis in enumerate("xy"))
    system = text("Move") + text("OnUpdate") + bytes(4) + text(name) + text("")
    set_up = [
        record(2, "IIQQI", 0, 4 | 16, 20, 0, 8, rest=text(name) + fields),
        record(4, "QIIdI", 500, 0, 1, 0, 0, rest=system + struct.pack("<IIIQ", 0, 0, 1 | 16, 0)),
        record(3, "II", 0, 0),
        record(5, "II", 0, count),
        record(6, "III", 0, 0, 0, rest=entities.tobytes()),
        positions(0),
    ]
    with path.open("wb") as file:
        file.write(b"\x89ECSTRC\n" + struct.pack("<IIQ", 1, 0x040106, count))
        for frame in range(first_frame, first_frame + frames):
            start = [
                record(7),
                record(8, "IIId", frame, 1, frame > first_frame, 1),
                record(9, "QId", 500, 1, 1),
            ]
            visit = record(10, "IIIII", 0, frame, 0 if count else none, 0, count)
            end = [record(11, "I", 1), positions(frame), record(7), record(13)]
            file.write(block(b"".join([*(set_up if frame == first_frame else []), *start, visit, *end])))
        file.write(block(b""))
    return path


def layout(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def write_values(path, parts, values, real_size=None):
    """One entity has a Thing, which a system gives the next of the values in each frame.

    Without the `parts` of a layout, the Thing lists one field, as in format 1.
    """
    size, listed = len(values[0]), b"" if parts else struct.pack("<III", 3, 4, 0) + text("first")
    system = text("Change") + text("OnUpdate") + bytes(4) + text("Thing") + text("")
    set_up = [
        record(2, "IIQQI", 0, 4 | 16, 20, 0, size, rest=text("Thing") + listed),
        record(40, "III", 0, real_size or size, 0, rest=parts) if parts else b"",
        record(4, "QIIdI", 500, 0, 1, 0, 0, rest=system + struct.pack("<IIIQ", 0, 0, 1 | 16, 0)),
        record(3, "II", 0, 0),
        record(5, "II", 0, 1),
        record(6, "IIIQ", 0, 0, 0, 1_000),
        record(6, "III", 0, 1, 0, rest=bytes(values[0])),
    ]
    blocks = []
    for frame, value in enumerate(values[1:], 1):
        start = [record(7), record(8, "IIId", frame, 1, frame > 1, 1), record(9, "QId", 500, 1, 1)]
        visit = [record(10, "IIIII", 0, frame, 0, 0, 1), record(11, "I", 1)]
        end = [record(6, "III", 0, 1, 0, rest=bytes(value)), record(7), record(13)]
        blocks.append(block(b"".join([*(set_up if frame == 1 else []), *start, *visit, *end])))
    head = b"\x89ECSTRC\n" + struct.pack("<IIQ", 2 if parts else 1, 0x040106, 0)
    path.write_bytes(head + b"".join(blocks) + block(b""))
    return path
