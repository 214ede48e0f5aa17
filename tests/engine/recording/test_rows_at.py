"""`rows_at` replays no values, and still has the rows, ids and parents of the whole state."""

from pathlib import Path
from random import Random

import pytest

from ecstep import events as ev
from ecstep import load
from ecstep.recording.recording import Recording

STORED = Path(__file__).parents[2] / "promises" / "format-2"
NAMES = ["hierarchy-parent", "factions-DontFragment", "lost-writes", "presence", "swept", "trace-garden"]


def rows_of(storage):
    stores = [*storage.tables.values(), *storage.sparse.values()]
    return (
        {store.id: store.entities[: store.count].tolist() for store in stores},
        {one: (storage.ids_of(one), storage.row_of(one)) for one in storage.index.living().tolist()},
        storage.children,
    )


def paged(whole):
    """With a page for each frame, most of them on disk, and no state laid."""
    recording = Recording(budget=1)
    recording.extend(whole.excerpt(0, len(whole)))
    recording.make_room()
    return recording


@pytest.mark.parametrize("name", NAMES)
def test_it_agrees_with_the_state_going_forward_and_at_any_step(name):
    whole, random = load(STORED / f"{name}.ecstep"), Random(1)
    recording, steps = paged(whole), random.choices(range(len(whole)), k=30)
    for step in [*sorted(steps), *steps]:
        assert rows_of(recording.rows_at(step)) == rows_of(whole.state_at(step).storage)


def test_going_forward_and_back_within_a_frame_lays_no_state():
    recording = paged(load(STORED / "trace-garden.ecstep"))
    recording.rows_at(0)
    nbytes = recording.nbytes
    for step, event in recording.scan(range(len(recording)), {ev.FrameEnded}):
        recording.rows_at(step)
        recording.rows_at(recording.outline.steps_of(event.frame, event.frame).start + 1)
    assert recording.nbytes == nbytes and len(recording.pages.all) > 3
