"""A likely mistake, or something worth knowing. One cause is one finding, however often it occurs."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeVar

# A warning means that data is lost or wrong, or that an entity which already existed is missed.
# A note is true, but often meant.
Severity: TypeAlias = Literal["warning", "note"]
_Key = TypeVar("_Key")


@dataclass
class Finding:
    kind: str
    severity: Severity
    step: int  # of the first occurrence, which `what` describes
    what: str
    cure: str
    steps: Sequence[int] = field(default_factory=list)  # in order; of a long run, perhaps only the first
    count: int = 1
    affected: str = ""  # names the entities, if there are several
    topics: frozenset[Hashable] = frozenset()  # what it is about, where another kind may be about the same

    @property
    def message(self) -> str:
        repeats = f" This happens {self.count:,} times." if self.count > 1 else ""
        affected = f" It affects {self.affected}." if self.affected else ""
        return f"{self.what}{repeats}{affected} {self.cure}".rstrip()


def distinct(found: Mapping[_Key, Finding]) -> list[_Key]:
    """Leave out each note that only tells again what a warning has told."""
    warned = {topic for one in found.values() if one.severity == "warning" for topic in one.topics}
    return [
        key
        for key, one in found.items()
        if one.severity == "warning" or not (one.topics and one.topics <= warned)
    ]
