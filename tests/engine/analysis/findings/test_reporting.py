"""The order of findings, the ignore comment, and what an answer says that it did not look at."""

import json

import pytest

from ecstep import diagnose, load
from ecstep.analysis.findings import KINDS
from ecstep.analysis.findings.source.comments import silenced
from ecstep.ecs.recorder import reads
from support.findings import Game, unchecked_in
from support.folders import TESTS
from support.server import ecstep

FORMAT_1 = TESTS / "promises" / "format-1" / "version-1.ecstep"


def unchecked(recording):
    return unchecked_in(recording)


def several_mistakes():
    g = Game()
    ship = g.entity("Ship").add(g.Score).add(g.Position)
    g.entity().add(g.Marked)
    g.system("", name="Spawn")(lambda it: g.entity().add(g.Position))
    g.system("", name="Mark")(lambda it: ship.add(g.Marked))
    g.system("Marked", name="Draw")(len)

    @g.system("Position, Score")
    def Pay(it):
        old = ship.get(g.Score)
        for coin in (1, 2):
            ship.set(g.Score, gold=old.gold + coin)

    g.system("Position", name="Move")(len)
    return g


def test_lost_data_comes_first_and_notes_last_also_in_a_saved_file(tmp_path):
    g = several_mistakes()
    assert g.play() == ["warning lost-update", "warning stale-read", "note stale-read"]
    g.recording.save(tmp_path / "run.ecstep")
    assert diagnose(load(tmp_path / "run.ecstep")) == g.findings


def test_the_comment_silences_its_own_line_and_kind_only():
    g = Game()
    ann, bob, cat = (g.entity(name).add(g.Position) for name in ("Ann", "Bob", "Cat"))
    g.entity().add(g.Marked)

    @g.system("")
    def Mark(it):
        ann.add(g.Marked)  # ecstep: ignore[stale-read]
        bob.add(g.Marked)  # ecstep: ignore[command-lost]
        cat.add(
            g.Marked,
        )  # on purpose  # ecstep: ignore[late-value, stale-read]

    g.system("Marked", name="Draw")(len)
    assert (g.play(), g.findings[0].count) == (["warning stale-read"], 1)
    assert "misses Bob" in g.findings[0].what


def test_an_ignored_lost_update_does_not_come_back_as_another_kind():
    g = Game()
    ship = g.entity()

    @g.system("")
    def Hit(it):
        for points in (1, 2):
            old = ship.get(g.Damage)
            ship.set(g.Damage, points=points + (old.points if old else 0))  # ecstep: ignore[lost-update]

    assert g.play() == []


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a = 1\nb = 2 #ecstep:ignore[x]\r\nc = 3\n", {2}),
        ('a = "# ecstep: ignore[x]"\n', set()),
        ("# ecstep: ignore[x]\na = 1\n", set()),
        ("for a in b:  # ecstep: ignore[x]\n    c()\n", {1}),
        ("a = 1  # ecstep: ignore[x]", {1}),
        ("int main( { // # ecstep: ignore[x]\n", set()),
    ],
)
def test_which_lines_a_comment_covers(text, lines):
    assert silenced(text) == {(line, "x") for line in lines}


@pytest.mark.slow
def test_a_misspelt_kind_is_pointed_out(tmp_path):
    scene = tmp_path / "mine.py"
    scene.write_text(
        "def scene(world):\n    world.entity()  # ecstep: ignore[stale_read]\n", encoding="utf-8"
    )
    done = ecstep("check", scene)
    assert done.returncode == 0
    assert "mine.py:2 ignores “stale_read”, which is no kind of finding. Did you mean" in done.stdout


def test_a_file_without_reads_says_what_was_not_looked_for_also_when_saved_again(tmp_path):
    done = ecstep("check", FORMAT_1, "--format", "json")
    assert json.loads(done.stdout) and "late-value was not looked for" in done.stderr
    load(FORMAT_1).save(tmp_path / "again.ecstep")
    assert "late-value was not looked for" in unchecked(load(tmp_path / "again.ecstep"))[0]


def test_reads_that_were_left_out_are_mentioned_and_cause_no_false_finding(monkeypatch):
    monkeypatch.setattr(reads, "RESERVE", 0)
    g = Game()
    bank, crowd = g.entity().add(g.Score), g.world.spawn(30, g.Health)

    @g.system("")
    def Pay(it):
        for readers in (crowd[:0], crowd):
            for entity in readers:
                entity.get(g.Health)
            bank.set(g.Score, gold=bank.get(g.Score).gold + 1)

    assert g.play() == []
    assert "too many reads to record, at test_reporting.py:" in unchecked(g.recording)[0]


def test_the_docs_describe_every_kind():
    text = (TESTS.parent / "docs" / "findings.md").read_text(encoding="utf-8")
    assert [kind for kind in KINDS if f"\n### {kind}\n" not in text] == []


@pytest.mark.slow
def test_the_example_in_the_docs_prints_what_they_show(tmp_path):
    text = (TESTS.parent / "docs" / "findings.md").read_text(encoding="utf-8")
    (scene := tmp_path / "gold.py").write_text(text.split("```python\n")[1].split("```")[0], encoding="utf-8")
    done = ecstep("check", scene)
    assert done.returncode == 1 and " ".join(done.stdout.split()) in " ".join(text.split())
