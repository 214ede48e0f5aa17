"""iterated-table-changed covers every step that says a write is lost, and says whose row got the write."""

from textwrap import indent

import pytest

from support.findings import labels, played

SCENE = """
from ecstep import OnAdd
Seat = world.component("Seat", waves=int)
Waving = world.tag("Waving")
one, two, three = (world.entity(name).add(Seat) for name in ("One", "Two", "Three"))
seats = world.query("Seat, !Waving")

def view():
    return next(iter(seats))[Seat]

def grow():
    for _ in range(40):
        world.entity().add(Seat)
"""
CHANGED = ["warning iterated-table-changed"]
PLACES = {
    "set-up": "{}",
    "system": "@world.system('', immediate=True)\ndef Act(it):\n{}",
}
OLD_ARRAYS, PAST_THE_END = "in arrays that the table has since replaced", "past the end of the table"


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("change", "write", "goes_to"),
    [
        ("grow()", "kept.waves[1] += 1", f"Two's old row, {OLD_ARRAYS}"),
        ("grow()", "kept.waves += 1", f"the old rows of One, Two and Three, {OLD_ARRAYS}"),
        ("three.add(Waving)", "kept.waves[2] = 1", f"Three's old row, {PAST_THE_END}"),
        ("one.delete()", "kept.waves[2] = 1", f"Three's old row, {PAST_THE_END}"),
        ("two.delete(); three.delete()", "kept.waves += 1", "the old rows of Two and Three"),
    ],
)
@pytest.mark.parametrize("is_cured", [False, True])
def test_a_view_that_is_kept_from_a_query(place, change, write, goes_to, is_cured, tmp_path):
    body = "\n".join(["kept = view()", *([write, change] if is_cured else [change, write])])
    _, findings = played(
        tmp_path, SCENE + PLACES[place].format(indent(body, "" if place == "set-up" else "    "))
    )
    assert labels(findings) == ([] if is_cured else CHANGED)
    share = "Part of the" if change == "two.delete(); three.delete()" else "The"
    assert is_cured or f"{share} write is lost: it goes to {goes_to}" in findings[0].what


@pytest.mark.parametrize(
    "start", ["@world.system('')", "@world.system('[in] Seat')", "@world.observer('Waving', [OnAdd])"]
)
def test_a_view_that_is_kept_from_the_set_up(start, tmp_path):
    source = (
        f"kept = view()\ngrow()\n{start}\ndef Act(it):\n    kept.waves[0] += 1\nworld.entity().add(Waving)"
    )
    scene, findings = played(tmp_path, SCENE + source)
    assert (scene.one.get(scene.Seat).waves, labels(findings)) == (0, CHANGED)
    assert findings[0].what.startswith("Act (scene.py:") and "One's old row" in findings[0].what


def test_a_comment_silences_it(tmp_path):
    source = "kept = view()\ngrow()\nkept.waves[0] = 1  # ecstep: ignore[iterated-table-changed]"
    assert played(tmp_path, SCENE + source)[1] == []


LOOP = """
    seat = rows[Seat]
    for row, player in enumerate(rows):
        if player == one:
            player.add(Waving)
            seat.waves[row] += 1
"""


@pytest.mark.parametrize(
    "source",
    [
        f"@world.system('Seat, !Waving', immediate=True)\ndef Greet(rows):{LOOP}",
        f"@world.system('', immediate=True)\ndef Greet(it):\n  for rows in seats:{LOOP}",
        f"for rows in seats:{LOOP}",
    ],
)
def test_a_write_that_lands_on_another_entity_names_both(source, tmp_path):
    scene, findings = played(tmp_path, SCENE + source)
    assert (scene.three.get(scene.Seat).waves, labels(findings)) == (1, CHANGED)
    assert "goes to Three's row, which was One's before." in findings[0].what


def test_a_write_that_is_first_lost_in_a_later_frame_is_named(tmp_path):
    source = """
leavers = [two, one]
@world.system("Seat, !Waving", immediate=True)
def Greet(it):
    leavers.pop().add(Waving)
    if not leavers:
        it[Seat].waves[1] = 1
"""
    _, (finding,) = played(tmp_path, SCENE + source, frames=2)
    assert "In frame 2, the write to Seat.waves at scene.py:20 goes to Two's old row" in finding.what
