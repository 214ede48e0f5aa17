"""What a representation of hunger must offer to be measured."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Generic, NamedTuple, TypeVar

from ecstep.events.fields import Array

from .population import MOST_CREATURES, Population

Result = TypeVar("Result", covariant=True)


class Form(NamedTuple, Generic[Result]):
    """One way to write a task. Of the forms that share a `representation`, the fastest is reported."""

    representation: str
    code: str
    rows_visited: int
    run: Callable[[], Result]


class Creatures(ABC):
    """Each has an energy and a position `x`. Nobody counts as hungry before the first classification."""

    name: ClassVar[str]
    change_code: ClassVar[str]
    most: ClassVar[int] = MOST_CREATURES

    def __init__(self, population: Population) -> None:
        self.population = population

    @abstractmethod
    def classifier(self) -> Form[object]:
        """Bring the state into line with the energies."""

    @abstractmethod
    def change(self, leaving: Array, joining: Array) -> None:
        """The same with no search, for code that knows who is no longer hungry and who now is."""

    @abstractmethod
    def drivers(self) -> list[Form[object]]:
        """Move each hungry creature one step."""

    @abstractmethod
    def counters(self) -> list[Form[int]]:
        """Say how many are hungry."""

    @abstractmethod
    def askers(self, ids: list[int]) -> list[Form[list[bool]]]:
        """Ask each of these, one at a time, whether it is hungry. Rows visited are for one question."""

    @abstractmethod
    def savers(self) -> list[Form[bytes]]:
        """Write down who is hungry, and nothing else."""

    @abstractmethod
    def forget(self) -> None:
        """Go back to before the first classification."""

    @abstractmethod
    def take_energy(self, ids: Array) -> None:
        """Copy these creatures' energy from the population, where it has changed."""

    @abstractmethod
    def positions(self) -> Array:
        """A copy of every `x`, by id."""

    @staticmethod
    @abstractmethod
    def bytes_with(energy: Array, states: list[Array]) -> int:
        """Build creatures that have these states, one mask each, and say how many bytes they hold."""
