"""Know an entity again in another run of a scene, where its number may be another entity's.

Its *litter* is all that one line of code made under its name in its frame. Its *look* is what it holds at
the end of that frame. Where these leave a doubt, no entity is given.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import blake2s
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..events.base import split_site
from ..events.fields import Array
from ..storage.names import numbered
from .recording import Recording

# An entity's number in a text. A question mark follows one that stands for no entity of this run.
NUMBER = re.compile(r"#[0-9]{1,20}(?:v[0-9]{1,10})?\?*")
_ENTRY = re.compile(
    r"([0-9]{1,20}(?:v[0-9]{1,10})?\?*)-([0-9]{1,12})-(\w*)-([0-9]{1,20})-([0-9]{1,20})-(\w*)-([01])-(\w*)"
)
_NEIGHBOURS = 200  # on each side of its place in a litter, whose looks are compared


class Identity(NamedTuple):
    frame: int
    litter: str
    place: int
    size: int  # of the litter
    look: str
    is_distinct: bool  # no other of the litter looks the same
    sole_name: str  # empty unless it alone has its name


def spelled(identities: dict[str, Identity]) -> str:
    """Write the identities behind some numbers, such as #12, for an address."""
    return ",".join(
        "-".join(map(str, (number[1:], *one[:5], int(one.is_distinct), one.sole_name)))
        for number, one in identities.items()
    )


def identities_in(text: str) -> dict[str, Identity]:
    """Read what `spelled` wrote. Raise ValueError for anything else."""
    identities = {}
    for entry in filter(None, text.split(",")):
        if not (match := _ENTRY.fullmatch(entry)):
            raise ValueError("it is not as ecstep wrote it, so the link may be damaged")
        number, frame, litter, place, size, look, is_distinct, name = match.groups()
        identities[f"#{number}"] = Identity(
            int(frame), litter, int(place), int(size), look, is_distinct == "1", name
        )
    return identities


def entity_numbered(recording: Recording, number: str) -> int:
    """Return the entity that a match of NUMBER means, or 0 if that text is a name."""
    return 0 if recording.catalog.bearers[number] else numbered(number)


def identity_of(recording: Recording, entity: int, created: int | None) -> Identity | None:
    """`created` is its first step, unless it is older than the recording."""
    catalog, outline = recording.catalog, recording.outline
    name = catalog.names.get(entity)
    sole_name = _digest(name) if name and catalog.bearers[name] == 1 else ""
    if created is None:
        if not recording.state_at(0).storage.index.is_alive(entity):
            return None
        created = 0
    frame = outline.frame_at(created)
    for litter, (members, step) in _litters(recording, frame).items():
        for place in np.flatnonzero(members == entity).tolist():
            looks = _looks(recording, step, _around(members, place))
            is_distinct = list(looks.values()).count(looks[entity]) == 1
            return Identity(frame, litter, place, len(members), looks[entity], is_distinct, sole_name)
    return None


def entity_with(recording: Recording, identity: Identity) -> int:
    """Return the entity that has this identity beyond doubt, or 0."""
    catalog, frame = recording.catalog, identity.frame
    if identity.sole_name:
        for entity, name in catalog.names.items():
            if catalog.bearers[name] == 1 and _digest(name) == identity.sole_name:
                return entity
    if not recording.outline.of_frames(frame, frame):
        return 0
    if not (found := _litters(recording, frame).get(identity.litter)):
        return 0
    members, step = found
    looks = _looks(recording, step, _around(members, identity.place))
    alike = [entity for entity, look in looks.items() if look == identity.look]
    if len(members) == identity.size > identity.place:  # its values may be others, but not a sibling's
        entity = members.item(identity.place)
        return entity if entity in alike or not alike else 0
    return alike[0] if identity.is_distinct and identity.look and len(alike) == 1 else 0


def _digest(*parts: object) -> str:
    return blake2s(ascii(parts).encode(), digest_size=4).hexdigest()


def _around(members: Array, place: int) -> list[int]:
    near: list[int] = members[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS].tolist()
    return near


def _last_unedited(recording: Recording, frame: int) -> int:
    steps = recording.outline.steps_of(frame, frame)
    events = enumerate(recording.events(steps.start, steps.stop), steps.start)
    return next((step for step, event in events if type(event) is ev.Edited), steps.stop) - 1


def _litters(recording: Recording, frame: int) -> dict[str, tuple[Array, int]]:
    """Return the members of each litter of a frame, and the step at which their looks are taken."""
    litters: defaultdict[tuple[object, str | None], list[int]] = defaultdict(list)
    names, last, steps = recording.catalog.names, _last_unedited(recording, frame), {}
    for step, origin, entities in _creations(recording, frame):
        for name, namesakes in groupby(entities, names.get):
            litters[origin, name] += namesakes
            steps[origin, name] = max(step, last)
    return {_digest(*key): (np.array(members, ev.ENTITY), steps[key]) for key, members in litters.items()}


def _creations(recording: Recording, frame: int) -> Iterator[tuple[int, object, list[int]]]:
    """Yield each step that makes entities, what made them, and the entities."""
    steps = recording.outline.steps_of(frame, frame)
    files = [source.text.split("\n") for source in recording.catalog.sources]
    edits: Counter[str] = Counter()
    edit = None
    for step, event in enumerate(recording.events(steps.start, steps.stop), steps.start):
        if isinstance(event, ev.Edited):
            words = NUMBER.sub("", event.edit)
            edits[words] += 1
            edit = words, edits[words]
        elif isinstance(event, ev.Snapshot):
            yield step, "", np.sort(recording.state_at(step).storage.index.living()).tolist()
        elif isinstance(event, ev.EntityCreated | ev.EntitiesSpawned):
            file, line = split_site(event.site)
            code = "".join(files[file][line - 1 : line]).strip() if line and file < len(files) else ""
            entities = [event.entity] if isinstance(event, ev.EntityCreated) else event.entities.tolist()
            yield step, edit or code or recording.outline.section_at(step).key, entities


def _looks(recording: Recording, step: int, entities: list[int]) -> dict[int, str]:
    """A look holds no entity's number, and is the same under every switch. A dead entity has none."""
    storage, names = recording.state_at(step).storage, recording.catalog.names
    registry = storage.registry
    hierarchy = registry.child_of, registry.parent, registry.depth

    def look(entity: int) -> str:
        held = [
            (registry.label(id_, lambda target: names.get(target, "")), values(entity, id_))
            for id_ in storage.ids_of(entity)
            if id_[0] not in hierarchy
        ]
        return _digest(names.get(entity), names.get(storage.parent_of(entity)), sorted(map(ascii, held)))

    def values(entity: int, id_: tuple[int, int]) -> list[object]:
        if not (fields := registry.fields_of(id_)):
            return []
        held = storage.read(entity, id_).items()
        return [names.get(int(value)) if fields[name].holds_entity else value for name, value in held]

    return {entity: look(entity) if storage.index.is_alive(entity) else "" for entity in entities}
