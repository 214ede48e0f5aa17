"""A change that was not queued still shows what led to each of its steps."""

import pytest

from ecstep import IsA, OnRemove, World, record
from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.recording.occasions import led_by
from support.server import open_tab, panels_in, serving, text_of, write_scene
from support.traces import recorded, steps_of


def links(recording):
    """For each step's words, those of the step that led to it."""

    def words(step):
        return None if step is None else narrate(recording.event(step), recording.catalog).log

    return {words(step): words(led_by(recording, step)) for step in range(len(recording))}


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize("place", ["between frames", "immediate system"])
def test_a_death_leads_to_the_deletion_that_brought_it(hierarchy, place):
    world = World("immediate", hierarchy)
    Armed, Likes = world.tag("Armed"), world.relationship("Likes")
    fleet = world.entity("Fleet")
    world.entity("Gun").child_of(world.entity("Ship").child_of(fleet)).add(Armed)
    world.entity("Fan").add(Armed).add(Likes, fleet)
    world.observer("Armed", [OnRemove], name="Disarm")(lambda it: None)
    recording = record(world)
    if place == "between frames":
        fleet.delete()
    else:
        world.system("", name="Sink")(lambda it: fleet.delete())
        world.progress()
    found = links(recording)
    assert (found["delete Gun"], found["delete Ship"]) == ("delete Ship", "delete Fleet")
    assert found["Disarm on OnRemove: Gun"] == "delete Gun"
    assert found["delete table [Armed, (Likes, Fleet)]"] == found["Fan → [Armed]"] == "delete Fleet"
    assert (found["delete Fleet"] is None) == (place == "between frames")


def test_tables_and_copies_lead_to_the_move_that_needs_them_and_separate_lines_stay_apart():
    world = World()
    Mood = world.tag("Mood", dont_fragment=True)
    tank = world.prefab("Tank")
    world.prefab("Turret").child_of(tank)
    recording = record(world)
    one = world.entity("One").is_a(tank).add(Mood)
    one.remove(Mood)
    one.delete()
    found = links(recording)
    assert found["new table [(IsA, Tank)]"] == found["copy Turret #2"] == "One → [(IsA, Tank)]"
    assert found["sparse: One loses Mood"] is None


def test_in_a_trace_a_child_leads_to_its_parent_and_no_chain_is_a_ring():
    recording = recorded("colony")
    found = links(recording)
    assert found["delete Ant3"] == found["delete #494"] == "delete Nest"
    for step, _ in steps_of(recording, ev.ObserverStarted, ev.TableDeleted):
        chain = [step]
        while (step := led_by(recording, step)) is not None:
            assert step not in chain
            chain.append(step)
        assert len(chain) > 1


@pytest.mark.slow
def test_the_page_names_the_line_and_the_deletion_that_is_to_come(tmp_path):
    source = """
        def scene(world):
            fleet = world.entity("Fleet")
            world.entity("Ship").child_of(fleet)
            fleet.delete()
    """
    address = "/scene/mine?show-causes=true&at=0.setup.5"
    with serving(write_scene(tmp_path, source)) as server, open_tab(server, address) as tab:
        shown = text_of(panels_in(tab.opened)["causes"])
        assert shown == "The scene, at mine.py:4 delete Fleet (to come) delete Ship"


def test_values_that_many_instances_copy_lead_to_their_spawn():
    world = World()
    tank = world.prefab("Tank").set(world.component("Health", hp=int), hp=5)
    recording = record(world)
    world.spawn(100, (IsA, tank))
    [(step, _)] = steps_of(recording, ev.ColumnWritten)
    assert isinstance(recording.event(led_by(recording, step)), ev.EntitiesSpawned)
