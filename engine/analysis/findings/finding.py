"""A likely mistake, or something worth knowing. One cause is one finding, however often it occurs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

# A warning means that data is lost or wrong, or that an entity which already existed is missed.
# A note is true, but often meant.
Severity: TypeAlias = Literal["warning", "note"]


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

    @property
    def message(self) -> str:
        repeats = f" This happens {self.count:,} times." if self.count > 1 else ""
        affected = f" It affects {self.affected}." if self.affected else ""
        return f"{self.what}{repeats}{affected} {self.cure}".rstrip()
