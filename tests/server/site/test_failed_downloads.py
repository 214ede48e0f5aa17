"""A site that cannot load says why, and can be tried again."""

import pytest
from playwright.sync_api import expect

from support.old_browser import NOTICE, as_if_old

IS_APP_CACHED = (
    "() => caches.match(new URL('app.bin', document.querySelector('[rel=icon]').href)).then(Boolean)"
)


@pytest.fixture(autouse=True)
def expected_errors(tab):
    yield
    tab.errors[:] = [error for error in tab.errors if "Failed to load resource" not in error]


def test_each_failed_download_is_told_and_the_next_try_works(host, tab):
    page, box = tab.page, tab.page.locator("#engine-progress")
    # Requests that pass through a service worker could not be made to fail.
    page.add_init_script("delete Navigator.prototype.serviceWorker")
    for file, answer, words in (
        ("site/workbench.js", None, "Part of this page could not be downloaded"),
        ("runtime-*", None, "the connection failed"),
        ("app.bin", {"status": 404}, "app.bin gave the status 404"),
        ("app.bin", {"body": "<h1>Log in to use the Wi-Fi</h1>"}, "incomplete or damaged"),
        ("site/worker.js", {"status": 503}, "worker.js gave the status 503"),
        ("sandbox.html", {"status": 404, "body": "Not found"}, "sandbox.html did not arrive"),
    ):
        page.goto("about:blank")
        page.unroute_all()
        page.route(f"**/{file}", lambda route, _, one=answer: route.fulfill(**one) if one else route.abort())
        page.goto(f"{host.url}scene/commands/")
        expect(box.get_by_role("alert")).to_contain_text(words)
        if "workbench" not in file:  # the first steps need no engine, and the message stays
            assert tab.press("ArrowRight", "ArrowRight", "ArrowRight").values["Ship"] == ["1", "0"]
        assert box.get_by_role("alert").is_visible() and page.get_by_role("progressbar").is_hidden()
        assert page.locator("html").get_attribute("data-engine") == "failed"
        if "damaged" in words:
            assert not page.evaluate(IS_APP_CACHED)
    page.unroute_all()
    with page.expect_navigation():
        page.get_by_role("button", name="Try again").click()
    assert tab.engine_ready().values["Ship"] == ["1", "0"]
    expect(box).to_be_hidden()


def test_a_download_that_stalls_says_so(host, tab):
    host.has_engine.clear()
    tab.page.clock.install()
    with tab.page.expect_request_finished(lambda request: request.url.endswith("app.bin")):
        tab.open("commands")
    expect(tab.page.locator("#engine-progress")).not_to_contain_text("0.0 of")
    for _ in range(100):  # the other file's last bytes start the wait again
        tab.page.clock.fast_forward(21_000)
        if tab.page.get_by_text("download has stalled").is_visible():
            break
    assert tab.page.get_by_role("button", name="Try again").is_visible()


def test_an_old_browser_is_told_so(host, tab):
    host.has_engine.clear()
    tab.page.goto(host.url)
    expect(tab.page.get_by_text(NOTICE)).to_be_hidden()
    as_if_old(tab.page, "light-dark(")
    for url in (host.url, f"{host.url}scene/commands/"):
        tab.page.goto(url)
        expect(tab.page.get_by_text(NOTICE)).to_be_in_viewport(ratio=1)
