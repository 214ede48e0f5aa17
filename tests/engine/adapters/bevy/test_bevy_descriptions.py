"""Whose an entity is, what it is called, and how a command's effect on it is worded."""

import pytest

from ecstep import events as ev
from ecstep import load
from ecstep.adapters.bevy import descriptions
from ecstep.adapters.bevy import records as rec
from ecstep.analysis.findings.unchecked import remarks_on
from ecstep.narration import narrate
from ecstep.server.viewer.engine_parts import engine_parts
from support.bevy_records import BALL, IS_RESOURCE, NAME, SCORE, SOURCE, SPEED, SPOT, Game, steps_in

SPRITE, AABB, WINDOW = 20, 21, 22


def played(*deeds):
    """Each deed is a frame in which the commands of one system, the game's or Bevy's, put something."""
    game = Game()
    for number, name in ((SPRITE, "Sprite"), (AABB, "Aabb"), (WINDOW, "Window")):
        game.records.append(rec.Kind(number, f"bevy_render::{name}", False, False, 0, None, False))
    systems = {name: game.system(f"{name}::act", role="commands") for name in ("game", "bevy_app")}
    game.build(systems.values())
    game.put(5, {IS_RESOURCE: (), SCORE: 0}, line=2)
    game.put(6, {SPRITE: (), WINDOW: ()}, line=2)
    for who, entity, values in deeds:
        with game.frame():
            game.run(systems[who])
            with game.applying(systems[who]):
                game.put(entity, values)
    return game.recording()


def test_what_the_game_has_spawned_is_its_own_whatever_its_components(tmp_path):
    deeds = [("game", 20, {NAME: 0}), ("game", 21, {SPRITE: ()}), ("bevy_app", 21, {AABB: ()})]
    played(*deeds, ("bevy_app", 22, {WINDOW: ()})).save(tmp_path / "a.ecstep")
    names = load(tmp_path / "a.ecstep").catalog
    shown = {names.type(table) for table in names.types if engine_parts(names).is_games(table)}
    assert shown == {"Name", "Sprite", "Sprite, Aabb", "Sprite, Window"}
    assert names.entity(22) == "Window #22"


def test_an_entity_is_not_called_after_a_component_that_it_loses():
    deeds = [("game", one, {SPOT: 0, BALL: ()}) for one in (20, 21)]
    names = played(*deeds, ("game", 20, {SPEED: 1}), ("game", 21, {BALL: None, SPEED: 1})).catalog
    assert [*map(names.entity, (20, 21, 5))] == ["Ball #20", "Spot #21", "Score"]
    assert names.handle(20) == "#20"


def test_only_so_many_entities_get_a_noun(monkeypatch):
    monkeypatch.setattr(descriptions, "MOST_NOUNS", 2)
    names = played(*(("game", one, {BALL: ()}) for one in (20, 21))).catalog
    assert [*map(names.entity, (20, 21))] == ["Ball #20", "#21"]


@pytest.mark.parametrize(
    ("entity", "values", "log"),
    [
        (20, {SPEED: 1}, "insert Speed: Ball #20"),
        (20, {SPOT: 1}, "set Spot: Ball #20"),
        (5, {SCORE: 1}, "set Score"),
    ],
)
def test_only_a_new_component_is_said_to_be_inserted(entity, values, log):
    recording = played(("game", 20, {SPOT: 0, BALL: ()}), ("game", entity, values))
    assert narrate(steps_in(recording, ev.EffectLanded)[-1], recording.catalog).log == log


def test_a_trace_with_source_is_not_said_to_lack_lines():
    recording = played(("game", 20, {SPOT: 0}))
    assert "holds no queued commands, single operations or reads, so" in remarks_on(recording, True, set())[0]
    recording.catalog.sources.clear()
    assert "reads or source lines, so" in remarks_on(recording, True, set())[0]


def test_a_file_that_is_found_under_two_names_is_one_file():
    game = Game()
    game.records += [rec.Source("game/src/main.rs", SOURCE, False), rec.Place(60, "game/src/main.rs", 4)]
    game.build([walk := game.system("game::walk", role="exclusive")])
    with game.frame(), game.running(walk):
        game.put(20, {SPOT: 0}, line=60)
    recording = game.recording()
    assert (len(recording.catalog.sources), recording.catalog.systems[0].site) == (1, 3)
    assert steps_in(recording, ev.ValueSet)[0].site == 4
