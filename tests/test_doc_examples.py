"""The examples in the manual do what it says."""

import re
import runpy
from pathlib import Path

import pytest

from ecstep import OnAdd, World
from ecstep.analysis.breakpoints import EVENT_KINDS
from ecstep.ecs.commands import rounds
from support.server import ecstep, write_scene

DOCS = Path(__file__).parents[1] / "docs"


def text_of(place):
    """A page, or one section of it, as in `api.md#Observers`."""
    page, _, heading = place.partition("#")
    text = (DOCS / page).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def blocks(place, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(place), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["scenes.md#React to a change", "scenes.md#Share work among threads"])
def test_the_example_prints_what_the_page_shows_and_is_a_scene_without_mistakes(place, tmp_path, capsys):
    example = write_scene(tmp_path, blocks(place, "python")[0])
    runpy.run_path(str(example), run_name="__main__")
    assert [capsys.readouterr().out] == blocks(place, "text")
    assert "0 warnings and 0 notes" in ecstep("check", example).stdout


@pytest.mark.parametrize(
    "heading",
    [
        "Share values with a prefab",
        "Place children relative to their parents",
        "Link one entity to another",
        "Record a program that has its own loop",
    ],
)
def test_the_assertions_of_the_examples_hold(heading, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(f"scenes.md#{heading}", "python")
    assert examples and all("assert " in example for example in examples)
    for example in examples:
        runpy.run_path(str(write_scene(tmp_path, example)))


def test_the_singleton_example_makes_the_apple_fall_once(tmp_path):
    (example,) = blocks("scenes.md#Keep one value for the whole world", "python")
    names = runpy.run_path(str(write_scene(tmp_path, example)))
    assert names["apple"].get(names["Velocity"]).y == -9.8


@pytest.mark.slow
def test_the_tour_example_finds_its_stops_in_the_scene_example(tmp_path):
    parts = blocks("scenes.md#Your first scene", "python") + blocks("teaching.md#Write a tour", "python")
    result = ecstep("check", write_scene(tmp_path, "\n".join(parts)))
    assert ("in 3 frames" in result.stdout, result.stderr) == (True, "")


def test_the_api_page_lists_every_kind_of_event():
    assert [kind for kind in EVENT_KINDS if f"`{kind}`" not in text_of("api.md")] == []


def test_the_limits_of_a_loop_are_those_of_the_engine():
    text = " ".join(text_of("api.md#Observers").split())
    assert f"{rounds.FREE_COMMANDS:,} commands, plus {rounds.COMMANDS_PER_ENTITY} for each entity" in text
    assert f"counts as {rounds.COMMANDS_PER_ROUND} further commands" in text


def test_on_add_reads_zero_except_in_a_batch():
    world, seen = World(), []
    Health, Armed = world.component("Health", hp=int), world.tag("Armed")
    alone, batched = world.entity(), world.entity()
    world.observer("Health", [OnAdd])(lambda it: seen.append(it[Health].hp[0]))
    world.system("")(lambda it: (alone.set(Health, hp=7), batched.add(Armed).set(Health, hp=7)))
    world.progress()
    assert seen == [0, 7]


@pytest.mark.slow
@pytest.mark.parametrize("place", ["../README.md", "api.md#Stores"])
def test_the_other_scenes_run_without_mistakes(place, tmp_path):
    (example,) = blocks(place, "python")
    assert ecstep("check", write_scene(tmp_path, example)).stdout == "0 warnings and 0 notes in 3 frames.\n"
