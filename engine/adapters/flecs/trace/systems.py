"""The systems and observers of a trace, as declarations of the recording."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count

import numpy as np
from msgspec.structs import replace

from .... import events as ev
from ....events.ids import NO_ID, Id
from ....events.terms import Access, Term
from ....query.sync_rules import Stretch
from ....recording.catalog import Catalog
from ....recording.checks import require
from ....storage.names import unnamed_label
from ..vocabulary import CHILD_OF
from .folding import is_asked_for
from .ids import Ids, TracedShape
from .program.program import Definition, Program
from .records import Cells, Code, CodeFlag, Form, Rows, TermFlag, TermRecord

_ACCESS: tuple[Access, ...] = ("default", "none", "filter", "inout", "in", "out")  # as flecs numbers them
_TOGGLE_SHIFT = 8  # above its flags, a term has 1 more than the number of its toggle's id


class Systems:
    def __init__(
        self, catalog: Catalog, ids: Ids, declare: Callable[[ev.SystemDeclared], None], program: Program
    ) -> None:
        self._program = program
        self._catalog, self._ids, self._declare = catalog, ids, declare
        self.codes: dict[int, Code] = {}
        self._declared: dict[int, ev.SystemDeclared] = {}
        self._writable: dict[int, set[int]] = {}
        self._waiting: list[Code] = []
        self._modules: dict[int, str] = {}
        self._held_against = 0, 0  # how many systems and tables `newly_asked_for` has been through

    def add(self, code: Code) -> None:
        if code.entity not in self.codes:  # an update changes neither its query nor its name
            self.codes[code.entity] = code
            self._waiting.append(code)

    def find_modules(self, records: Iterable[Rows | Cells], names: dict[int, str]) -> None:
        """A module is the parent of its systems, whose rows come in the same block as their declarations."""
        new = np.array([code.entity for code in self._waiting if code.entity not in self._modules], "<u8")
        self._modules.update(dict.fromkeys(new.tolist(), ""))
        for cells in records if len(new) else ():
            if isinstance(cells, Cells) and not cells.column:
                ids = (one.record for one in self._ids.shape(cells.table).ids)
                if module := next((names.get(one.second) for one in ids if one.path == CHILD_OF), None):
                    rows = np.frombuffer(cells.data, "<u8", len(cells.data) // 8)
                    self._modules.update(dict.fromkeys(new[np.isin(new, rows)].tolist(), module))

    def declare_waiting(self) -> None:
        """flecs keeps no query for the simplest observers, so those are declared when they first run."""
        for code in sorted(self._waiting, key=lambda one: (one.flags & CodeFlag.OBSERVER, order_of(one))):
            if code.terms or not code.flags & CodeFlag.OBSERVER:
                self.declared(code.entity)
        self._waiting = []

    def declared(self, entity: int, woken_by: Id = NO_ID) -> ev.SystemDeclared | None:
        """Return None for one of flecs's own, while those are hidden."""
        if entity in self._declared:
            return self._declared[entity]
        require(entity in self.codes, "a system or observer runs before it is declared")
        code = self.codes[entity]
        if code.flags & CodeFlag.BUILT_IN and not self._ids.shows_built_in:
            return None
        self._declared[entity] = self._translate(code, woken_by)
        self._declare(self._declared[entity])
        return self._declared[entity]

    def name_of(self, entity: int) -> str:
        """It may be one of flecs's own, which has no declaration while those are hidden."""
        declared = self.declared(entity)
        return declared.name if declared else f"flecs's {self.codes[entity].name or 'own code'}"

    def newly_asked_for(self) -> Iterator[TracedShape]:
        """Yield the hidden tables that a system of the program matches, where either is new."""
        ids, (known_codes, known_tables) = self._ids, self._held_against
        self._held_against = len(self.codes), len(ids.tables)
        new = ids.tables if len(self.codes) > known_codes else ids.tables[known_tables:]
        hidden = {shape: [one.record for one in shape.ids] for shape in new if shape.is_hidden}
        held = {record.first for type_ in hidden.values() for record in type_}
        for code in self.codes.values() if hidden else ():
            if code.beyond or code.flags & (CodeFlag.BUILT_IN | CodeFlag.OBSERVER):
                continue
            terms = [(ids.traced_id(term.id).record, term.flags) for term in code.terms]
            if any(record.first in held for record, _ in terms):  # few are, so this saves most of the work
                yield from (shape for shape, type_ in hidden.items() if is_asked_for(type_, terms))

    def writable_kinds(self, entity: int) -> set[int]:
        """The kinds whose values the system's query hands to a callback for writing."""
        if entity not in self._writable:
            self._writable[entity] = {
                self._ids.id_of(self._ids.traced_id(term.id))[0]
                for term in self.codes[entity].terms
                if _ACCESS[term.access] in ("default", "inout", "out")
                and (term.flags & TermFlag.THIS or term.source)
                and not term.flags & TermFlag.NOT
            }
        return self._writable[entity]

    def numbers_among(self, entities: set[int]) -> tuple[int, ...]:
        return tuple(system.system for entity, system in self._declared.items() if entity in entities)

    def _translate(self, code: Code, woken_by: Id) -> ev.SystemDeclared:
        terms, query = tuple(self._terms(code.terms)), " ".join(code.query.split())
        is_observer, beyond = bool(code.flags & CodeFlag.OBSERVER), code.beyond or self._beyond(code, terms)
        if is_observer and not terms and woken_by != NO_ID:
            terms = (Term(((woken_by[0], -1) if woken_by[1] else woken_by,)),)
            query = self._catalog.id(terms[0].ids[0])
        definition = self._program.definition_of(code.entity)
        return ev.SystemDeclared(
            len(self._catalog.systems),
            code.name or self._name_for(code, definition, _in_short(query)),
            _in_short(query),
            code.phase or ("unnamed" if code.depth else ""),
            bool(code.flags & CodeFlag.IMMEDIATE),
            terms=() if beyond else terms,
            multi_threaded=bool(code.flags & CodeFlag.MULTI_THREADED),
            role="observer" if is_observer else "system",
            events=tuple(filter(None, code.events)),
            interval=code.interval if 0 < code.interval < math.inf else 0,
            rate=min(code.rate, 2**31 - 1),
            beyond=beyond,
            module=self._modules.get(code.entity, ""),
            site=definition.site,
            last_line=definition.last_line,
        )

    def _name_for(self, code: Code, definition: Definition, query: str) -> str:
        role = "Observer" if code.flags & CodeFlag.OBSERVER else "System"
        # Stored links to traces that name no functions have the number.
        has_query = query and self._program.names_functions
        last_resort = f"{role} of {query[:40]}" if has_query else f"{role} {unnamed_label(code.entity)}"
        name = definition.function or definition.place or last_resort
        taken = {one.name for one in self._catalog.systems} | {one.name for one in self.codes.values()}
        return next(free for free in chain([name], (f"{name} ({n})" for n in count(2))) if free not in taken)

    def _beyond(self, code: Code, terms: tuple[Term, ...]) -> str:
        for term in code.terms:
            record = self._ids.traced_id(term.id).record
            if record.form in (Form.EVERY_TARGET, Form.ANY_TARGET) and record.first in self._ids.apart:
                return f"a wildcard over {self._ids.apart[record.first]}"
        if any(NO_ID in term.ids and (term.on_entity or term.source) for term in terms):
            return "a wildcard in place of an id"
        return ""

    def _terms(self, records: tuple[TermRecord, ...]) -> Iterator[Term]:
        """In flecs, each alternative of `A || B` but the last is marked."""
        alternatives: list[Id] = []
        for record in records:
            require(record.access < len(_ACCESS), "a term has no known access")
            alternatives.append(self._ids.id_of(self._ids.traced_id(record.id)))
            flags = record.flags
            if flags & TermFlag.OR:
                continue
            term = Term(
                tuple(alternatives),
                _ACCESS[record.access],
                "not" if flags & TermFlag.NOT else "optional" if flags & TermFlag.OPTIONAL else "and",
                on_entity=bool(flags & TermFlag.THIS),
                source=0 if flags & TermFlag.THIS else record.source,
            )
            if term.on_entity or term.source:
                term = replace(
                    term,
                    own=bool(flags & TermFlag.SELF),
                    up="IsA"
                    if flags & TermFlag.UP_IS_A
                    else "ChildOf"
                    if flags & TermFlag.UP_CHILD_OF
                    else "",
                    cascade=bool(flags & TermFlag.CASCADE),
                )
            if toggle := flags >> _TOGGLE_SHIFT:
                traced = self._ids.traced_id(toggle - 1)
                require(traced.record.form == Form.TOGGLE, "a term's toggle is another sort of id")
                term = replace(term, toggle=self._ids.id_of(traced))
            yield term
            alternatives = []


def _in_short(query: str) -> str:
    """flecs spells out the source of each term, as in `Likes($this,Bob)`."""
    query = re.sub(r"([\w.:#]{1,200})\(\$this,([^()]*)\)", r"(\1, \2)", query)
    return query.replace("($this)", "").replace("($this|", "(")


def order_of(code: Code) -> tuple[int, int]:
    """flecs's own pipeline runs systems by the depth of their phase, and then by their id."""
    return code.depth, code.entity


def sync_point(earlier: list[ev.SystemDeclared], later: ev.SystemDeclared | None) -> ev.SyncPoint:
    """flecs does not say why it merges, so its rules are applied to the systems on either side."""
    if earlier and earlier[-1].immediate:
        return ev.SyncPoint("after-immediate", 0, writer=earlier[-1].system)
    if later is None:
        return ev.SyncPoint("frame-end", 0)
    if later.immediate:
        return ev.SyncPoint("before-immediate", 0, reader=later.system)
    ran = Stretch()
    for writer in earlier:
        ran.add(writer.system, writer.terms, writer.multi_threaded)
    if sync := ran.sync_before(later.system, later.terms, later.multi_threaded):
        return ev.SyncPoint(sync.why, 0, sync.writer, sync.id, sync.reader)
    return ev.SyncPoint("unrecorded", 0)
