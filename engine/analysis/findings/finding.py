"""A likely mistake, or something worth knowing, with its repeats grouped."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal

KINDS: dict[str, Literal["warning", "note"]] = {
    "stale-read": "warning",
    "iterated-table-changed": "warning",
    "command-lost": "warning",
    "command-overridden": "warning",
    "sync-surprise": "note",
    "fragmentation": "note",
    "empty-tables": "note",
}


@dataclass
class Finding:
    kind: str
    step: int  # of the first occurrence, which `what` describes
    what: str
    cure: str
    steps: list[int] = field(default_factory=list)
    count: int = 0

    @property
    def severity(self) -> str:
        return KINDS[self.kind]

    @property
    def message(self) -> str:
        repeats = f" This happens {self.count:,} times." if self.count > 1 else ""
        return f"{self.what}{repeats} {self.cure}"


class Findings:
    def __init__(self) -> None:
        self._groups: dict[Hashable, Finding] = {}

    def add(
        self, kind: str, key: Hashable, step: int, words: Callable[[], tuple[str, str]], count: int = 1
    ) -> None:
        """Occurrences with one key are one finding. `words` gives the first one's what and cure."""
        finding = self._groups.get((kind, key))
        if finding is None:
            finding = self._groups[kind, key] = Finding(kind, step, *words())
        if step not in finding.steps[-1:]:
            finding.steps.append(step)
        finding.count += count

    def in_order(self) -> list[Finding]:
        return sorted(self._groups.values(), key=lambda finding: finding.step)
