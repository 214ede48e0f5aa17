"""Which of its components says best what an entity is, where an engine adds many of its own."""

import re
from collections import Counter
from collections.abc import Iterable

from ..events.ids import Id, Kind
from .catalog import Catalog

_COMMENT_OR_TYPE = re.compile(r"//.*|\b[A-Z]\w*")


class Telling:
    """It goes by what the catalog holds now. A mention of the kind `common` counts for nothing."""

    def __init__(self, catalog: Catalog, common: str = "") -> None:
        self._kinds = catalog.registry.kinds
        self._mentioned = {word for one in catalog.sources for word in _COMMENT_OR_TYPE.findall(one.text)}
        self._mentioned.discard(common)
        self._holders = Counter(kind for type_ in catalog.types.values() for kind, _ in type_)

    def best_of(self, type_: Iterable[Id]) -> Kind:
        """Prefer the game's own, a tag, one that it mentions, a rare one, and a specific name."""
        kinds = [self._kinds[kind] for kind, _ in type_]

        def rank(kind: Kind) -> tuple[int, ...]:
            if not kind.spec.of_engine:
                return 0, kind.spec.role != "tag", self._holders[kind.index]
            length = len(kind.name) if kind.name in self._mentioned else 0
            namesakes = sum(kind.name in other.name for other in kinds)
            is_named_tag = length and kind.spec.role == "tag"
            return 1, not length, self._holders[kind.index], not is_named_tag, -length, -namesakes

        return min(kinds, key=rank)
