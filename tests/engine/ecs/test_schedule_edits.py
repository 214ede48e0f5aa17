import pytest

from ecstep import OnAdd, PostUpdate, World, record
from ecstep import events as ev
from ecstep.ecs.editor import Editor
from ecstep.ecs.edits import Edit
from ecstep.narration import narrate
from support.storage import events


def run(*edits, frames=1):
    """Return what ran and how many rows it was given, and the recording."""
    world, log = World(), []
    recording, editor = record(world), Editor(world, [Edit(*edit) for edit in edits])
    Seed, Clock = world.tag("Seed"), world.tag("Clock")

    def system(name, query="Clock", work=lambda: None, **options):
        world.system(query, name=name, **options)(lambda it: (log.append(f"{name}{len(it)}"), work()))

    world.observer("Clock", events=[OnAdd], name="Wind")(lambda it: log.append("Wind"))
    world.entity().add(Clock)
    world.entity().add(Seed)
    system("Plant", work=lambda: world.entity().add(Seed))
    system("Count", "Seed")
    system("Slow", rate=2)
    system("Draw", phase=PostUpdate)
    for frame in range(frames):
        if frame == 1:
            system("Draw")
        editor.edit_after(frame)
        world.progress()
    return " ".join(log), recording


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], "Wind Plant1 Count1 Draw1"),
        ([(0, "move", "Count", "before", "Plant")], "Wind Count1 Plant1 Draw1"),
        ([(0, "move", "Plant", "after", "Draw")], "Wind Count1 Draw1 Plant1"),
        ([(0, "sync", "Count")], "Wind Plant1 Count2 Draw1"),
        ([(0, "immediate", "Plant")], "Wind Plant1 Count2 Draw1"),
        ([(0, "off", "Count")], "Wind Plant1 Draw1"),
        ([(0, "off", "Wind")], "Plant1 Count1 Draw1"),
        ([(0, "untimed", "Slow")], "Wind Plant1 Count1 Slow1 Draw1"),
        ([(0, "off", "Plant"), (0, "move", "Draw", "before", "Plant")], "Wind Draw1 Count1"),
    ],
)
def test_each_edit_changes_what_runs(edits, expected):
    log, recording = run(*edits)
    assert log == expected
    assert not events(recording, ev.EditRefused)


def test_the_recording_describes_the_edited_schedule():
    _, recording = run(
        (0, "move", "Plant", "after", "Draw"), (0, "untimed", "Slow"), (0, "off", "Wind"), (0, "sync", "Draw")
    )
    catalog = recording.catalog
    systems = catalog.labelled_systems()
    assert (systems["Plant"].phase, systems["Slow"].rate) == ("PostUpdate", 0)
    assert [catalog.system(one) for one in catalog.moved_order] == ["Count", "Slow", "Draw", "Plant"]
    assert events(recording, ev.FrameStarted)[0].disabled == (systems["Wind"].system,)
    moved, sync = (narrate(events(recording, kind)[0], catalog) for kind in (ev.SystemMoved, ev.SyncPoint))
    assert moved.caption == "Plant now runs after Draw, in the PostUpdate phase."
    assert sync.caption.startswith("Sync point that a what-if edit has put before Draw")


def test_a_namesake_that_is_declared_later_is_edited_after_that_frame():
    log, _ = run((1, "move", "Draw~2", "before", "Plant"), frames=2)
    assert log.endswith("Count1 Draw1 Draw1 Plant1 Count2 Slow1 Draw1")


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ((0, "off", "Plan"), "Did you mean Plant?"),
        ((0, "move", "Plant", "after", "Plant"), "after itself"),
        ((0, "move", "Plant", "under", "Draw"), "before or after"),
        ((0, "move", "Plant", "after", "Wind"), "Wind is no system"),
        ((0, "immediate", "Wind"), "Wind is no system"),
        ((0, "untimed", "Plant"), "Plant has no timer"),
        ((1, "off", "Plant"), "its frame is 0"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(edit, problem):
    log, recording = run(edit, frames=2)
    assert problem in events(recording, ev.EditRefused)[0].problem
    assert log == run(frames=2)[0]
