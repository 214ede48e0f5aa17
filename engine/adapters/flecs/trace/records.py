"""The records in one block of a trace, as plain data. Their numbers are checked where they are used."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple, TypeAlias, cast

from ....events import layouts
from ....recording.checks import Damage, TooLarge, require
from ...traces.file import MOST_RECORDS, RECORD
from .queued import Queued, Queues, queued_in

NONE = 0xFFFFFFFF  # in place of a table, a worker or a count
CELLS, FRAME, PLACED, VALUES = 6, 8, 14, 15  # the tags
_CELLS_HEAD = struct.Struct("<III")
_CHANGE_HEAD = struct.Struct("<BIIII")
SCALAR_TYPES = {(0, 1): "bool", (3, 4): "float32", (3, 8): "float64", (4, 8): "entity"} | {
    (code, size): f"{name}{8 * size}" for code, name in ((1, "uint"), (2, "int")) for size in (1, 2, 4, 8)
}
_CHARACTERS, _STRING, _UNKNOWN, _ARRAY, _STRUCT, _HANDLE = range(5, 11)


class Form(IntEnum):
    PLAIN = 0
    PAIR = 1
    NUMBER_PAIR = 2
    TOGGLE = 3
    OVERRIDE = 4
    EVERY_TARGET = 5
    ANY_TARGET = 6
    EVERY_ID = 7


# These three are bits. IntFlag would make each test of one twenty times as slow.
class Trait(IntEnum):
    BUILT_IN = 1
    BUILT_IN_TARGET = 2
    HAS_DATA = 4
    TYPED_BY_TARGET = 8
    HAS_REFLECTION = 16
    DONT_FRAGMENT = 32
    EXCLUSIVE = 64
    DELETES_WITH_TARGET = 128
    INHERIT = 256
    DONT_INHERIT = 512
    SINGLETON = 1024


class CodeFlag(IntEnum):
    OBSERVER = 1
    BUILT_IN = 2
    IMMEDIATE = 4
    MULTI_THREADED = 8


class TermFlag(IntEnum):
    THIS = 1
    OR = 2
    NOT = 4
    OPTIONAL = 8
    SELF = 16
    UP_IS_A = 32
    UP_CHILD_OF = 64
    CASCADE = 128


class Report(IntEnum):
    SET = 0
    WRITTEN = 1  # by an observer
    GAINED = 2  # this and the next are about a DontFragment id
    LOST = 3


class Name(NamedTuple):
    entity: int
    name: str


class FieldRecord(NamedTuple):
    type: int
    size: int
    offset: int
    name: str


class IdRecord(NamedTuple):
    form: Form
    traits: int  # of Trait
    first: int
    second: int
    size: int
    path: str
    fields: tuple[FieldRecord, ...]


class LayoutRecord(NamedTuple):
    id: int
    size: int  # of the real value
    has_move_hook: int
    layout: layouts.Layout | None  # as reflection describes it


class TextRecord(NamedTuple):
    number: int
    is_cut: int
    text: bytes


class TableRecord(NamedTuple):
    is_sparse: bool
    ids: tuple[int, ...]


class TermRecord(NamedTuple):
    id: int
    access: int
    flags: int  # of TermFlag
    source: int


class Code(NamedTuple):
    """A system or an observer."""

    entity: int
    flags: int  # of CodeFlag
    depth: int  # of its phase
    interval: float
    rate: int
    name: str
    phase: str
    events: tuple[str, ...]
    query: str
    beyond: str
    terms: tuple[TermRecord, ...]


class Rows(NamedTuple):
    table: int
    length: int


class Cells(NamedTuple):
    table: int
    column: int
    start: int
    data: memoryview


class Compared(NamedTuple):
    pass


class Frame(NamedTuple):
    number: int
    threads: int
    is_continuous: int
    dt: float
    inactive: tuple[int, ...]


class Started(NamedTuple):
    system: int
    workers: int
    dt: float


class Visit(NamedTuple):
    worker: int
    serial: int
    table: int
    start: int
    length: int
    fields: tuple[tuple[int, int, int], ...]  # a field's index, its id and its source


class Ended(NamedTuple):
    has_seen_tables: int


class Marker(NamedTuple):
    worker: int
    serial: int
    discarded: int  # commands since the last marker that flecs passed over, as it does with folded ones


class Merged(NamedTuple):
    pass


class Placed(NamedTuple):
    table: int
    batched: int  # commands that flecs has folded since the last record of this kind
    entities: tuple[int, ...]


class Values(NamedTuple):
    report: Report
    id: int
    entities: tuple[int, ...]
    data: bytes


class Observed(NamedTuple):
    observer: int
    serial: int
    id: int
    event: str
    entities: tuple[int, ...]


class Returned(NamedTuple):
    pass


class Took(NamedTuple):
    """The time of the system or merge that ends next."""

    nanoseconds: int


class Waited(NamedTuple):
    system: int
    waited: float  # negative if its timer is not running


class Loaded(NamedTuple):
    """The code of the program, or of one of its libraries, in memory."""

    base: int  # what is added to the addresses in its file
    start: int
    size: int
    path: str
    build_id: str


class Functions(NamedTuple):
    """The callback and the run function of a system or observer, each with the one in its context."""

    entity: int
    pairs: tuple[tuple[int, int], ...]


class Symbol(NamedTuple):
    id: int
    symbol: str


class Restarted(NamedTuple):
    """Everything is declared again, so that a reader can start here."""

    next_id: int


class Undecoded(NamedTuple):
    """Adjacent moves and sets. Whether they are decoded singly or as arrays depends on what else there is."""

    block: bytes
    starts: list[int]  # of their records
    size: int  # how many entities those list


Declaration: TypeAlias = Name | IdRecord | LayoutRecord | TextRecord | TableRecord | Code
OfProgram: TypeAlias = Loaded | Functions | Symbol
Happening: TypeAlias = Placed | Values | Observed | Returned | Marker
Progress: TypeAlias = Frame | Started | Visit | Ended | Merged | Took | Waited | Restarted
Record: TypeAlias = (
    Declaration | OfProgram | Happening | Undecoded | Rows | Cells | Compared | Progress | Queues | Queued
)


@cache
def _layout(codes: str) -> struct.Struct:
    return struct.Struct(f"<{codes}")


class _Body:
    __slots__ = ("at", "data")

    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.at = 0

    def numbers(self, codes: str) -> tuple[Any, ...]:
        layout = _layout(codes)
        self.at += layout.size
        return layout.unpack_from(self.data, self.at - layout.size)

    def take(self, size: int) -> memoryview:
        self.at += size
        require(self.at <= len(self.data), "a record is too short")
        return self.data[self.at - size : self.at]

    def text(self) -> str:
        return str(self.take(*self.numbers("I")), "utf-8", "replace")

    def rest(self) -> memoryview:
        return self.take(len(self.data) - self.at)

    def entities(self, count: int | None = None) -> tuple[int, ...]:
        data = self.rest() if count is None else self.take(8 * count)
        found = struct.unpack(f"<{len(data) // 8}Q", data)
        require(all(found), "an entity is 0")
        return found

    def repeated(self, codes: str) -> Iterator[tuple[Any, ...]]:
        while self.at < len(self.data):
            yield self.numbers(codes)


_report = cache(Report)


def _id(body: _Body) -> IdRecord:
    form, traits, first, second, size = body.numbers("IIQQI")
    path = body.text()
    fields = tuple(FieldRecord(*numbers, body.text()) for numbers in body.repeated("III"))  # type: ignore[call-arg]
    return IdRecord(Form(form), traits, first, second, size, path, fields)


def _layout_record(body: _Body) -> LayoutRecord:
    id_, size, has_move_hook = body.numbers("III")
    return LayoutRecord(id_, size, has_move_hook, _part(body, 1) if body.at < len(body.data) else None)


def _part(body: _Body, depth: int) -> layouts.Layout:
    require(depth < layouts.MOST_DEPTH, "a layout is nested too deeply")
    kind, size = body.numbers("II")
    if kind in (_CHARACTERS, _STRING):
        return layouts.Text(size, is_numbered=kind == _STRING)
    if kind == _UNKNOWN:
        return layouts.Bytes(size)
    if kind == _ARRAY:
        return layouts.Repeated(_part(body, depth + 1), size)
    if kind == _HANDLE:  # a flecs::entity, whose first word points at the world
        return layouts.Members(size, (layouts.Member("", 8, layouts.Scalar("entity")),), is_complete=True)
    if kind == _STRUCT:
        members = []
        while body.numbers("I")[0]:
            members.append(
                layouts.Member(offset=body.numbers("I")[0], name=body.text(), layout=_part(body, depth + 1))
            )
        return layouts.Members(size, tuple(members))
    require((kind, size) in SCALAR_TYPES, "a layout has a part of no known type")
    (is_flags,), constants = body.numbers("I"), []
    while body.numbers("I")[0]:
        value = int.from_bytes(body.take(8)[:size], "little", signed=kind == 2)
        constants.append((body.text(), value))
    return layouts.Scalar(
        SCALAR_TYPES[kind, size], tuple(sorted(constants, key=lambda one: one[1])), bool(is_flags)
    )


def _code(body: _Body) -> Code:
    entity, flags, depth, interval, rate = body.numbers("QIIdI")
    name, phase = body.text(), body.text()
    events = tuple(body.text() for _ in range(*body.numbers("I")))
    query, beyond = body.text(), body.text()
    terms = tuple(map(TermRecord._make, body.repeated("IIIQ")))
    return Code(entity, flags, depth, interval, rate, name, phase, events, query, beyond, terms)


def _values(body: _Body) -> Values:
    report, id_, count = body.numbers("III")
    return Values(_report(report), id_, body.entities(count), bytes(body.rest()))


_READERS: dict[int, Callable[[_Body], Record]] = {
    1: lambda body: Name._make((*body.entities(1), body.text())),
    2: _id,
    3: lambda body: TableRecord(bool(*body.numbers("I")), tuple(id_ for (id_,) in body.repeated("I"))),
    4: _code,
    5: lambda body: Rows._make(body.numbers("II")),
    7: lambda body: Compared(),
    FRAME: lambda body: Frame._make((*body.numbers("IIId"), body.entities())),
    9: lambda body: Started._make(body.numbers("QId")),
    10: lambda body: Visit._make((*body.numbers("IIIII"), tuple(body.repeated("IIQ")))),
    11: lambda body: Ended._make(body.numbers("I")),
    12: lambda body: Marker._make(body.numbers("III")),
    13: lambda body: Merged(),
    PLACED: lambda body: Placed._make((*body.numbers("II"), body.entities())),
    VALUES: _values,
    16: lambda body: Observed._make((*body.numbers("QII"), body.text(), body.entities())),
    17: lambda body: Returned(),
    40: _layout_record,
    41: lambda body: TextRecord._make((*body.numbers("QI"), bytes(body.rest()))),
    50: lambda body: Loaded._make((*body.numbers("QQQ"), body.text(), body.rest().hex())),
    51: lambda body: Functions._make((*body.numbers("Q"), (body.numbers("QQ"), body.numbers("QQ")))),
    52: lambda body: Symbol._make((*body.numbers("I"), body.text())),
    30: lambda body: Queues._make(body.numbers("I")),
    31: lambda body: queued_in(body.rest()),
    60: lambda body: Took._make(body.numbers("Q")),
    61: lambda body: Waited._make(body.numbers("Qd")),
    62: lambda body: Restarted._make(body.numbers("I")),
}
_RECURRING = {5, 7, 9, 10, 11, 12, 13, 17}
_FEWEST_KNOWN = 4_096


class Decoder:
    """A system starts, visits and ends with the same bytes in most frames, so those are decoded once."""

    def __init__(self) -> None:
        self._known: dict[bytes, Record] = {}

    def records_in(self, block: bytes) -> list[Record]:
        """The block ends with up to seven zeros."""
        view, at, count, known = memoryview(block), 0, 0, self._known
        records: list[Record] = []
        with _decoding():
            while at < len(block) and (tag := block[at]):
                if tag in (PLACED, VALUES) and (found := _changes_at(block, at))[0].starts:
                    record, at = found
                    count += len(record.starts)
                    records.append(record)
                else:
                    stop = at + RECORD.size + RECORD.unpack_from(block, at)[1]
                    if tag not in _RECURRING:
                        records.append(_record_at(view, at))
                    elif (key := block[at:stop]) in known:
                        records.append(known[key])
                    else:
                        records.append(known.setdefault(key, _record_at(view, at)))
                    at, count = stop, count + 1
                if count > MOST_RECORDS:
                    raise TooLarge(f"a frame holds {MOST_RECORDS:,} records at most")
        require(len(block) - at < 8, "a record has the tag 0")
        if len(known) > max(2 * count, _FEWEST_KNOWN):
            known.clear()
        return records


def frame_number(block: bytes) -> int:
    """Return 0 if no frame starts in the block."""
    at = 0
    with _decoding():
        while len(block) - at >= 8 and (head := RECORD.unpack_from(block, at))[0] != FRAME:
            at += RECORD.size + head[1]
        return cast(Frame, _record_at(memoryview(block), at)).number if len(block) - at >= 8 else 0


def decoded(run: Undecoded) -> list[Happening]:
    view = memoryview(run.block)
    with _decoding():
        return [cast(Happening, _record_at(view, at)) for at in run.starts]


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (struct.error, ValueError):
        raise Damage("a record is too short, or holds a number that has no meaning") from None


def _record_at(view: memoryview, at: int) -> Record:
    tag, size = RECORD.unpack_from(view, at)
    start = at + RECORD.size
    if (tag != CELLS and tag not in _READERS) or start + size > len(view):
        raise Damage(f"a record has the unknown tag {tag}, or does not end in its block")
    if tag == CELLS:  # most records are, so they take the short way
        if size < _CELLS_HEAD.size:
            raise struct.error
        table, column, row = _CELLS_HEAD.unpack_from(view, start)
        return Cells(table, column, row, view[start + _CELLS_HEAD.size : start + size])
    return _READERS[tag](_Body(view[start : start + size]))


def _changes_at(block: bytes, at: int) -> tuple[Undecoded, int]:
    """Return the moves and sets that follow each other from here, and where they end."""
    starts, entities = [], 0
    unpack, last, head_size = _CHANGE_HEAD.unpack_from, len(block) - _CHANGE_HEAD.size, RECORD.size
    while at <= last:
        tag, size, report, _, count = unpack(block, at)
        if tag == PLACED:
            entities += size // 8 - 1
        elif tag == VALUES and not report:
            entities += count
        else:
            break
        starts.append(at)
        at += head_size + size
    require(at <= len(block), "a record does not end in its block")
    return Undecoded(block, starts, entities), at
