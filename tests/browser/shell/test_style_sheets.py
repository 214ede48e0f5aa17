"""The sheets of a page are joined from folders, so none may be left out and their order must not matter."""

import pytest

from ecstep.server.views.static_files import FOLDER, SHEETS

# The elements whose styles change when the page gets this sheet in place of its own.
RESTYLED_BY = """(css) => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  const declared = (rule) => [...(rule.style ?? []), ...[...(rule.cssRules ?? [])].flatMap(declared)];
  const properties = [...new Set(declared(sheet))];
  const elements = [...document.body.querySelectorAll("*")].filter((one) => one.checkVisibility());
  const styles = elements.map((one) => getComputedStyle(one));
  const read = () => styles.map((style) => properties.map((name) => style[name]).join());
  const before = read();
  document.querySelector("link[href$='scene.css']").sheet.disabled = true;
  document.adoptedStyleSheets = [sheet];
  const after = read();
  return elements.filter((_, n) => before[n] !== after[n]).map((one) => one.cloneNode().outerHTML);
}"""


def test_every_sheet_is_part_of_one_that_a_page_links_to():
    assert set(FOLDER.rglob("*.css")) == {part for parts in SHEETS.values() for part in parts}


@pytest.mark.parametrize(("size", "keys"), [((1280, 720), ""), ((1280, 720), "p"), ((390, 844), "")])
def test_the_sheets_look_the_same_in_reverse_order(new_debugger, size, keys):
    debugger = new_debugger(size=size)
    debugger.open("commands", "tour-stop=3&show-tool=entity&inspect-entity=Ship")
    debugger.press(*keys)
    backwards = "\n".join(sheet.read_text(encoding="utf-8") for sheet in reversed(SHEETS["scene.css"]))
    assert debugger.page.evaluate(RESTYLED_BY, backwards) == []
