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


def test_a_request_to_another_host_is_an_error_even_where_no_policy_forbids_it(debugger):
    by_another_name = debugger.server.replace("127.0.0.1", "localhost")
    debugger.page.evaluate("(url) => fetch(url, { mode: 'no-cors' }).catch(() => {})", by_another_name)
    while not debugger.errors:
        debugger.page.wait_for_event("console")
    assert "ERR_NAME_NOT_RESOLVED" in debugger.errors.pop()
