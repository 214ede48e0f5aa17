"""What each id and table of a trace becomes in the recording, and which of them are flecs's own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from ....events.ids import (
    ANY,
    BUILT_IN,
    EVERY,
    HIERARCHY,
    NO_ID,
    Disabled,
    Id,
    IsA,
    KindSpec,
    OnInstantiate,
    Prefab,
    Role,
)
from ....events.registry import Registry
from ....recording.checks import Damage, check_kind, require
from ....storage.names import unnamed_label
from ...inferred.seen import Shape
from ...inferred.value_columns import ValueColumns
from .. import vocabulary as flecs
from .folding import is_name, is_of_game, shown_of
from .layouts import Layouts
from .records import NONE, Form, IdRecord, TableRecord, Trait

_PAIRS = (Form.PAIR, Form.NUMBER_PAIR, Form.EVERY_TARGET, Form.ANY_TARGET)
# The kinds that every recording starts with. As in a saved world, the last four have flecs's paths.
FIRST_KINDS = (
    *(kind.spec for kind in BUILT_IN),
    replace(Prefab.spec, path=flecs.PREFAB),
    replace(Disabled.spec, path=flecs.DISABLED),
    replace(IsA.spec, path=flecs.IS_A),
    KindSpec(flecs.NAME_TAG, "tag", path=flecs.NAME, on_instantiate="dont_inherit"),
)
_NAME_ID = (len(FIRST_KINDS) - 1, 0)
_FIRST_BY_PATH = {f"flecs.core.{kind.name}": (kind.index, kind.is_relationship) for kind in HIERARCHY} | {
    spec.path: (index, spec.role == "relationship") for index, spec in enumerate(FIRST_KINDS)
}


@dataclass(eq=False)
class TracedId:
    number: int
    record: IdRecord
    layouts: Layouts
    id: Id | None = None  # its kind is declared when it is first needed, so that hidden ones never are

    @cached_property
    def is_built_in(self) -> bool:
        return bool(self.record.traits & Trait.BUILT_IN)

    @cached_property
    def layout(self) -> ValueColumns:
        return self.layouts.columns_of(self.number, self.record)

    @cached_property
    def is_sparse(self) -> bool:
        return bool(self.record.traits & Trait.DONT_FRAGMENT) and self.record.form in (Form.PLAIN, *_PAIRS)


class TracedShape(Shape):
    """It outlasts the tables of flecs that have it."""

    def __init__(
        self, owner: "Ids", ids: list[TracedId], shown: list[TracedId], is_sparse: bool, is_hidden: bool
    ) -> None:
        super().__init__(is_sparse=is_sparse, is_hidden=is_hidden)
        self.ids = ids  # as in the trace
        self.shown = shown
        self._owner = owner

    @property
    def type(self) -> tuple[Id, ...]:
        self._type = self._type or self._owner.type_of(self)
        return self._type

    def holds(self, id_: Id) -> bool:
        return any(one.id == id_ for one in self.ids)


class Ids:
    def __init__(
        self,
        registry: Registry,
        names: dict[int, str],
        declare: Callable[[KindSpec], None],
        shows_built_in: bool,
    ) -> None:
        self._registry, self._names, self._declare = registry, names, declare
        self.shows_built_in = shows_built_in
        self.layouts = Layouts()
        self._traced: list[TracedId] = []
        self._first_id = self._first_table = 0  # see `restart`
        self._declared_before: dict[IdRecord, TracedId] = {}
        self.tables: list[TracedShape] = []
        self.root = TracedShape(self, [], [], is_sparse=False, is_hidden=False)
        self.apart: dict[int, str] = {}  # relationships with pairs that are kinds of their own, and why
        self.unsteady: dict[Id, set[str]] = {}  # as in Seen
        self._in_tables: dict[TracedId, None] = {}
        self._shapes: dict[tuple[bool, tuple[TracedId, ...]], TracedShape] = {(False, ()): self.root}
        self._kinds: dict[tuple[int, int, KindSpec], int] = {}

    def restart(self, next_id: int) -> None:
        """Everything is declared again. The numbers of ids go on, and those of tables start from 0."""
        self._first_id, self._first_table = self._first_id if self._traced else next_id, len(self.tables)
        require(next_id == self._first_id + len(self._traced), "the numbers of its ids have a gap")
        self._declared_before = {one.record: one for one in self._traced}

    def add_id(self, record: IdRecord) -> TracedId:
        require(record.form == Form.EVERY_ID or (record.first and record.path), "an id has no entity")
        number = self._first_id + len(self._traced)
        earlier = self._declared_before.pop(record, None)
        self._traced.append(earlier or TracedId(number, record, self.layouts))
        self._traced[-1].number = number
        if why := _why_apart(record):
            self.apart[record.first] = why
        return self._traced[-1]

    def add_table(self, record: TableRecord) -> None:
        ids = [self.traced_id(number) for number in record.ids]
        if (key := (record.is_sparse, tuple(ids))) not in self._shapes:
            if record.is_sparse:
                require(len(ids) == 1 and ids[0].is_sparse, "a sparse set has no one DontFragment id")
                shape = TracedShape(self, ids, ids, True, ids[0].is_built_in and not self.shows_built_in)
            else:
                shown = self._shown(ids)
                shape = TracedShape(self, ids, shown or [], False, shown is None)
            self._shapes[key] = shape
            self._in_tables.update(dict.fromkeys(shape.shown))
        self.tables.append(self._shapes[key])

    @property
    def without_reflection(self) -> list[str]:
        """The names of the program's components that some entity has, and some of whose bytes are unknown."""
        return self._names_of(one for one in self._in_tables if one.id and one.layout.is_partly_unknown)

    @property
    def left_out(self) -> list[str]:
        """The same for those of which a trace in format 1 does not show all."""
        lacks = self.layouts.leaves_bytes_out
        return self._names_of(one for one in self._in_tables if lacks(one.number, one.record))

    def _names_of(self, ids: Iterable[TracedId]) -> list[str]:
        return [*dict.fromkeys(self._registry.kinds[one.id[0]].name for one in ids if one.id)]

    def traced_id(self, number: int) -> TracedId:
        require(0 <= number - self._first_id < len(self._traced), "an id is used before it is declared")
        return self._traced[number - self._first_id]

    def shape(self, table: int) -> TracedShape:
        require(self._first_table + table < len(self.tables), "a table is used before it is declared")
        return self.tables[self._first_table + table]

    def destination(self, table: int) -> TracedShape | None:
        """Return the shape that a move leads to, or None for a deletion."""
        shape = None if table == NONE else self.shape(table)
        require(not (shape and shape.is_sparse), "an entity moves to a sparse set")
        return shape

    def shows_sets_of(self, traced: TracedId) -> bool:
        return bool(traced.layout.size) or self.shows_built_in or not traced.is_built_in

    def unfold(self, shape: TracedShape) -> None:
        """Show a table after all, since one of the program's systems gets it."""
        shape.shown, shape.is_hidden = _storable(shape.ids), False

    def _shown(self, ids: list[TracedId]) -> list[TracedId] | None:
        """Return None for a table that holds nothing of the game's."""
        ids = _storable(ids)
        if self.shows_built_in:
            return ids
        type_ = [one.record for one in ids]
        if not is_of_game(type_, self._names):
            return None
        shown = set(shown_of(type_, self._names))
        return [one for one in ids if one.record in shown]

    def id_of(self, traced: TracedId) -> Id:
        """For a term, this may be a wildcard."""
        if traced.id is None:
            traced.id = self._translate(traced)
            if traced.layout.unsteady:
                self.unsteady[traced.id] = traced.layout.unsteady
        return traced.id

    def type_of(self, shape: TracedShape) -> tuple[Id, ...]:
        type_ = sorted(
            map(self.id_of, shape.shown), key=lambda id_: (id_ == _NAME_ID, self._registry.rank(id_))
        )
        require(len(set(type_)) == len(type_), "a table has an id twice")
        return tuple(type_)

    def _translate(self, traced: TracedId) -> Id:
        record = traced.record
        if record.form == Form.EVERY_ID:
            return NO_ID
        if is_name(record, self._names):
            return _NAME_ID
        target = {Form.EVERY_TARGET: EVERY, Form.ANY_TARGET: ANY}.get(record.form, record.second)
        is_pair, path, name = record.form in _PAIRS, record.path, flecs.last_name(record.path) or record.path
        index, is_relationship = _FIRST_BY_PATH.get(path, (0, None))
        if record.form in (Form.PLAIN, *_PAIRS) and is_relationship == is_pair and is_pair == bool(target):
            if index != self._registry.parent and traced.layout.names:
                raise Damage(f"{path} holds data")
            return index, target
        if target > 0 and (record.form != Form.PAIR or _why_apart(record)):
            label = str(target) if record.form == Form.NUMBER_PAIR else self._label(target)
            is_pair, path, name = False, f"({path},{label})", f"({name}, {label})"
        elif not target:
            is_pair = False
        if prefix := {Form.TOGGLE: flecs.TOGGLE, Form.OVERRIDE: "auto_override|"}.get(record.form):
            path, name = prefix + path, prefix + name
        spec = _spec(traced, name, path, is_pair)
        if (key := (record.first, 0 if is_pair else target, spec)) not in self._kinds:
            spec = replace(spec, name=self._free_name(name, path))
            check_kind(len(self._registry.kinds), spec)
            self._kinds[key] = len(self._registry.kinds)
            self._declare(spec)
        return self._kinds[key], target if is_pair else 0

    def _label(self, entity: int) -> str:
        return self._names.get(entity) or unnamed_label(entity)

    def _free_name(self, name: str, path: str) -> str:
        for free in (name, path):
            taken = self._registry.by_name.get(free)
            if taken is None or taken.spec.path == path:
                return free
        return f"::{path}"


def _why_apart(record: IdRecord) -> str:
    """In ecstep all pairs of a relationship have the same fields, and a sparse set has a row for each entity.

    A pair that does not fit in there is a kind of its own.
    """
    if not record.size or record.form not in _PAIRS:
        return ""
    if record.traits & Trait.TYPED_BY_TARGET:
        return "pairs of several types"
    is_shared = record.traits & (Trait.DONT_FRAGMENT | Trait.EXCLUSIVE) == Trait.DONT_FRAGMENT
    return "DontFragment pairs that hold values" if is_shared else ""


def _storable(ids: list[TracedId]) -> list[TracedId]:
    wildcards = (Form.EVERY_TARGET, Form.ANY_TARGET, Form.EVERY_ID)
    return [one for one in ids if not one.is_sparse and one.record.form not in wildcards]


def _spec(traced: TracedId, name: str, path: str, is_pair: bool) -> KindSpec:
    record, layout = traced.record, traced.layout
    traits = record.traits
    holds_data = record.size or (traits & Trait.HAS_DATA and not traced.is_built_in)
    role: Role = "relationship" if is_pair else "component" if holds_data else "tag"
    is_exclusive = is_pair and bool(traits & Trait.EXCLUSIVE)
    # Where each pair is a kind of its own, this one stands only for a wildcard.
    has_room = not (traced.is_sparse and is_pair and not is_exclusive)
    on_instantiate: OnInstantiate = (
        "inherit" if traits & Trait.INHERIT else "dont_inherit" if traits & Trait.DONT_INHERIT else "override"
    )
    return KindSpec(
        name,
        role,
        tuple(layout.types.items()) if has_room else (),
        dont_fragment=traced.is_sparse,
        exclusive=is_exclusive,
        deletes_with_target=is_pair and bool(traits & Trait.DELETES_WITH_TARGET),
        path=path,
        skipped=path == flecs.NOT_QUERYABLE,
        size=layout.size if layout.is_raw and has_room else 0,
        singleton=record.first if record.form == Form.PLAIN and traits & Trait.SINGLETON else 0,
        on_instantiate=on_instantiate,
        layouts=layout.layouts if has_room else (),
    )
