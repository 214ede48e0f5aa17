"""The lessons on observers and threads, stepped forwards and back."""

import pytest

from support.browser import saying


@pytest.fixture
def there_and_back(debugger):
    """Returns the screens of frame 1, after checking that each is the same on the way back."""

    def walk(lesson, query=""):
        debugger.open(lesson, query)
        screens = debugger.walk(1)[1]
        assert debugger.press_each(["ArrowLeft"] * len(screens))[1:] == screens[::-1]
        return screens

    return walk


def test_observers(there_and_back):
    screens = there_and_back("observers")
    order = ["Sync point", "Refuel runs", "Probe does not move", "Fuel.on_set runs", "Gauge runs"]
    found = [screen for text in order for screen in saying(screens, text)]
    assert [screen.step for screen in found] == sorted({screen.step for screen in found})
    _, refuel, _, hook, gauge = found
    assert refuel.line == '@world.observer("Moving", [OnAdd])'
    assert [screen.values["Ship"] for screen in (hook, gauge, screens[-1])] == [
        ["0", "80"],
        ["0", "50"],
        ["50", "50"],
    ]


@pytest.mark.parametrize(
    ("query", "ship"), [("", ["11", "1"]), ("mend=true", ["11", "11"]), ("trap=read", ["7", "0"])]
)
def test_observer_traps(there_and_back, query, ship):
    assert there_and_back("observer-traps", query)[-1].values["Ship"] == ship


def test_the_end_of_the_endless_loop(debugger):
    end = debugger.open("observer-traps", "tour-stop=7")
    assert "ToWidth → ToRadius → ToWidth" in end.caption
    assert "ToRadius queues" in debugger.press("ArrowLeft").caption
    assert debugger.press("ArrowRight") == end


def test_threads(there_and_back):
    screens = there_and_back("threads")
    assert [screen.caption[:8] for screen in saying(screens, "runs March")] == [
        f"Worker {n}" for n in range(3)
    ]
    (sync,) = saying(screens, "Sync point")
    assert (len(sync.commands), sync.values) == (4, {f"U{n}": [str(n + 1)] for n in range(1, 5)})
    assert list(screens[-1].values.values()) == [["50"]] * 4


def test_the_dispatch_lesson_leads_to_threads(debugger):
    debugger.open("dispatch")
    debugger.page.locator("#notes summary").click()
    debugger.page.get_by_role("link", name="threads lesson").click()
    debugger.page.wait_for_url("**/scene/threads*")
    assert debugger.settled().tables == {"Position": ["U1", "U2", "U3", "U4"]}
