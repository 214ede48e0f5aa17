"""A recording's steps as facts that no release may change. Captions are left out, as their wording may."""

from itertools import pairwise
from zlib import crc32

from ecstep.narration import wording


def world_at(recording, step):
    """Every row with its values, the children lists and the queue, as lines of text."""
    state, names = recording.state_at(step), recording.catalog
    storage, lines = state.storage, []
    for store in (*storage.tables.values(), *storage.sparse.values()):
        label = names.type(store.id) if store.id >= 0 else f"sparse {names.kind(-store.id)}"
        lines.append(f"[{label}]")
        columns = sorted((names.label(field), cells) for field, cells in store.cells.items())
        for row, entity in enumerate(store.entities[: store.count].tolist()):
            values = [f"{name}={cells[row]!r}" for name, cells in columns]
            targets = store.targets.get(entity, ()) if store.id < 0 else ()
            lines.append(" ".join([names.entity(entity), *values, *map(names.entity, targets)]))
    for parent, children in storage.children.items():
        lines.append(f"{names.entity(parent)} lists {' '.join(map(names.entity, children))}")
    return lines + [f"{one.number}: {wording.action(names, one)}" for one in state.waiting]


def steps_of(recording):
    """For each step: its place, its kind, its source line and a checksum of the world after it."""
    lines = []
    for step, event in enumerate(recording.events(0, len(recording))):
        place = ".".join(map(str, recording.outline.anchor_of(step)))
        source = wording.place(recording.catalog, event.site) or "-"
        checksum = crc32("\n".join(world_at(recording, step)).encode())
        lines.append(f"{place} {type(event).__name__} {source} {checksum:08x}")
    return lines


def facts_of(recording):
    """The systems that ran in each frame, and every id and value at its end. Entities go by number."""
    lines, names = [], recording.catalog
    for step, event in enumerate(recording.events(0, len(recording))):
        if type(event).__name__ == "FrameStarted":
            frame, ran = event.frame, []
        elif type(event).__name__ == "SystemStarted":
            ran.append(names.systems[event.system].name)
        elif type(event).__name__ == "FrameEnded":
            lines += [f"{frame} runs {one} before {other}" for one, other in pairwise([*ran, "the end"])]
            storage = recording.state_at(step).storage
            for entity in sorted(storage.index.living().tolist()):
                for id_ in storage.ids_of(entity):
                    values = storage.read(entity, id_).values() if storage.registry.fields_of(id_) else ()
                    lines.append(f"{frame} {entity} {names.kind(id_[0])} {id_[1]} {[*values]}")
    return lines
