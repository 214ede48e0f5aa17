"""The presence and dispatch lessons, as a viewer sees them."""

import pytest

EVERYONE = [f"C{n}" for n in range(1, 25)]
HUNGRY = ["C1", "C4", "C8", "C11", "C15", "C18"]
IS_AT_TIRE = "(screen) => screen.caption.includes('Tire')"
UNDER_CURSOR = "() => [...document.querySelectorAll('#stage .cursor .entity')].map((one) => one.innerText)"


def names(debugger, selector):
    return debugger.page.locator(f"#stage {selector} .entity").all_inner_texts()


def hatched(debugger):
    """As they are painted, whatever their classes say."""
    return debugger.page.locator("#stage .row.live").evaluate_all(
        """(rows) => rows.filter((row) => getComputedStyle(row).backgroundImage.includes("repeating"))
            .map((row) => row.querySelector(".entity").innerText)"""
    )


def tally(debugger, system, stage="#stage"):
    return [
        int(text) for text in debugger.page.locator(f"{stage} [data-tally={system}] td").all_inner_texts()
    ]


@pytest.mark.parametrize(
    ("hunger", "visited", "lines"),
    [("objects", EVERYONE, 12), ("flags", EVERYONE, 4), ("ids", HUNGRY, 4), ("table", HUNGRY, 1)],
)
def test_the_cursor_passes_every_creature_or_only_the_hungry(debugger, hunger, visited, lines):
    debugger.open("presence", f"hunger={hunger}&at=1.Drive.0")
    _, *screens, _ = debugger.press_each(["ArrowRight"] * 200, IS_AT_TIRE, UNDER_CURSOR)
    assert list(dict.fromkeys(name for screen in screens for name in screen.reading)) == visited
    assert tally(debugger, "Drive")[:3] == [len(visited), 6, len(visited) - 6]
    debugger.press("ArrowLeft")
    assert debugger.page.locator("#stage .line-box.touched").count() == lines
    assert hatched(debugger) == [name for name in visited if name not in HUNGRY]


@pytest.mark.parametrize(
    ("system", "defer", "wasted"), [("Live", False, 9), ("Beg", False, 6), ("Beg", True, 12)]
)
def test_each_wasted_visit_of_a_loop_with_branches_is_hatched(debugger, system, defer, wasted):
    debugger.open("dispatch", f"dispatch=branches&defer={str(defer).lower()}&at=1.{system}.999")
    assert len(hatched(debugger)) == tally(debugger, system)[2] == wasted


def test_the_share_is_a_number_field(debugger):
    debugger.open("presence", "hunger=table&at=1.Tire.0")
    debugger.page.get_by_label("percent").fill("50")
    debugger.press("Enter")
    assert tally(debugger, "Drive")[0] == len(debugger.screen().tables["Creature, Hungry"]) == 12


def test_false_sharing_is_shown_for_objects_alone(debugger):
    debugger.open("presence", "at=1.Census.9")
    assert "fight over 12 lines" in debugger.page.locator(".sharing").inner_text()
    assert debugger.page.locator(".line-box.shared").count() == 12
    debugger.click("flags")
    assert "share no written line" in debugger.page.locator(".sharing").inner_text()


def test_two_representations_compare_with_equal_energies(debugger):
    debugger.open("presence", "at=1.Tire.0&compare=hunger%3Dtable&show-tool=compare")
    assert [tally(debugger, "Drive", stage)[0] for stage in ("#stage", "#other-stage")] == [24, 6]
    assert "All final values are equal" in debugger.page.locator("#tool").inner_text()


def test_the_append_bug_happens_and_deferring_cures_it(debugger):
    debugger.open("dispatch", "at=1.Beg.999")
    assert len(names(debugger, "[data-sparse=Hungry] .appended")) == 12
    debugger.page.get_by_text("defer", exact=True).first.click()
    debugger.settled()
    debugger.press("f")
    assert len(names(debugger, "[data-sparse=Hungry]")) == 12
