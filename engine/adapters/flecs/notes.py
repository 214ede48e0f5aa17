"""What the import has to tell its user: progress, warnings, and all that it does not carry over."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")
Progress: TypeAlias = Callable[[str], None]

_REPORT_EVERY = 5_000


def silent(_: str) -> None:
    """Progress that nobody watches."""


def tracked(items: Sequence[T], doing: str, progress: Progress) -> Iterator[T]:
    for start in range(0, len(items), _REPORT_EVERY):
        progress(f"{doing}: {100 * start // len(items)}%")
        yield from items[start : start + _REPORT_EVERY]


class Loss(Enum):
    """The ways in which the world in ecstep is less than the one in flecs, in the order they are listed."""

    BUILT_IN = "flecs's own entities are hidden"
    DECLARATION = "Components, modules and ids with traits are not entities here"
    SYSTEM = "Systems, observers and queries are hidden, and their code is not in the file"
    NO_REFLECTION = "Components saved without values keep their place in the type, but hold no data"
    FIELD = "Fields that hold no plain number are left out"
    PAIR_DATA = "The pairs of these relationships are kept without their data"
    DERIVATION = "A query for a base id does not match the ids that derive from it by IsA"
    UNWRITTEN = "No entity has these DontFragment ids, which flecs saves only since 4.1.6"
    MISLABELLED = "flecs 4.1.6 may have saved these DontFragment values under each other's names"
    TOGGLE = "The file does not say which toggles are off, so all count as on"
    TRAIT = "Traits without effect here"
    TARGET = "Targets that are not in the file are kept as bare names"
    NUMBER = "Entities whose ids lie far above the rest get smaller ones"
    KEY = "Keys of the file that are not read"


class Omission(NamedTuple):
    loss: Loss
    items: tuple[str, ...]


class Notes:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._lost: dict[Loss, set[str]] = {}

    def lose(self, loss: Loss, item: str) -> None:
        self._lost.setdefault(loss, set()).add(item)

    def omissions(self) -> list[Omission]:
        """Sorted, so that the order of the file makes no difference."""
        return [Omission(loss, tuple(sorted(self._lost[loss]))) for loss in Loss if loss in self._lost]


class BadWorld(Exception):
    """Why a file cannot be imported. The text follows the file's name."""
