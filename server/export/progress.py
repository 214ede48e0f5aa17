"""How an export says how far it has come."""

from typing import Protocol


class Tell(Protocol):
    def __call__(self, what: str, done: int = 0, total: int = 0, unit: str = "") -> None: ...
