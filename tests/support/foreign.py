"""A recording as another program would write it, from docs/recording-format.md alone, with no ecstep."""

import struct
import zlib

from msgspec import msgpack

# Two of these share their low 32 bits, and two need all 64.
SHIP, PROBE, MOON = 0xFEDC_BA98_7654_3210, 0x0000_0007_7654_3210, 500
APPLE, PEAR = 2**63 + 11, 9_007_199_254_740_993
POSITION, EATS, SECRET, CHILD_OF, MOVING = range(5)  # the built-in kind is not where a World has it
X, M, S = [POSITION, 0], [MOVING, 0], [SECRET, 0]


def array(code, *values):
    letter = {"<u8": "Q", "<f4": "f", "<i4": "i"}[code]
    return [code, [len(values)], struct.pack(f"<{len(values)}{letter}", *values)]


def event(name_, /, **fields):
    return {"event": name_, **fields}


def set_up():
    kinds = [
        {"name": "Position", "role": "component", "fields": [["x", "float32"]]},
        {"name": "Eats", "role": "relationship", "fields": [["amount", "int32"]]},
        {"name": "Secret", "role": "component", "size": 3},
        {"name": "ChildOf", "role": "relationship", "exclusive": True, "built_in": "ChildOf"},
    ]
    provenance = {"engine": "ecstep", "holds": ["commands", "operations", "lines", "visits", "row-order"]}
    eater = [X, S, [EATS, APPLE], [EATS, PEAR], [CHILD_OF, SHIP]]
    return [
        event("Snapshot", kinds=kinds, names={SHIP: "Ship", PROBE: "Probe"}, provenance=provenance),
        event("KindDeclared", spec={"name": "Moving", "role": "tag"}),
        event(
            "SystemDeclared", system=0, name="Launch", terms=[{"ids": [X]}, {"ids": [M], "operator": "not"}]
        ),
        event("SystemDeclared", system=1, name="Move", terms=[{"ids": [X]}, {"ids": [M]}]),
        event("EntityCreated", entity=MOON, name="Moon"),
        event("EntityCreated", entity=APPLE, name="Apple"),
        event("EntityCreated", entity=PEAR, name="Pear"),
        event("TableCreated", table=70, type=[X]),
        event("EntitiesSpawned", table=70, row=0, entities=array("<u8", SHIP, PROBE)),
        event("TableCreated", table=9, type=[X, M]),
        event("TableCreated", table=4000, type=eater),
        event("RowMoved", entity=MOON, source=0, source_row=0, table=4000, row=0),
        event(
            "ValueSet", store=4000, row=0, entity=MOON, id=[EATS, APPLE], old={"amount": 0}, new={"amount": 3}
        ),
        event(
            "ValueSet", store=4000, row=0, entity=MOON, id=[EATS, PEAR], old={"amount": 0}, new={"amount": 8}
        ),
        event(
            "CellWritten", store=4000, row=0, entity=MOON, id=S, field="bytes", old=bytes(3), new=b"\1\2\xff"
        ),
    ]


def frame_1():
    command = {"number": 1, "op": "add", "entity": SHIP, "id": M, "system": 0}
    column = {"store": 70, "id": X, "field": "x", "old": array("<f4", 0, 0), "new": array("<f4", 1.5, 2.5)}
    return [
        event("FrameStarted", frame=1, dt=0.5),
        event("SystemStarted", system=0, tables=1, filled=1, cause=1),
        event("CallbackStarted", system=0, table=70, start=0, count=2, stage=2, cause=1),
        event("ColumnWritten", **column, stage=2, cause=1),
        event("Enqueued", command=command, stage=2, cause=2),
        event("SystemSkipped", system=1, why="no-rows", tables=1, cause=5),
        event("SyncPoint", why="frame-end", commands=1, cause=6),
        event("CommandApplied", command=command, cause=3),
        event("RowMoved", entity=SHIP, source=70, source_row=0, table=9, row=0, cause=1),
        event("RowSwapped", table=70, entity=PROBE, source_row=1, row=0, left=SHIP, cause=1),
        event("FrameEnded", frame=1, cause=10),
    ]


def frame_2():
    return [
        event("FrameStarted", frame=2),
        event("RowsMoved", entities=array("<u8", PROBE), tables=array("<i4", 9)),
        event("EntityDeleted", entity=PROBE, table=9, row=1, a_later_key="is passed over"),
        event("FrameEnded", frame=2),
    ]


def write(path, *blocks, end=True, version=3):
    bodies = [msgpack.encode(events) for events in blocks or (set_up(), frame_1(), frame_2())]
    packed = [struct.pack("<III", len(body), 0, zlib.crc32(body)) + body for body in bodies]
    path.write_bytes(b"\x89ECSTEP\n" + struct.pack("<I", version) + b"".join(packed) + bytes(12 * end))
    return path
