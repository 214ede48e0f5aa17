"""The world at the end of a frame of a trace, in the form from which the fragmentation report is made."""

from pathlib import Path

from msgspec.structs import replace

from ....errors import EcsError
from ....events.ids import BUILT_IN
from ....recording.loading import read_only_in_part
from ....recording.recording import Recording
from ....storage.groups import groups_in
from ....storage.index import SLOT
from ..notes import Loss, Omission, Progress
from ..saved import SavedWorld
from .reader import reading_of

MOST_SLOTS = 1 << 26  # a World has an entry for every number up to its highest entity's
_BUDGET = 32 * 2**20


def read_frame(
    path: Path, frame: int | None, progress: Progress, index_folder: Path | None = None
) -> SavedWorld:
    """Read the world at the end of a frame, which is the last unless one is given."""
    reading = reading_of(path, False, _BUDGET, index_folder)
    recording, numbers = reading.recording, reading.verify()
    frame = numbers[-1] if frame is None else frame
    if frame not in numbers:
        nearest = next((number for number in numbers if number > frame), numbers[-1])
        which = "next" if nearest > frame else "last"
        raise EcsError(f"{path.name} does not hold frame {frame:,}. The {which} is frame {nearest:,}.")
    while (reading.frame < frame or frame == numbers[-1]) and (events := reading.next_frame()):
        if recording.make_room():
            raise EcsError(read_only_in_part(path.name, recording))
        progress(f"Reading frame {reading.frame:,} of {frame:,}")
        recording.extend(events)
    for share in reading.keep_index():
        progress(f"Writing the index: {share:.0%}")
    saved = world_at(recording, frame)
    saved.warnings += filter(None, [reading.warning])
    return saved


def world_at(recording: Recording, frame: int) -> SavedWorld:
    """It has no values, since the report needs none. A trace numbers its kinds as a saved world does."""
    sections = recording.outline.of_frames(frame, frame)
    end = next(one for one in reversed(sections) if one.kind != "between").stop - 1
    storage, catalog = recording.state_at(end).storage, recording.catalog
    groups = list(groups_in(storage))
    members = {entity for group in groups for entity in group.entities}
    targets = {target for group in groups for target in (group.parent, *(id_[1] for id_ in group.ids))}
    stand_ins = sorted(targets - members - {0})
    slots = {entity & SLOT for entity in (*members, *stand_ins)}
    if max(slots, default=0) >= MOST_SLOTS or len(slots) < len(members) + len(stand_ins):
        raise EcsError(f"The report needs distinct entity numbers below {MOST_SLOTS:,}.")
    return SavedWorld(
        kinds=[replace(kind.spec, size=0) for kind in storage.registry.kinds[len(BUILT_IN) :]],
        groups=groups,
        values={},
        pair_values={},
        names={one: name for one, name in catalog.names.items() if one in members or one in targets},
        stand_ins=stand_ins,
        doubts=[],
        omissions=[Omission(Loss.BUILT_IN, ()), Omission(Loss.DECLARATION, ())],
        warnings=[],
    )
