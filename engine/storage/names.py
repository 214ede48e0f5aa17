"""Entity names. They may repeat, are no part of a type, and outlive their entities."""

import re

from ..errors import EcsError, suggestion
from .index import SLOT, SLOT_BITS
from .storage import Storage


def unnamed_label(entity: int) -> str:
    generation = entity >> SLOT_BITS
    return f"#{entity & SLOT}" + (f"v{generation}" if generation else "")


def numbered(label: str) -> int:
    """The entity that `#12`, `12` or `#12v1` stands for, or 0."""
    match = re.fullmatch(r"#?([0-9]{1,20})(?:v([0-9]{1,10}))?", label)
    entity = int(match[2] or 0) << SLOT_BITS | int(match[1]) if match else 0
    return 0 if entity >> 64 or (match and match[2] and int(match[1]) > SLOT) else entity


class Names:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.of: dict[int, str] = {}
        self._bearers: dict[str, list[int]] = {}

    def give(self, entity: int, name: str) -> None:
        self.of[entity] = name
        self._bearers.setdefault(name, []).append(entity)

    def label(self, entity: int) -> str:
        return self.of.get(entity) or unnamed_label(entity)

    def path(self, entity: int) -> str:
        """From the root, or from the nearest ancestor without a name."""
        labels = [self.label(entity)]
        while entity in self.of and (entity := self.storage.parent_of(entity)):
            labels.append(self.label(entity))
        return ".".join(reversed(labels))

    def lookup(self, path: str, prefer_root: bool = False) -> int:
        """The living entity with this name, or at the end of this dotted path, or 0."""
        found = self._alive(path)
        if prefer_root or not found:
            # A name may hold dots itself, so any dot may be the one before the last name.
            found = found + [
                entity
                for dot in re.finditer(r"\.", path)
                for entity in self._alive(path[dot.end() :])
                if self._descends(entity, path[: dot.start()])
            ]
        if prefer_root and len(found) > 1:
            found = [entity for entity in found if self.path(entity) == path] or found
        if len(found) > 1:
            raise EcsError(
                f"{len(found)} entities are called {path}. Give a path such as Parent.{path}, "
                "or names that differ."
            )
        return found[0] if found else 0

    def by_number(self, label: str) -> int:
        """The living entity that `#12` stands for, whatever its generation, or 0."""
        living = self.storage.index.living()
        found: list[int] = living[living & SLOT == numbered(label) & SLOT].tolist()
        return found[0] if found else 0

    def hint(self, name: str) -> str:
        return suggestion(name, self._bearers)

    def _alive(self, name: str) -> list[int]:
        bearers = self._bearers.get(name, [])
        bearers[:] = filter(self.storage.index.is_alive, bearers)
        return bearers

    def _descends(self, entity: int, ancestors: str) -> bool:
        while entity := self.storage.parent_of(entity):
            label = self.label(entity)
            if not ancestors.endswith(f".{label}"):
                return ancestors == label
            ancestors = ancestors[: -len(label) - 1]
        return False
