"""The entities as the file lists them, checked for their shape."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ....narration.wording import listed
from ..notes import BadWorld, Loss, Notes
from ..vocabulary import CHILD_OF, PARENT, SAVE_ALL, last_name

_EXPECTED = "Save one with ecs_world_to_json, or with GET /world over REST."


class Entry(Struct, eq=False, gc=False):
    id: Annotated[int, Meta(ge=1, le=2**63 - 1)] = 0  # 0 if the file gives none, until Tree chooses one
    name: str = ""
    version: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    parent: str = ""
    tags: tuple[str, ...] = ()
    pairs: dict[str, str | tuple[str, ...]] = msgspec.field(default_factory=dict)
    components: dict[str, Any] = msgspec.field(default_factory=dict)

    @property
    def is_named(self) -> bool:
        return bool(self.name) and not (
            self.name[0] == "#" and self.name.isascii() and self.name[1:].isdigit()
        )

    @property
    def path(self) -> str:
        """As other entries refer to it. The path of an unnamed entity says nothing of its parent."""
        if not self.is_named:
            return f"#{self.id}"
        name = self.name.replace(".", "\\.")
        return f"{self.parent}.{name}" if self.parent else name

    def targets(self, relationship: str) -> tuple[str, ...]:
        found = self.pairs.get(relationship, ())
        return (found,) if isinstance(found, str) else found


def entries_of(document: Any, notes: Notes) -> list[Entry]:
    """An entity that the file repeats under its id is listed once."""
    results = _results(document)
    keys = {key for result in results if isinstance(result, dict) for key in result}
    _refuse_other_results(keys)
    for key in (keys - set(Entry.__struct_fields__)) | (document.keys() - {"results"}):
        notes.lose(Loss.KEY, key)
    try:
        entries = msgspec.convert(results, list[Entry])
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$", "`results")
        raise BadWorld(f"has an entity that is not as flecs writes one: {problem}.") from None
    by_id: dict[int, Entry] = {}
    for position, entry in enumerate(entries):
        entry.parent = _parent_path(entry)
        if not entry.id:
            if not Entry(name=last_name(entry.name)).is_named:
                raise BadWorld(
                    f'has an entity with no "id" and no name of its own, at `results[{position}]`. '
                    "flecs needs one of the two."
                )
            continue
        if entry.id >> 32 and entry.id & 0xFFFF_FFFF:  # a whole id holds its version
            entry.id, entry.version = entry.id & 0xFFFF_FFFF, entry.id >> 32
        first = by_id.setdefault(entry.id, entry)
        if first is not entry and msgspec.structs.astuple(first) != msgspec.structs.astuple(entry):
            raise BadWorld(
                f"has two different entities with the id {entry.id}: {first.path} and {entry.path}."
            )
    return [*by_id.values(), *(entry for entry in entries if not entry.id)]


def _parent_path(entry: Entry) -> str:
    if entry.parent or not (entry.pairs or PARENT in entry.components):
        return entry.parent
    stored = entry.components.get(PARENT)
    value = stored.get("value") if isinstance(stored, dict) else None
    return value if isinstance(value, str) else "".join(entry.targets(CHILD_OF)[:1])


def _results(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        found = "a list" if isinstance(document, list) else "a single value"
    elif isinstance(results := document.get("results"), list):
        if not results:
            raise BadWorld(
                'holds no entities: its "results" list is empty. Either the world was, or all of it is '
                f"inside modules. {SAVE_ALL}"
            )
        return results
    elif isinstance(error := document.get("error"), str):
        found = f"the error message {error[:200]!r}"
    elif "name" in document and document.keys() & {"tags", "pairs", "components"}:
        found = "a single entity"
    else:
        keys = listed([repr(key[:40]) for key in document]) or "nothing"
        found = f"an object with {keys}"
    raise BadWorld(
        f'is JSON, but no flecs world: it holds {found}, not a "results" list of entities. {_EXPECTED}'
    )


def _refuse_other_results(keys: set[str]) -> None:
    if keys & {"ids", "entities"} and "id" not in keys:
        raise BadWorld(
            "lists tables, as flecs 3 does. ecstep reads the format of flecs 4, which lists entities."
        )
    if "fields" in keys and "name" in keys:
        raise BadWorld(f"is the result of a query, which lacks its entities' types. {_EXPECTED}")
    has_ids = keys & {"tags", "pairs", "components"}
    if not keys & {"id", "name"} or (not has_ids and keys - set(Entry.__struct_fields__)):
        raise BadWorld(
            'is JSON, but no flecs world: its "results" are not entities with a name or an id, '
            f"and components. {_EXPECTED}"
        )
