"""Animation, themes and a phone's width."""

import pytest


def test_a_phone_needs_no_sideways_scrolling(new_debugger):
    debugger = new_debugger(size=(390, 844), has_touch=True)
    start = debugger.open("sync-points", "at=1.Render.1").step
    debugger.page.get_by_role("button", name="Next event").tap()
    debugger.expect_step(start + 1)
    assert debugger.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


FREEZE = """() => {
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (...args) {
    const animation = animate.apply(this, args);
    animation.pause();
    return animation;
  };
}"""
CORNER_AT = """([selector, share]) => {
  for (const animation of document.getAnimations()) {
    animation.currentTime = share * animation.effect.getTiming().duration;
  }
  const { left, top } = document.querySelector(selector).getBoundingClientRect();
  return [left, top];
}"""


@pytest.fixture
def animated(new_debugger):
    """Animations stand still until a test sets their time."""
    debugger = new_debugger(reduced_motion="no-preference")
    debugger.open("commands")
    debugger.page.evaluate(FREEZE)
    debugger.corner = lambda selector, share: pytest.approx(
        debugger.page.evaluate(CORNER_AT, [selector, share]), abs=25
    )
    return debugger


def test_a_command_flies_from_its_line_into_the_queue_and_drains_to_its_row(animated):
    animated.step_until("queues “add Moving” for Ship")
    assert animated.corner("#flights .command", 0).expected == animated.corner(".line[aria-current] code", 0)
    assert animated.corner("#flights .command", 0.999).expected == animated.corner("[data-command]", 0.999)
    assert animated.page.locator("#flights :is([data-command], [data-entity], [data-key])").count() == 0
    animated.step_until("Ship's first command")
    assert animated.corner("#flights .command", 0.999).expected == animated.corner(
        "[data-entity=Ship]", 0.999
    )


def test_a_row_flies_to_its_new_table_and_the_last_row_fills_the_hole(animated):
    animated.step_until("so Ship moves once")
    ship, probe = (animated.corner(f"[data-entity={name}]", 0.999) for name in ("Ship", "Probe"))
    animated.press("ArrowRight")
    assert animated.corner("[data-entity=Ship]", 0).expected == ship
    assert animated.corner("[data-entity=Ship]", 0.999).expected != ship
    animated.press("ArrowRight")
    assert animated.corner("[data-entity=Probe]", 0).expected == probe
    assert animated.corner("[data-entity=Probe]", 0.999).expected == ship


def test_reduced_motion_animates_nothing(debugger):
    debugger.open("commands")
    debugger.page.evaluate(FREEZE)
    debugger.step_until("Ship moves to")
    assert debugger.page.evaluate("document.getAnimations().length") == 0


def test_the_theme_follows_the_system_until_it_is_switched(new_debugger):
    debugger = new_debugger(color_scheme="dark")

    def is_dark():
        return (
            int(debugger.page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
            < 99
        )

    debugger.open("tables")
    assert is_dark()
    debugger.click("Switch between light and dark")
    debugger.open("commands")
    assert not is_dark()


def test_a_selected_name_is_inverted_in_a_list_of_children_too(debugger):
    debugger.open("hierarchy", "hierarchy=parent&at=2&inspect-entity=U1")
    colours = """(pill) => {
      const [own, page] = [pill, document.body].map((one) => getComputedStyle(one));
      return [own.backgroundColor, page.color];
    }"""
    background, text = debugger.page.locator(".family .pill.selected").evaluate(colours)
    assert background == text
