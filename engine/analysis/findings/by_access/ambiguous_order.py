"""ambiguous-order: nothing orders two systems, and one has changed a value that the other can use."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

from .... import events as ev
from ....narration import facts, wording
from ....recording.order import must_precede
from ....recording.recording import Recording
from ...abilities import can_write
from ..check import Check, Words
from ..frame import Frame
from ..source.sources import Sources
from .lags import Lag, Lags
from .turns import Change, Turn, Turns, named

_MOST_TOLD, _MOST_CURES, _MOST_ORDERED = 3, 4, 12  # of the pairs of one cause


class _Pair(NamedTuple):
    user: int
    change: Change
    user_is_first: bool
    lag: Lag | None = None
    limit: str = ""


class AmbiguousOrder(Check):
    """The pairs of a phase that meet in one id are one cause. So are one system's with the engine's."""

    kind = "ambiguous-order"
    needs = ("access", "ordering")

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._orderings: list[ev.PhaseOrdered] = []
        self._rivals: dict[int, dict[int, None]] = {}  # for each system, those that it conflicts with
        self._lags = Lags(self.names, lambda reader, writer: writer in self._rivals.get(reader, ()))
        self._pairs: dict[Hashable, dict[frozenset[int], _Pair]] = {}  # by cause
        self._cause_of: dict[frozenset[int], Hashable] = {}
        self._met: set[Hashable] = set()  # the causes that have occurred in this frame

    def look_at(self, frame: Frame) -> None:
        self._learn_conflicts()
        if not self._rivals:
            return
        for lag in self._lags.shown_by(frame):
            pair = frozenset((lag.reader, lag.late.system))
            pairs = self._pairs.get(self._cause_of.get(pair), {})
            if pair in pairs and not pairs[pair].lag:
                pairs[pair] = _Pair(lag.reader, lag.late, True, lag)
        turns, self._met = frame.derived(Turns), set()
        for writer in turns.all:
            for rival in self._rivals.get(writer.number, ()) if writer.writes else ():
                pair = frozenset((rival, writer.number))
                for user in turns.of_system.get(rival, ()):
                    is_told = self._cause_of.get(pair) in self._met
                    if not is_told and (change := next(self._usable_changes(writer, user, turns), None)):
                        is_first = user.section.first < writer.section.first
                        self._take(_Pair(rival, change, is_first, limit=user.limit))

    def _learn_conflicts(self) -> None:
        orderings, systems = list(self.names.orderings.values()), self.names.systems
        if [*map(id, orderings)] == [*map(id, self._orderings)]:
            return
        self._orderings, self._rivals = orderings, {}
        for conflict in (one for ordering in orderings for one in ordering.conflicts):
            if not (systems[conflict.first].of_engine and systems[conflict.second].of_engine):
                self._rivals.setdefault(conflict.first, {})[conflict.second] = None
                self._rivals.setdefault(conflict.second, {})[conflict.first] = None

    def _usable_changes(self, writer: Turn, user: Turn, turns: Turns) -> Iterator[Change]:
        for id_ in writer.writes:
            spec = self.names.spec(id_)
            if id_ in user.resources.writable and (spec.of_engine or id_ in turns.message_ids):
                continue  # each adds its own, as to a store of assets
            if id_ in user.ids:
                entities = user.usable(id_, writer.changed(id_))
            elif user.system.any_access and spec.name in user.words:
                entities = writer.changed(id_)
            else:
                continue
            yield from filter(user.may_use, writer.sample(id_, entities) if len(entities) else ())

    def _take(self, found: _Pair) -> None:
        systems, change = self.names.systems, found.change
        pair = frozenset((found.user, change.system))
        own = frozenset(one for one in pair if not systems[one].of_engine)
        cause = self._cause_of.setdefault(
            pair, (systems[found.user].phase, change.id) if own == pair else own
        )
        pairs = self._pairs.setdefault(cause, {})
        sites = change.act.event.site, *(systems[one].site for one in pair)
        if any(self.sources.ignores(site, self.kind) for site in sites):
            return
        pairs.setdefault(pair, found)
        if cause not in self._met:
            self._met.add(cause)
            self.report(cause, change.act.step, partial(self._words, pairs), (), (), "note")

    def _words(self, pairs: dict[frozenset[int], _Pair]) -> Words:
        names = self.names
        first, *others = found = sorted(pairs.values(), key=lambda one: not one.lag)
        user, writer = first.user, first.change.system
        what = f"Nothing orders {names.system(user)} and {names.system(writer)}, so either may run first. "
        if first.lag:
            what += f"Here {first.lag.told(names)}"
        else:
            when = "before" if first.user_is_first else "after"
            what += (
                f"{first.change.author(names)} changes {first.change.subject(names)}"
                f"{first.change.values(names)}, "
                f"which {named(names, user)} can use, and here {names.system(user)} runs {when} that."
            )
        if others:
            both = [f"{names.system(one.user)} with {names.system(one.change.system)}" for one in others]
            what += f" The same order is missing for {wording.listed([*dict.fromkeys(both)], _MOST_TOLD)}."
        return wording.sentences(what, first.limit), self._advice(found)

    def _advice(self, found: list[_Pair]) -> str:
        """Only a lag speaks for one order. Without one, either may be the mistake."""
        orders = self._orders([one for one in found[:_MOST_ORDERED] if one.lag])
        cures = [*dict.fromkeys(self.say(facts.InOrder(*one)) for one in orders)]
        pairs = ((one, one.user, one.change.system) for one in found if not one.lag)
        undecided = [
            one for one, a, b in pairs if not (self._leads(a, b, orders) or self._leads(b, a, orders))
        ]
        return wording.sentences(
            f"To settle it, {wording.all_of(cures[:_MOST_CURES])}." if cures else "",
            self._choice(undecided[0]) if undecided else "",
            "Order the other pairs likewise." if cures[_MOST_CURES:] or undecided[1:] else "",
            self.say(facts.EitherOrder()),
        )

    def _choice(self, pair: _Pair) -> str:
        names, change = self.names, pair.change
        user, writer, what = names.system(pair.user), names.system(change.system), names.id(change.id)
        after = self.say(facts.InOrder(change.system, pair.user))
        before = self.say(facts.InOrder(pair.user, change.system))
        if after == before:  # the engine knows that only one way can work
            return f"To settle it, {after}."
        system = names.systems[pair.user]
        writes = can_write(system.all_terms, change.id) or system.any_access == "inout"
        overwrites = " and can overwrite it" if writes else ""
        ways = [
            (f"{user} finds what {writer} has just done to {what}{overwrites}", after),
            (f"{user} finds {what} as it was before {writer} changes it", before),
        ]
        (recorded, keep), (other, turn) = ways[::-1] if pair.user_is_first else ways
        return (
            f"The recording cannot show which order is meant. In the recorded one, {recorded}: "
            f"for that, {keep}. In the other, {other}: for that, {turn}."
        )

    def _orders(self, found: list[_Pair]) -> list[tuple[int, int]]:
        """Put each writer first, unless that would close a circle with the orders so far."""
        orders: list[tuple[int, int]] = []
        for one in found:
            writer, user = one.change.system, one.user
            orders.append((user, writer) if self._leads(user, writer, orders) else (writer, user))
        return orders

    def _leads(self, start: int, goal: int, orders: list[tuple[int, int]]) -> bool:
        def is_reached(system: int) -> bool:
            return any(one == system or must_precede(self.names, one, system) for one in reached)

        reached = {start}
        while more := {second for first, second in orders if second not in reached and is_reached(first)}:
            reached |= more
        return is_reached(goal)
