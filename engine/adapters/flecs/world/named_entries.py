"""Entities that a file gives a name but no id, as people write them. They are read as flecs reads them."""

from ....narration.wording import listed
from ..notes import Notes
from ..vocabulary import split_path
from .entries import Entry

# Each missing ancestor holds its whole path, so their memory grows with the square of their number.
_MOST_MISSING_ANCESTORS = 100


def resolve_names(entries: list[Entry], notes: Notes) -> list[Entry]:
    """Identify each entity without an id by its path, and create those of its ancestors that are missing."""
    by_name = [entry for entry in entries if not entry.id]
    if not by_name:
        return entries
    known = {entry.path: entry for entry in entries if entry.id}
    replaced: dict[Entry, str] = {}
    for entry in by_name:
        scope, entry.name = split_path(entry.name)  # a name may itself be a path
        entry.parent = ".".join(filter(None, (entry.parent, scope)))
        if earlier := known.get(entry.path):
            entry.id, entry.version = earlier.id, earlier.version
            replaced[earlier] = entry.path
        known[entry.path] = entry
    created = [ancestor for entry in by_name for ancestor in _create_ancestors(entry, known)]
    if replaced:
        notes.warnings.append(
            f"The file lists {listed(list(dict.fromkeys(replaced.values())))} more than once. "
            "As in flecs, the last entry replaces the others."
        )
    if created:
        notes.warnings.append(
            f"The file names {listed([entry.path for entry in created])} only as a parent. "
            "As in flecs, such a parent is created with nothing but its name."
        )
    return [*created, *(entry for entry in entries if entry not in replaced)]


def _create_ancestors(entry: Entry, known: dict[str, Entry]) -> list[Entry]:
    created: list[Entry] = []
    path = entry.parent
    while path and path not in known and len(created) < _MOST_MISSING_ANCESTORS:
        scope, name = split_path(path)
        if not (ancestor := Entry(name=name, parent=scope)).is_named:
            break
        known[path] = ancestor
        created.append(ancestor)
        path = scope
    return created[::-1]
