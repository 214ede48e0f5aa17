"""A panel's declaration is all that the page, a question and an export know of it."""

import os
import re
import shutil
import textwrap

import httpx
import pytest

from ecstep.server.viewer import actions
from ecstep.server.views.panels import PANELS
from ecstep.server.views.panels.panel import SAME, Panel
from ecstep.server.views.panels.tool import TOOLS
from support.folders import ROOT, TESTS
from support.server import data_in, ecstep, open_tab, panels_in, serving, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url():
    with serving(TESTS / "traces" / "colony.trace") as served:
        yield served


def panels_at(url, address):
    with open_tab(url, address) as tab:
        return panels_in(tab.opened)


@pytest.mark.parametrize(
    ("declared", "asked"),
    [({}, ""), ({"in_question": SAME}, "answer"), ({"in_question": lambda _: {"": "hint"}}, "hint")],
)
def test_a_question_gets_only_what_a_panel_declares(url, monkeypatch, declared, asked):
    monkeypatch.setitem(PANELS, "new", Panel("world/columns", lambda _: {"": "answer"}, **declared))
    shown = [panels_at(url, f"/scene/commands?tour-stop={stop}")["new"] for stop in ("2-ask", "2")]
    assert list(map(text_of, shown)) == [asked, "answer"]


def test_a_question_withholds_every_tool_but_the_notes(url):
    for name in TOOLS:
        asked = panels_at(url, f"/scene/commands?tour-stop=2-ask&show-tool={name}")
        assert (text_of(asked["tabs"]), asked["entity-views"], asked["tool"]) == ("Notes", "", ""), name


def test_every_panel_has_its_place(url):
    page = httpx.get(f"{url}/scene/commands", trust_env=False).text
    assert [name for name in PANELS if page.count(f' id="{name}"') != 1] == []


def test_a_tool_says_what_the_recording_lacks_for_it(url, monkeypatch):
    monkeypatch.setitem(TOOLS, "tree", TOOLS["tree"]._replace(needs=("visits", "timings")))
    shown = text_of(panels_at(url, "/scene/commands?show-tool=tree")["tool"])
    assert shown == "This recording holds no timings, which Tree needs."


def test_each_tab_of_a_trace_opens_itself(url):
    with open_tab(url, "/scene/colony") as tab:
        shown = panels_in(tab.opened)
        buttons = re.findall(r'value="([\w-]*)"[^>]*>(\w+)', shown["tabs"])
        for value, label in buttons:
            shown |= panels_in(tab.do("set", name="show-tool", value=value))
            assert re.search(r'aria-selected="true">(\w+)', shown["tabs"])[1] == label
    assert [label for _, label in buttons[:2]] == ["Report", "Notes"]


def test_a_new_action_needs_only_what_the_recipe_says(url):
    recipe = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("### Address keys")[2]
    module = dict(vars(actions))
    exec(re.search(r"```python\n(.*?)```", recipe, re.DOTALL)[1], module)
    actions._decoder.cache_clear()
    with open_tab(url, "/scene/commands?at=0.setup.0") as tab:
        assert tab.do("skip", steps=10)["address"].endswith("at=0.setup.10")


def test_a_new_panel_needs_only_what_the_recipe_says(tmp_path):
    recipe = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("## Panels\n")[2]
    declaration = textwrap.dedent(re.search(r"```python\n(.*?)```", recipe, re.DOTALL)[1])
    template, place = re.findall(r"`([^`\n]*\{\{[^`\n]*)`", recipe)[:2]
    package = shutil.copytree(ROOT / "engine", tmp_path / "ecstep")
    for folder in ("server", "templates", "static"):
        shutil.copytree(ROOT / folder, package / folder)
    with (package / "server/views/panels/tables.py").open("a") as file:
        file.write(declaration)
    (package / "templates/tables/census.html").write_text(template)
    (package / "static/tables/census.css").write_text("#census { order: 7; }")
    page = package / "templates/shell/scene.html"
    page.write_bytes(page.read_bytes().replace(b"</main>", f"{place}</main>".encode()))

    options = "--frames", "1", "--set", "commands=staged", "--set", "hierarchy=childof"
    output, environment = tmp_path / "out.html", {**os.environ, "PYTHONPATH": str(tmp_path)}
    ecstep("export", "commands", "-o", output, *options, cwd=tmp_path, env=environment).check_returncode()
    html = output.read_text(encoding="utf-8")
    assert re.search(r'<div id="census">\d+ entities</div>', html) and "#census { order: 7; }" in html
    assert {"1 entities", "2 entities"} <= set(data_in(html)["views"]["lines"])
