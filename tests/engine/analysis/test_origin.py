"""What Origin says of mistakes that no rule was written for."""

from textwrap import dedent, indent

import pytest

from ecstep import EcsError, World
from ecstep.analysis import reach
from ecstep.analysis.directory import Directory
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import question_about
from ecstep.analysis.origin.summary import explanation, suspects
from ecstep.ecs.record import attach
from ecstep.recording.recording import Recording

HEAD = """\
from ecstep import Entity, OnAdd, OnSet, OnStore

def scene(world):
    A, B = world.component("A", v=int), world.component("B", v=int)
    Tag = world.tag("Tag")
    hero = world.entity("Hero").set(A, v=5)
"""


@pytest.fixture
def ask(tmp_path):
    def asked(body, what, entity="Hero", frames=2, budget=2**28):
        path, names = tmp_path / "game.py", {}
        path.write_text(text := HEAD + indent(dedent(body), "    "))
        exec(compile(text, path, "exec"), names)
        attach(world := World(), (recording := Recording(budget)).append)
        names["scene"](world)
        for _ in range(frames):
            world.progress()
        find = Directory(recording).find
        return Origin(recording), question_about(recording, len(recording) - 1, find(entity)[0], what, find)

    return asked


READ_TOO_EARLY = """
    hero.add(B)
    @world.system("[in] B, [out] A")
    def Copy(it):
        it[A].v = it[B].v
    @world.system("B")
    def Count(it):
        it[B].v += 1
"""
CASES = {
    "an input changes too late": (
        READ_TOO_EARLY,
        "A.v",
        "Copy (game.py:11) changes Hero's A.v from 0 to 1 in frame 2.",
        "Copy's code reads Hero's B.v, which is 1.",
        "Too late for Copy: Count (game.py:14) changes Hero's B.v from 1 to 2 later in frame 2.",
    ),
    "a force is cleared before it is used": (
        """
        hero.add(B)
        @world.system("B")
        def Push(it):
            it[B].v += 3
        @world.system("[out] B")
        def Clear(it):
            it[B].v = 0
        @world.system("A, [in] B")
        def Move(it):
            it[A].v += it[B].v
        """,
        "A.v",
        "sets Hero's A.v to 5 in frame 2, which changes nothing.",
        "Overwritten: Push (game.py:11) changes Hero's B.v from 0 to 3 in frame 2.",
    ),
    "an event is swept away before its reader's turn": (
        """
        @world.system("[in] B")
        def Hurt(it):
            hero.set(A, v=0)
        @world.system("A, [out] B()")
        def Spring(it):
            world.entity("Hit").add(B)
        @world.system("B", phase=OnStore)
        def Sweep(it):
            it.entity(0).delete()
        """,
        "A.v",
        "Hurt does not run in frame 2: nothing matches its query at its turn.",
        "Sweep (game.py:16) deletes Hit",
    ),
    "a timer": (
        """
        @world.system("A", rate=3)
        def Slow(it):
            it[A].v += 1
        """,
        "A.v",
        "Slow does not run: it has a timer, runs only every 3 frames, and is not due in frame 2.",
    ),
    "a failing term": (
        """
        hero.add(Tag)
        @world.system("A, Tag")
        def Strip(it):
            it.entity(0).remove(Tag)
        @world.system("A, Tag", immediate=True)
        def Heal(it):
            it[A].v += 1
        """,
        "A.v",
        "Heal does not get Hero in frame 2: the term Tag fails, because Hero lacks that.",
        "Strip (game.py:11) removes Tag from Hero in frame 1.",
    ),
    "a late observer": (
        """
        @world.observer("A", events=[OnAdd])
        def Equip(it):
            it.entity(0).add(Tag)
        """,
        "Tag",
        "Equip does not run when Hero gains A: it is not declared yet.",
    ),
    "a column write is no event": (
        """
        @world.observer("A", events=[OnSet])
        def Mirror(it):
            it.entity(0).set(B, v=1)
        @world.system("A")
        def Poison(it):
            it[A].v -= 1
        """,
        "B.v",
        "Poison (game.py:13) writes Hero's A as a column, which is no event.",
    ),
    "a dead entity": (
        """
        Aim = world.component("Aim", at=Entity)
        hero.set(Aim, at=(prey := world.entity("Prey").add(B)))
        prey.delete()
        @world.system("A, [in] Aim")
        def Chase(it):
            if it[Aim].at[0].get(B):
                it[A].v += 1
        """,
        "A.v",
        "Chase runs for Hero in frame 2, and leaves Hero's A.v as it is.",
        "When Chase looks for its B, Prey is not alive.",
    ),
    "a cancelled command": (
        """
        @world.system("A")
        def Give(it):
            hero.add(Tag)
        @world.system("A")
        def Take(it):
            hero.remove(Tag)
        """,
        "Tag",
        "Give (game.py:10) queues “add Tag” for Hero in frame 2, but a later command cancels it.",
    ),
    "the second command of a batch": (
        """
        @world.system("A")
        def First(it):
            hero.add(B)
        @world.system("A")
        def Second(it):
            hero.add(Tag)
        """,
        "Tag",
        "Second (game.py:13) adds Tag to Hero in frame 1.",
    ),
    "a write to a row that was left": (
        """
        world.entity("Twin").set(A, v=9)
        @world.system("A, !Tag", immediate=True)
        def Greet(it):
            a = it[A]
            for row, one in enumerate(it):
                if a.v[row] == 5:
                    one.add(Tag)
                    a.v[row] += 1
        """,
        "A.v",
        "writes Hero's row after Hero has left it, and the write reaches Twin.",
    ),
    "a parent takes it along": (
        """
        hero.child_of(world.entity("Cart").add(Tag))
        @world.system("Tag")
        def Burn(it):
            it.entity(0).delete()
        """,
        "A.v",
        "Burn (game.py:11) deletes Hero in frame 1. That is because Cart is deleted.",
    ),
    "a value is read before the same callback changes it": (
        """
        @world.system("A")
        def Fire(it):
            if it[A].v[0]:
                it[A].v[0] = 0
                hero.add(Tag)
        """,
        "Tag",
        "Fire's code reads Hero's A.v, which is 5.",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_answer_names_the_cause(ask, name):
    body, what, *sentences = CASES[name]
    text = explanation(*ask(body, what))
    assert [sentence for sentence in sentences if sentence not in text] == [], text


def test_only_the_inputs_of_the_line_count(ask):
    body = """
        hero.add(B)
        @world.system("A, B")
        def Both(it):
            it[B].v += 1
            it[A].v = 7
    """
    assert "B.v" not in explanation(*ask(body, "A.v"))


def test_the_suspects_come_nearest_first(ask):
    origin, asked = ask(READ_TOO_EARLY, "A.v")
    assert [origin.recording.catalog.system(one) for one in suspects(origin, asked)] == ["Copy", "Count"]


def test_a_long_run_is_searched_a_few_pages_at_a_time(ask, monkeypatch):
    monkeypatch.setattr(reach, "_NEAR_PAGES", 1)
    origin, asked = ask("world.system('A')(lambda it: None)", "A.v", frames=60, budget=2**18)
    assert origin.answer(asked)[0].text.startswith("Nothing has changed that since the start of frame ")
    assert "The scene (game.py:6) sets Hero's A.v to 5 in the set-up." in explanation(origin, asked)


@pytest.mark.parametrize(
    ("what", "problem"),
    [("Tg", "Did you mean"), ("A.w", "It has A.v"), ("(A, Hero)", "no relationship"), ("Tag.v", "no values")],
)
def test_an_unknown_name_is_refused(ask, what, problem):
    with pytest.raises(EcsError, match=problem):
        ask("", what)
