"""What a system can touch, as the terms of a recording and in Bevy's own spelling."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from ...events.terms import Access, Operator, Term
from ...recording.checks import TooLarge
from . import records as rec
from .kinds import DISABLED, IS_RESOURCE, Kinds

_MOST_FILTERS = 1_024  # Each Or multiplies them.


class Filter(NamedTuple):
    has: frozenset[int]
    lacks: frozenset[int]

    def implies(self, other: "Filter") -> bool:
        return other.has <= self.has and other.lacks <= self.lacks


Filters: TypeAlias = list[Filter]  # an archetype must fit one


class Query:
    def __init__(self, access: rec.Access, kinds: Kinds) -> None:
        if len(access.filters) > _MOST_FILTERS:
            raise TooLarge(f"a query may have {_MOST_FILTERS:,} alternatives at most")
        self._kinds, self._any_access = kinds, access.any_access
        self.writes = frozenset(access.writes)
        self._used = list(dict.fromkeys([*access.writes, *access.reads]))
        found = list(dict.fromkeys(Filter(frozenset(has), frozenset(lacks)) for has, lacks in access.filters))
        self._filters = [
            one for one in found if not any(one != other and one.implies(other) for other in found)
        ]
        sides = zip(*self._filters, strict=True) if found else ([frozenset[int]()],) * 2
        self._common = Filter(*(frozenset.intersection(*side) for side in sides))
        rest = [Filter(has - self._common.has, lacks - self._common.lacks) for has, lacks in self._filters]
        self._alternatives = rest if len(rest) != 1 else []
        self.is_beyond = not found or any(lacks or len(has) > 1 for has, lacks in self._alternatives)
        # Bevy adds Without<Disabled> to each query that does not mention it, as a recording does by itself.
        disabled = kinds.by_path.get(DISABLED)
        self._disabled = {disabled.record.number} if disabled else set()
        self._allowed = self._disabled.difference(*(side for one in found for side in one))

    def takes(self, kinds: frozenset[int]) -> bool:
        return any(has <= kinds and lacks.isdisjoint(kinds) for has, lacks in self._filters)

    def can_use(self, kinds: frozenset[int]) -> bool:
        return bool(self._any_access) or not kinds.isdisjoint(self._used)

    def can_write(self, kind: int) -> bool:
        return kind in self.writes or self._any_access == "inout"

    @property
    def is_for_resources(self) -> bool:
        """Say whether it is a parameter such as Res, NonSend or &World."""
        if self._alternatives or self._common.lacks or len(self._used) > 1:
            return False
        if any(self._kinds[one].path != IS_RESOURCE for one in self._common.has.difference(self._used)):
            return False
        return bool(self._any_access) or any(self._kinds[one].record.is_resource for one in self._used)

    def _term(self, kinds: Iterable[int], access: Access = "none", operator: Operator = "and") -> Term:
        return Term(tuple(self._kinds[one].id for one in kinds), access, operator)

    def _access(self, kind: int) -> Access:
        return "inout" if kind in self.writes else "in"

    @property
    def terms(self) -> tuple[Term, ...]:
        """Those of a resource, or of a query that is beyond them, say only what can be touched."""
        if self.is_beyond or self.is_for_resources:
            return tuple(
                Term((self._kinds[one].id,), self._access(one), on_entity=False) for one in self._used
            )
        has, lacks = self._common
        either = [one for alternative in self._alternatives for one in alternative.has]
        return (
            *(
                self._term([one], self._access(one), "and" if one in has else "optional")
                for one in self._used
            ),
            *(self._term([one]) for one in sorted(has.difference(self._used))),
            *([self._term(either)] if either else []),
            *(self._term([one], operator="not") for one in sorted(lacks - self._disabled)),
            *(self._term([one], operator="optional") for one in self._allowed),
        )

    @property
    def text(self) -> str:
        """Bevy's account of a query has no Entity or Has, and a Changed<T> looks like &T."""
        data = {"": [], "in": ["EntityRef"], "inout": ["EntityMut"]}[self._any_access]
        for one in self._used:
            reference = f"&{'mut ' if one in self.writes else ''}{self._kinds[one].name}"
            data.append(reference if one in self._common.has else f"Option<{reference}>")
        filters = self._spelled(
            Filter(self._common.has.difference(self._used), self._common.lacks - self._disabled)
        )
        if self._alternatives:
            filters.append(f"Or<{_tuple([_tuple(self._spelled(one)) for one in self._alternatives])}>")
        filters += [f"Allow<{self._kinds[one].name}>" for one in self._allowed]
        return f"Query<{', '.join([_tuple(data or ['Entity']), *([_tuple(filters)] if filters else [])])}>"

    def _spelled(self, filter_: Filter) -> list[str]:
        sides = zip(("With", "Without"), filter_, strict=True)
        return [f"{word}<{self._kinds[one].name}>" for word, side in sides for one in sorted(side)]


def _tuple(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
