"""The presence lab's page."""

import csv

import pytest
from playwright.sync_api import expect

from support.server import serving

RUN_MS = 120_000
# For each line in a plot's table, whether its colour is on the canvas.
LINES_DRAWN = """(figure) => {
  const canvas = figure.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const colours = new Set();
  for (let n = 0; n < data.length; n += 4) {
    if (data[n + 3] === 255) colours.add(`rgb(${data[n]}, ${data[n + 1]}, ${data[n + 2]})`);
  }
  return [...figure.querySelectorAll(".key")].map((key) => colours.has(getComputedStyle(key).fill));
}"""


@pytest.fixture
def new_tab(new_debugger):
    """On a server of the test's own, since a server has one run."""
    with serving() as address:
        tabs = []

        def new(**options):
            tabs.append(tab := new_debugger(address, **options))
            tab.page.goto(f"{address}/lab")
            return tab

        yield new
        for tab in tabs:
            tab.page.goto("about:blank")  # or it would report that the server has gone


def measure(page, creatures):
    page.get_by_label("Creatures", exact=True).fill(creatures)
    page.keyboard.press("Enter")


def lines_drawn(page):
    return [figure.evaluate(LINES_DRAWN) for figure in page.locator(".sweep").all()]


def test_a_run_fills_every_tab_with_plots_findings_and_a_download(new_tab):
    phone, page = new_tab(size=(390, 844)).page, new_tab().page
    measure(page, "2000")
    all_lines = [[True] * count for count in (5, 2, 4, 5)]
    for tab in (page, phone):
        expect(tab.get_by_role("heading", name="Results for 2,000 creatures")).to_be_visible(timeout=RUN_MS)
        expect(tab.get_by_role("status")).to_contain_text("Finished")
        assert lines_drawn(tab) == all_lines
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator(".headline")).to_contain_text("presence visits 200 rows where a flag visits 2,000")
    expect(page.locator("#crossovers .answer")).to_have_count(6)
    expect(page.locator("#cases .standing")).to_have_count(4)

    page.get_by_role("button", name="Switch between light and dark").click()
    assert lines_drawn(page) == all_lines
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    shown = page.locator(".everything tbody td:nth-child(5)").all_inner_texts()
    assert shown == [f"{int(row['rows_visited']):,}" for row in rows]


def test_one_creature_can_be_plotted(new_tab):
    page = new_tab().page
    measure(page, "1")
    expect(page.get_by_text("Nobody is hungry at")).to_be_visible(timeout=RUN_MS)
    page.reload()
    expect(page.locator(".sweep canvas")).to_have_count(4)


def test_the_keyboard_starts_and_cancels_a_run_that_another_tab_sees(new_tab):
    other, page = new_tab().page, new_tab().page
    page.get_by_label("Creatures", exact=True).fill("900000")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    expect(other.get_by_role("status")).to_contain_text("Measuring 900,000 creatures")
    expect(other.get_by_role("progressbar")).to_be_visible()
    expect(other.get_by_role("button", name="Measure")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Measure")).to_be_focused()
    for tab in (page, other):
        expect(tab.get_by_role("status")).to_have_text("The run was cancelled.")


@pytest.mark.parametrize(
    ("text", "message"), [("10000001", "at most 10,000,000"), ("<b>ten</b>", "“<b>ten</b>”")]
)
def test_a_bad_number_is_explained_at_the_field(new_tab, text, message):
    tab = new_tab()
    with tab.page.expect_console_message():  # the browser logs the refusal
        measure(tab.page, text)
    expect(tab.page.get_by_role("alert")).to_contain_text(message)
    expect(tab.page.get_by_label("Creatures", exact=True)).to_have_attribute("aria-invalid", "true")
    assert "400" in tab.errors.pop()
