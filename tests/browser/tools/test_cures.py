"""The tutorial's third bug, and the other ways to give a scene another order."""

from support.potions import POTIONS, find_and_open_the_cure
from support.server import serving


def test_the_potion_that_heals_too_much_is_cured(new_debugger):
    with serving(POTIONS) as server:
        debugger = new_debugger(server)
        debugger.open("potions")
        find_and_open_the_cure(debugger)


def order_in(page, within):
    return page.locator(f"{within} [data-movable]").evaluate_all(
        "rows => rows.map(row => row.dataset.movable)"
    )


def test_a_system_is_moved_by_pointer_and_by_keyboard_in_both_lists(new_debugger):
    with serving(POTIONS) as server:
        debugger = new_debugger(server, size=(1600, 900))
        page = debugger.page
        for within in ("#tool-order", "[data-schedule]"):
            debugger.open("potions", "show-tool=order&show-schedule=true&at=1")
            cap, drink = (page.locator(f'{within} [data-movable="{name}"]') for name in ("Cap", "Drink"))
            cap.locator(".grip, .go").drag_to(drink)
            debugger.settled()
            assert order_in(page, within) == ["Poison", "Drink", "Cap"]
            cap.locator(".grip, .go").focus()
            debugger.press("Shift+ArrowUp")
            debugger.press("Shift+ArrowUp")
            assert order_in(page, within) == ["Cap", "Poison", "Drink"]
            debugger.click("Undo run Cap before Poison")
            assert order_in(page, within) == ["Poison", "Cap", "Drink"]
