"""Entity names. They may repeat, are no part of a type, and outlive their entities."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from ..errors import EcsError, suggestion
from .index import GENERATIONS, SLOT, SLOT_BITS
from .storage import Storage

# 0 is no entity. Where another engine has one of that number, this stands for it.
ENTITY_ZERO = (GENERATIONS - 1) << SLOT_BITS


def unnamed_label(entity: int) -> str:
    generation = entity >> SLOT_BITS
    return f"#{entity & SLOT}" + (f"v{generation}" if generation and entity != ENTITY_ZERO else "")


def numbered(label: str) -> int:
    """The entity that `#12`, `12` or `#12v1` stands for, or 0."""
    if label in ("#0", "0v0", "#0v0"):
        return ENTITY_ZERO
    match = re.fullmatch(r"#?([0-9]{1,20})(?:v([0-9]{1,10}))?", label)
    entity = int(match[2] or 0) << SLOT_BITS | int(match[1]) if match else 0
    return 0 if entity >> 64 or (match and match[2] and int(match[1]) > SLOT) else entity


Parents = Callable[[int], Iterable[int]]


def meant_by(
    text: str, names: Mapping[int, str], parents: Parents, exists: Callable[[int], bool]
) -> list[int]:
    """Return the entities that a viewer means by this text. Every field of the page reads it this way.

    It is a name, a path, or a number that may follow the name. Case is ignored if nothing else fits.
    """
    named = [entity for entity, name in names.items() if name == text]
    name, _, label = text.rpartition(" ")
    number = numbered(label)
    is_its_name = names.get(number, name) == name  # the page puts a prefab or a tag before one that has none
    is_number = number and (not name or (label[0] == "#" and is_its_name)) and exists(number)
    if named:  # an entity may be called #12, and then the text has two meanings
        return named + ([number] if is_number and text[0] == "#" and number not in named else [])
    if is_number:
        return [number]
    path = text.replace("::", ".")
    if "." in path and (found := _with_path(path, names, parents)):
        return found
    if not unicodedata.is_normalized("NFC", text):  # an accent was typed apart from its letter
        return meant_by(unicodedata.normalize("NFC", text), names, parents, exists)
    return _with_path(_folded(path), {entity: _folded(name) for entity, name in names.items()}, parents)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def _with_path(path: str, names: Mapping[int, str], parents: Parents) -> list[int]:
    return [e for e, name in names.items() if path.endswith(name) and has_path(e, path, names, parents)]


def has_path(entity: int, path: str, names: Mapping[int, str], parents: Parents) -> bool:
    """A path may start at any ancestor. A name may hold dots itself."""
    pending = [(entity, path)]
    while pending:
        entity, path = pending.pop()
        label = names.get(entity) or unnamed_label(entity)
        if path == label:
            return True
        if path.endswith(f".{label}"):
            pending += [(parent, path[: -len(label) - 1]) for parent in parents(entity) if parent]
    return False


class Names:
    takes_numbers = False  # whether `lookup` finds #12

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
                if has_path(entity, path, self.of, self._parents)
            ]
        if prefer_root and len(found) > 1:
            found = [entity for entity in found if self.path(entity) == path] or found
        if len(found) > 1:
            raise EcsError(
                f"{len(found)} entities are called {path}. Give a path such as Parent.{path}, "
                "or names that differ."
            )
        return found[0] if found else 0

    def prefab_called(self, name: str) -> int:
        """Return the one prefab of this name, whose instances may have the same, or 0."""
        prefabs = list(filter(self.storage.is_prefab, self._alive(name)))
        return prefabs[0] if len(prefabs) == 1 else 0

    def meant_by(self, text: str) -> list[int]:
        """Return the living entities that a viewer means by this text."""
        is_alive = self.storage.index.is_alive
        return list(filter(is_alive, meant_by(text, self.of, self._parents, is_alive)))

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

    def _parents(self, entity: int) -> list[int]:
        return [self.storage.parent_of(entity)] if self.storage.index.is_alive(entity) else []


def cycle_message(names: Names, kind: int, child: int, parent: int) -> str:
    if kind == names.storage.registry.is_a:
        return (
            f"{names.label(child)} cannot be an instance of {names.label(parent)}, because it would then "
            "inherit from itself or contain itself. Choose another prefab."
        )
    return (
        f"Making {names.label(parent)} the parent of {names.label(child)} would close a cycle in the "
        f"hierarchy. Take {names.label(parent)} out from under {names.label(child)} first."
    )
