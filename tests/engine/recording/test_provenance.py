"""A recording names its engine and says what it holds, however it was stored."""

from pathlib import Path

import pytest

from ecstep import EcsError, load
from ecstep import events as ev
from ecstep.analysis.findings import CHECKS, not_looked_for
from support import foreign
from support.foreign import event
from support.storage import checked_recording

PROMISES = Path(__file__).parents[2] / "promises"
OURS = {"commands", "operations", "lines", "visits", "row-order"}


def said_by(recording):
    return recording.catalog.provenance.engine, set(recording.catalog.provenance.holds)


@pytest.mark.parametrize(
    ("name", "engine", "holds"),
    [
        ("format-1/version-1", "ecstep", OURS),
        ("format-2/batching", "ecstep", OURS | {"reads"}),
        ("format-2/trace-garden", "flecs", {"visits", "row-order"}),
    ],
)
def test_a_stored_recording_says_it_too_and_so_does_any_part_of_it(name, engine, holds, tmp_path):
    recording = load(PROMISES / f"{name}.ecstep")
    recording.save(tmp_path / "again.ecstep")
    last_frame = recording.outline.steps_of(*[recording.outline.last_frame] * 2)
    part = checked_recording(recording.excerpt(last_frame.start, last_frame.stop))
    assert said_by(recording) == said_by(load(tmp_path / "again.ecstep")) == said_by(part) == (engine, holds)


def test_a_new_recording_of_our_engine_says_what_a_stored_one_does(w):
    assert said_by(w.recording) == ("ecstep", OURS | {"reads"})


def test_a_kind_of_format_2_keeps_its_path_and_is_still_skipped_by_queries(tmp_path):
    kinds = [{"name": "Ship", "role": "tag", "flecs_path": "game.Ship"}]
    hidden = {"name": "NotQueryable", "role": "tag", "flecs_path": "flecs.core.NotQueryable"}
    blocks = [event("Snapshot", kinds=kinds)], [event("KindDeclared", spec=hidden)]
    registry = load(foreign.write(tmp_path / "old.ecstep", *blocks, version=2)).catalog.registry
    assert [kind.spec.path for kind in registry.kinds] == ["game.Ship", "flecs.core.NotQueryable"]
    assert registry.skipping == {1}


def test_an_old_key_of_the_wrong_type_is_refused(tmp_path):
    with pytest.raises(EcsError, match=r"is damaged: Expected `bool`.*is_inferred"):
        load(foreign.write(tmp_path / "old.ecstep", [event("Snapshot", is_inferred="yes")], version=2))


def test_what_is_not_looked_for_follows_from_what_is_held():
    def left_out(*holds):
        return set(not_looked_for(ev.Provenance("any", holds)))

    assert left_out(*OURS) == set()
    assert left_out(*OURS - {"row-order"}) == {"iterated-table-changed"}
    assert left_out(*OURS - {"visits"}) >= {"fragmentation", "shared-write", "data-race"}
    assert {check.kind for check in CHECKS} - left_out() >= {"stale-read", "late-value", "not-a-number"}
