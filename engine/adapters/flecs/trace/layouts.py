"""Which descriptions of its type each id of a trace goes by."""

from collections.abc import Callable

from ....events.layouts import MOST_VALUE_BYTES, Bytes, Layout, Member, Members, Scalar
from ....recording.checks import require
from ...inferred.value_columns import KnownText, ValueColumns
from .. import vocabulary as flecs
from . import format_1
from .records import Form, IdRecord, LayoutRecord, TextRecord

_KEPT_BYTES = MOST_VALUE_BYTES - 8


class Layouts:
    """A type is asked for when its id is first used, which is after the whole block has been decoded."""

    def __init__(self) -> None:
        self.symbols: dict[int, str] = {}  # flecs's symbol for the type of each id, by the id's number
        # Describes the type with a symbol and a size, for whatever its reflection leaves out.
        self.find: Callable[[str, int], Layout | None] = lambda symbol, size: None
        self.read_as: dict[str, str] = {}  # what the viewer takes unknown bytes for, by a name or path
        self._records: dict[int, LayoutRecord] = {}
        self._texts: dict[int, KnownText] = {}

    def learn(self, record: LayoutRecord | TextRecord) -> None:
        if isinstance(record, LayoutRecord):
            self._records[record.id] = record
        else:
            self._texts[record.number] = KnownText(record.text, bool(record.is_cut))

    def described(self, id_number: int, size: int) -> Layout | None:
        symbol = self.symbols.get(id_number)
        return self.find(symbol, size) if symbol else None

    def leaves_bytes_out(self, id_number: int, id_: IdRecord) -> bool:
        return id_number not in self._records and format_1.leaves_bytes_out(id_)

    def columns_of(self, id_number: int, id_: IdRecord) -> ValueColumns:
        size, record = id_.size, self._records.get(id_number)
        require(size <= MOST_VALUE_BYTES, f"{id_.path} is too large")
        if id_.path == flecs.PARENT and id_.form == Form.PLAIN:
            require(size == 8, "Parent holds no entity")
            return ValueColumns(size, [Scalar("int64")])
        descriptions = [record.layout if record else format_1.layout_of(id_)]
        descriptions.append(self.described(id_number, record.size if record else size) if size else None)
        descriptions = [one for one in descriptions if not isinstance(one, Bytes)]
        if record and record.size > _KEPT_BYTES:
            descriptions = [_with_digest(one) for one in descriptions or [None]]
        spellings = (flecs.last_name(id_.path), id_.path, id_.path.replace(".", "::"))
        return ValueColumns(
            size,
            [*filter(None, descriptions)],
            next((Scalar(self.read_as[one]) for one in spellings if one in self.read_as), None),
            self._texts,
            bool(record and record.has_move_hook),
        )


def _with_digest(layout: Layout | None) -> Layout:
    kept = Members(_KEPT_BYTES, (Member("", 0, layout),) if layout else ())
    return Members(MOST_VALUE_BYTES, (Member("", 0, kept), Member("digest_of_rest", _KEPT_BYTES, Bytes(8))))
