"""Nothing that a student has written is lost, and the page says nothing false about it."""

import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.exercises import SOLUTIONS, source_of
from support.site import COURSE, TRACE, URL_PATH

FIRST, SECOND = (f"def scene(world):\n    world.entity('{name}').add(world.tag('T'))\n" for name in "AB")
FLEET = COURSE["1 fleet #1.py"].replace("x=shipyard.FAR", "x=shipyard.FAR // 2**38")


def button(tab, name):
    return tab.page.get_by_role("button", name=name, exact=True)


def saved_by(tab, name):
    with tab.page.expect_download() as download:
        button(tab, name).click()
    return Path(download.value.path()).read_bytes()


def answer_requests_to_persist(tab, is_granted):
    tab.page.add_init_script(
        f"(navigator.storage ?? {{}}).persist = async () => (self.asked = true) && {is_granted}"
    )


def test_what_reset_or_a_link_replaces_comes_back_after_a_reload(host, tab):
    host.has_engine.clear()
    page, earlier = tab.page, tab.page.get_by_label("Earlier versions")
    tab.open("my-scene")
    starter = tab.downloaded()[1]
    tab.write(FIRST)
    button(tab, "Reset").click()
    page.reload()
    expect(button(tab, "Undo reset")).to_be_enabled()
    assert tab.downloaded()[1] == starter
    button(tab, "Undo reset").click()
    assert tab.downloaded()[1] == FIRST

    button(tab, "Reset").click()
    tab.write(SECOND)
    page.reload()
    for text in (FIRST, SECOND):
        earlier.select_option(index=1)
        assert tab.downloaded()[1] == text

    tab.drop("other.py", starter.replace("Ship", "Boat").encode())
    expect(tab.editor).to_contain_text("Boat")
    button(tab, "Run this code").click()
    page.once("dialog", lambda question: question.accept())
    button(tab, "Keep as mine").click()
    expect(earlier.locator("option")).to_have_count(3)
    earlier.select_option(index=1)
    assert tab.downloaded()[1] == SECOND


def test_reset_loses_nothing_when_the_storage_is_nearly_full(host, tab):
    host.has_engine.clear()
    tab.open("my-scene")
    tab.write(long := FIRST + "#" * 3000)
    tab.page.evaluate("""() => {
      localStorage.spare = " ".repeat(500);
      for (let size = 2 ** 22; size >= 1; size /= 2) try { localStorage[size] = " ".repeat(size) } catch {}
      delete localStorage.spare;
    }""")
    button(tab, "Reset").click()
    tab.page.reload()
    button(tab, "Undo reset").click()
    assert tab.downloaded()[1] == long


PLANT = """async ([prefix, texts, name, bytes]) => {
  for (const [key, text] of Object.entries(texts)) localStorage.setItem(`${prefix}:${key}`, text);
  const opening = indexedDB.open(prefix);
  opening.onupgradeneeded = () =>
    opening.result.createObjectStore("files").put({ name, content: new Uint8Array(bytes).buffer }, "dropped");
  await new Promise((resolve) => { opening.onsuccess = resolve; });
  opening.result.close();
}"""
LINK_CODE = "eJxLSU1TKE5OzUvVKM8vyknRtOJSAAIwWy81rySzpFJD3VFdUy8xJQWiQq8kMV1DPURdU5MLAFWwEqUz"  # of FIRST


def test_work_that_the_first_release_stored_still_opens(host, tab):
    """The keys are spelt out, as that release wrote them."""
    texts = {
        "scene:my-scene": FIRST,
        "version:my-scene": "0123456789ab",
        f"link:commands:{len(LINK_CODE)}:{LINK_CODE[-24:]}": SECOND,
    }
    tab.page.goto(host.url)
    tab.page.evaluate(PLANT, [f"ecstep:{URL_PATH}", texts, "game.trace", list(TRACE.read_bytes())])
    assert tab.open("my-scene").tables == {"T": ["A"]}
    assert tab.downloaded()[1] == FIRST
    outdated = tab.editor.get_by_text("The site has a newer version")
    expect(outdated).to_be_visible()
    tab.click("Reset")
    assert tab.click("Undo reset").tables == {"T": ["A"]}
    expect(outdated).to_be_visible()
    assert tab.go("my-file").tables
    expect(tab.page.locator("h1")).to_have_text("game.trace")
    tab.open("commands", f"scene-code={LINK_CODE}")
    assert tab.downloaded()[1] == SECOND


def test_links_with_code_that_the_first_release_shared_still_open(host, tab):
    stored = Path(__file__).parents[2] / "promises" / "site-links.json"
    for shared in json.loads(stored.read_text(encoding="utf-8")):
        tab.page.goto(host.url + shared["link"])
        assert tab.click("Run this code").values == shared["values"]
        assert tab.downloaded()[1] == shared["text"]


@pytest.mark.parametrize("is_granted", ["true", "false"])
def test_a_copy_is_asked_for_unless_the_browser_promises_to_keep_the_work(host, tab, is_granted):
    host.has_engine.clear()
    answer_requests_to_persist(tab, is_granted)
    page, offer = tab.page, tab.page.get_by_text("may erase your work")
    tab.open("my-scene")
    assert not page.evaluate("window.asked") and offer.is_hidden()
    tab.write(FIRST)
    assert page.evaluate("window.asked")
    expect(offer).to_be_visible(visible=is_granted == "false")
    if is_granted == "true":
        return
    assert saved_by(tab, "Save a copy").decode() == FIRST
    tab.page.reload()
    expect(tab.editor).to_contain_text("'A'")
    expect(offer).to_be_hidden()
    tab.write(SECOND)
    expect(offer).to_be_visible()
    page.goto(host.url)
    expect(offer).to_be_in_viewport()
    assert saved_by(tab, "my_scene.py").decode() == SECOND
    expect(offer).to_be_hidden()


def test_solved_is_shown_only_for_the_text_that_solved_it(tab):
    solution = source_of("one-coin", SOLUTIONS["one-coin"][0])
    box, verdict = tab.page.locator("#exercise"), tab.page.locator("[data-verdict]")
    tab.open("exercise-one-coin")
    tab.engine_ready()
    tab.run(solution)
    assert verdict.is_visible() and "Solved." in box.inner_text()
    tab.write(f"{solution}\nimport time\ntime.sleep(0.5)\n")
    expect(box).to_have_attribute("data-cover", re.compile("has changed"))
    assert "Solved." not in box.inner_text()
    seen = tab.page.evaluate("""async () => {
      const [seen, box] = [new Set(), document.getElementById("exercise")];
      document.querySelector("[data-part=run]").click();
      while (document.getElementById("debugger").hasAttribute("aria-busy")) {
        seen.add(`${box.dataset.cover}${box.innerText.trim()}`);
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
      return [...seen];
    }""")
    assert seen[0] == "Checking…" and len(seen) <= 2
    assert verdict.is_visible() and "Solved." in box.inner_text()

    start = tab.page.context.new_page()
    start.goto(tab.server)
    expect(start.locator("a:has([data-solved]) code")).to_have_text(["one-coin"])
    tab.page.get_by_role("link", name="Next exercise").click()
    expect(tab.page).to_have_url(re.compile("exercise-lost-cure"))
    tab.go("exercise-one-coin")
    tab.click("Reset")
    start.reload()
    expect(start.locator("[data-solved]")).to_have_count(0)


def test_a_file_that_comes_back_under_another_name_opens_as_its_scene(host, tab):
    host.has_engine.clear()
    copies = ["1 fleet #1 (1).py", "1 fleet #1(2).py", "1 fleet #1-2.py", "1 Fleet #1 - Copy (2).PY"]
    scenes = dict.fromkeys(copies, "1%20fleet%20%231")
    scenes |= {"commands copy 2.py": "commands", "commands_old.py": "my-scene", "1 fleet #12.py": "my-scene"}
    for name, scene in scenes.items():
        tab.page.goto(host.url)
        tab.drop(name, FLEET.encode())
        expect(tab.page).to_have_url(re.compile("scene-code="))
        assert tab.page.url.startswith(f"{host.url}scene/{scene}/#"), name


def test_a_file_of_any_name_finds_the_helpers_on_the_site_and_among_the_course_files(host, tab, tmp_path):
    tab.page.goto(host.url)
    tab.drop("ada's homework.py", FLEET.encode())
    assert tab.click("Run this code").values == {"Argo": ["4"], "Nina": ["4"]}

    with zipfile.ZipFile(io.BytesIO(saved_by(tab, "Course files"))) as archive:
        archive.extractall(tmp_path)
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())
    (file := tmp_path / "course" / "homework.py").write_text(tab.downloaded()[1], encoding="utf-8")
    checked = subprocess.run([sys.executable, "-m", "ecstep.server", "check", file], capture_output=True)
    assert checked.returncode == 0, checked
