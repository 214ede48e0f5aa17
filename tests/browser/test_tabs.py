"""A test must find a used tab as it would find a new one."""

STATE = """() => [
  localStorage.getItem("left"), sessionStorage.getItem("left"), document.cookie, window.left, history.length,
  innerWidth, matchMedia("(prefers-color-scheme: dark)").matches, document.fullscreenElement,
]"""
LEAVE_TRACES = """() => {
  localStorage.left = sessionStorage.left = "1";
  document.cookie = "left=1";
  history.pushState(null, "", "#further");
  return document.documentElement.requestFullscreen();
}"""


def test_a_tab_is_handed_on_empty_or_not_at_all(tabs, server):
    def lent():
        return tabs.lent((800, 600), "reduce", locale="en-GB")  # no other test has such a tab

    with lent() as first:
        first.goto(server)
        new = first.evaluate(STATE)
        first.add_init_script("window.left = 1")
        first.set_viewport_size({"width": 500, "height": 500})
        first.emulate_media(color_scheme="dark")
        first.reload()
        first.evaluate(LEAVE_TRACES)
        assert all(one != other for one, other in zip(first.evaluate(STATE), new, strict=True))
    with lent() as second:
        second.goto(server)
        assert (second, second.evaluate(STATE)) == (first, new)
        second.clock.install()
    assert second.is_closed()
