"""A built site, under a sub-path of a plain host. Its engine takes seconds to start, so tests are long."""

import re
from urllib.parse import quote

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ecstep import World, record
from ecstep.adapters.flecs.trace.program.kept import kept_beside
from ecstep.server.teaching.curriculum import lesson_file
from support import bevy
from support.exercises import SOLUTIONS, source_of
from support.flecs import harbour, write_world
from support.games import Game
from support.potions import POTIONS, find_and_open_the_cure
from support.site import TIME_LIMIT, TRACE
from support.traces import read_trace, write_flock

COMMANDS = lesson_file("commands").read_text(encoding="utf-8")
FASTER = COMMANDS.replace("it[Position].x += 1", "it[Position].x += 70")
AFTER_MOVE = "at=1.Move.2"
LOOPING = """\
def scene(world):
    Position = world.component("Position", x=float)
    world.entity("Ship").add(Position)

    @world.system("Position")
    def Move(it):
        {}
"""


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def test_a_student_edits_a_lesson_solves_an_exercise_and_shares_it(host, tab):
    host.has_engine.clear()
    page = tab.page
    page.goto(host.url)
    expect(page.get_by_role("heading", name="Week three")).to_be_visible()
    expect(page.get_by_text("presence lab")).to_have_count(0)
    page.get_by_role("link", name="Staged or immediate").first.click()
    page.wait_for_url("**/scene/commands/**")

    # Before the engine has come, the lesson steps, and what needs the engine waits for it.
    assert tab.settled().tables == {"Position": ["Ship", "Probe"]}
    assert tab.press("ArrowRight", "ArrowRight", "ArrowRight").values["Ship"] == ["1", "0"]
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#share, #export")).to_have_count(0)
    page.keyboard.press("h")
    expect(tab.status).to_contain_text("needs the engine")
    host.has_engine.set()
    before = tab.engine_ready()
    expect(page).to_have_url(re.compile(rf"scene/commands/#.*hierarchy=parent&{AFTER_MOVE}$"))

    after = tab.run(FASTER)
    assert (after.step, after.values["Ship"]) == (before.step, ["70", "0"])
    assert tab.downloaded() == ("commands.py", FASTER)
    link = tab.shared_link()
    assert link.startswith(f"{host.url}scene/commands/#")

    tab.press("c")
    expect(tab.editor.locator(".cm-lint-marker-warning")).to_have_count(1)
    tab.press("c")
    tab.click("Reset")
    assert tab.screen().values["Ship"] == ["1", "0"]
    assert tab.click("Undo reset").values["Ship"] == ["70", "0"]

    broken = FASTER.replace("+= 70", "+= = 70")
    assert tab.run(broken).values["Ship"] == ["70", "0"]
    expect(tab.editor).to_contain_text(f"Line {line_of(broken, '+= = 70')} SyntaxError")
    expect(tab.editor.locator(".cm-lint-marker-error")).to_have_count(1)

    page.get_by_role("link", name="Exercise: ").click()
    expect(page.locator("[data-verdict]")).to_have_attribute("data-verdict", "unsolved")
    expect(tab.editor).to_contain_text("def check")
    expect(tab.editor).not_to_contain_text("hints=")
    tab.run(source_of("one-coin", SOLUTIONS["one-coin"][0]))
    expect(page.locator("[data-verdict]")).to_have_attribute("data-verdict", "solved")
    page.evaluate(Axe().axe_script)
    violations = page.evaluate("async () => (await axe.run({ iframes: false })).violations")
    assert [
        (one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")
    ] == []

    # With the host gone, a reload keeps the work, even the text that cannot be loaded.
    expect(page.locator("html")).to_have_attribute("data-offline", "ready")
    assert 5e6 < sum(host.sizes) < 15e6
    host.is_down = True
    page.reload()
    tab.engine_ready()
    expect(page.locator("[data-verdict]")).to_have_attribute("data-verdict", "solved")
    assert tab.go("commands", AFTER_MOVE).values["Ship"] == ["1", "0"]
    expect(tab.editor).to_contain_text("SyntaxError")
    assert tab.downloaded()[1] == broken
    assert tab.go("tables").tables
    page.goto(f"{host.url}scene/basics")
    expect(page).to_have_url(re.compile("scene/basics/"))
    assert tab.engine_ready().tables
    host.is_down = False
    tab.errors[:] = [error for error in tab.errors if "Failed to load resource" not in error]

    # The link's code is shown first, and takes nobody's work away.
    page.goto(link)
    expect(tab.editor).to_contain_text("has not run")
    expect(page.locator("html")).to_have_attribute("data-engine", "ready")
    page.keyboard.press("Control+Enter")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#stage")).to_be_hidden()
    assert tab.downloaded()[1] == FASTER
    shared = tab.click("Run this code")
    assert (shared.step, shared.values["Ship"]) == (before.step, ["70", "0"])
    tab.write(f"{FASTER}# mine\n")
    page.get_by_role("link", name="your own version").click()
    expect(tab.editor).to_contain_text("+= = 70")
    page.goto(link)
    expect(tab.editor).to_contain_text("has not run")
    assert tab.downloaded()[1] == f"{FASTER}# mine\n"
    assert not any("scene-code" in request for request in host.requests)


VIEWS = [
    ("commands", "at=1.MarkMoving~sync.3&inspect-entity=Ship&why-system=MarkMoving&show-tool=why"),
    ("commands", "at=2.Move.1&inspect-entity=Ship&inspect-field=Position.x&show-tool=history"),
    ("commands", "at=1.MarkMoving.3&compare=commands%3Dimmediate&show-tool=compare"),
    ("stale-rows", "commands=immediate&at=2&show-tool=findings"),
    ("commands", "at=2&show-tool=what-if&edits=" + quote('[[1,"delete","Probe"]]')),
    ("commands", "show-tool=breaks&break-on=" + quote('[["value","Position.x > 6"]]')),
    ("observers", "tour-stop=3"),
    ("presence", "at=2"),
    ("threads", "at=2&show-tool=tree"),
    ("transforms", "at=3&inspect-entity=Hand&show-tool=entity"),
    ("game", "at=12"),
]
READ_PANELS = """() => Object.fromEntries(
  ["switches", "timeline", "code", "tool", "notes", "world", "stage", "other", "queue",
   "log", "caption", "figures", "tour"]
    .map((id) => [id, [...document.querySelectorAll(`#${id} *`)].map((one) => [
      one.localName,
      ...one.getAttributeNames().filter((name) => !["href", "style"].includes(name)).sort(),
      one.children.length ? "" : one.textContent,
    ].join(" ").trim())]))"""


def test_it_shows_what_the_server_shows_and_opens_files(host, tab, debugger, tmp_path):
    page = tab.page
    tab.open("basics")
    tab.engine_ready()
    for scene, view in VIEWS:
        tab.go(scene, view)
        debugger.open(scene, view)
        key = "b" if "break-on" in view else "PageDown"
        assert tab.press(key).step == debugger.press(key).step
        theirs, ours = (one.page.evaluate(READ_PANELS) for one in (debugger, tab))
        if scene == "presence":  # it links to the lab
            del theirs["notes"], ours["notes"]
        assert ours == theirs, (scene, view)

    tab.go("fragmentation", "units=100&parents=10")
    expect(page.locator("#costs canvas").first).to_be_visible()
    expect(page.locator("#costs .measuring")).to_have_count(0)

    assert tab.go(quote("1 fleet #1"), "at=2").values["Nina"] == tab.screen().values["Argo"] != []
    assert page.url.startswith(f"{host.url}scene/1%20fleet%20%231/#")
    assert not any("/course/" in request for request in host.requests)
    tab.press("n")
    expect(page.locator("#tool-report")).to_contain_text("Dock")
    expect(tab.editor).to_be_hidden()

    recording = record(world := World())
    world.entity("Recorded").add(world.tag("Kept"))
    world.progress()
    recording.save(tmp_path / "run.ecstep")
    asked = len(host.requests)
    tab.drop("run.ecstep", (tmp_path / "run.ecstep").read_bytes())
    expect(page.locator('[data-entity="Recorded"]')).to_be_visible()
    tab.drop("port.json", write_world(tmp_path, harbour()).read_bytes())
    expect(page.locator("h1")).to_have_text("port.json")
    tab.drop("camera.trace", (TRACE.parent / "bevy" / "camera.trace").read_bytes())
    expect(page.locator("h1")).to_have_text("camera.trace")
    tab.drop("game.trace", TRACE.read_bytes())
    expect(page.locator("h1")).to_have_text("game.trace")
    assert tab.settled().tables
    tab.drop("notes.ecstep", b"no recording")
    expect(tab.status).to_contain_text("notes.ecstep")
    tab.settled()
    assert tab.press("f").tables  # a file that is refused does not take the place of the last one
    expect(page.locator("h1")).to_have_text("game.trace")
    tab.drop("wide.py", "def scene(world): pass".encode("utf-16"))
    expect(tab.status).to_contain_text("Save it as UTF-8")
    assert [request for request in host.requests[asked:] if "/assets-" not in request] == []


def an_endless_loop_is_stopped_at_its_line_and_the_text_is_kept(tab):
    problems = tab.editor.get_by_role("status")

    tab.run(LOOPING.format("while True: pass"))
    expect(problems).to_contain_text(f"Line 7 The scene ran for {TIME_LIMIT} s")

    # Python looks at no signal inside this call, so the page has to end the whole engine.
    stuck = "import itertools\n" + LOOPING.format("sum(itertools.repeat(0))")
    tab.run(stuck)
    expect(problems).to_contain_text(f"Line 8 The scene did not answer for {TIME_LIMIT} s")
    assert tab.downloaded()[1] == stuck

    tab.run(LOOPING.format("it[Position].x += 3"))
    assert tab.press("f").values["Ship"] == ["3"]
    expect(problems).to_be_empty()


def test_a_fix_that_is_run_during_an_endless_loop_does_not_wait_for_the_time_limit(tab):
    def with_no_limit(route):
        text, count = re.subn(r"(timeLimit\W+)[0-9.]+", r"\g<1>600", route.fetch().text())
        assert count == 1
        route.fulfill(body=text, content_type="text/javascript")

    tab.page.route("**/settings.js", with_no_limit)
    tab.open("my-scene")
    tab.engine_ready()
    tab.write(LOOPING.format("while True: pass"))
    tab.page.keyboard.press("Control+Enter")
    expect(tab.page.locator("#debugger")).to_have_attribute("aria-busy", "true")
    tab.write(LOOPING.format("it[Position].x += 3"))
    tab.page.keyboard.press("Control+Enter")
    tab.page.keyboard.press("Escape")
    expect(tab.page.locator("#debugger")).not_to_have_attribute("aria-busy", "true")
    assert tab.press("f").values["Ship"] == ["3"]


def test_a_text_that_has_brought_the_tab_down_waits_for_run_and_loops_are_stopped(host, tab):
    host.has_engine.clear()
    tab.open("my-scene")
    tab.write(LOOPING.format("it[Position].x += 3"))
    tab.page.goto(f"{host.url}licences.txt")
    tab.page.evaluate(
        "localStorage.setItem(`ecstep:${new URL('./', location).pathname}:running`, 'my-scene')"
    )
    host.has_engine.set()
    tab.open("my-scene")
    expect(tab.editor).to_contain_text("broke down when this text last ran")
    tab.editor.get_by_role("button", name="Run", exact=True).click()
    assert tab.press("f").values["Ship"] == ["3"]
    tab.errors[:] = [error for error in tab.errors if "404" not in error]  # a text file has no icon
    tab.press("Home")
    an_endless_loop_is_stopped_at_its_line_and_the_text_is_kept(tab)


def test_a_damaged_link_says_so_and_shows_the_lesson(host, tab):
    host.has_engine.clear()
    assert tab.open("commands", "scene-code=eJwAAAAz").tables
    expect(tab.status).to_contain_text("cut off or damaged")


def test_on_a_phone_what_a_run_says_is_in_view_and_no_line_wraps(tab):
    tab.page.set_viewport_size({"width": 390, "height": 844})
    tab.open("exercise-late-launch")
    tab.engine_ready()
    rows = tab.editor.locator(".cm-line")
    heights = rows.evaluate_all("(lines) => lines.map((line) => line.offsetHeight)")
    assert max(heights) < 1.5 * min(heights)
    for text, answer in (
        (source_of("late-launch", SOLUTIONS["late-launch"][0]), '[data-verdict="solved"]'),
        ("def scene(:", "[data-part=problems] .error"),
    ):
        tab.write(text)
        tab.click("Run")
        expect(tab.page.locator(answer)).to_be_in_viewport(ratio=0.99)
        box = tab.page.locator(answer).bounding_box()
        assert box["y"] + box["height"] < tab.page.locator("#debugger > footer").bounding_box()["y"]
        expect(tab.page.locator("[data-table]").first).to_be_in_viewport(ratio=0.99)
        expect(tab.editor).to_be_in_viewport(ratio=0.99)
    # The error is told once.
    expect(tab.status).to_be_hidden()
    expect(tab.page.locator("[data-verdict]")).to_be_hidden()
    expect(tab.editor.get_by_text("still show the last code that ran")).to_be_visible()


def test_a_broken_scene_opens_in_the_editor_with_its_one_line_answers_folded(tab):
    tab.page.goto(f"{tab.server}scene/4-broken/")
    expect(tab.editor.get_by_role("status")).to_contain_text("Line 3 ZeroDivisionError")
    expect(tab.editor.get_by_role("textbox")).to_contain_text("EXERCISE")
    expect(tab.editor).not_to_contain_text("the answer")


def test_a_link_survives_mail_and_chat(host, tab):
    host.has_engine.clear()
    tab.open("commands", AFTER_MOVE)
    tab.write(FASTER)
    page, view = tab.shared_link().split("#")
    for altered in (
        view.replace("&", "&amp;"),
        quote(view, safe=""),
        f"{view[:-50]}%0D%0A%3E%20{view[-50:]}",
        f"{view}).",
    ):
        tab.page.goto("about:blank")
        tab.page.goto(f"{page}#{altered}")
        expect(tab.editor).to_contain_text("has not run")
        assert tab.downloaded()[1] == FASTER, altered


def test_a_lesson_plays_before_the_engine_has_come(host, tab):
    host.has_engine.clear()
    tab.open("commands")
    tab.page.keyboard.press("Space")
    expect(tab.page).to_have_url(re.compile("at=1"))
    expect(tab.page.locator('[data-entity="Ship"]')).to_contain_text("1")
    expect(tab.status).not_to_contain_text("needs the engine")


def test_a_new_line_is_indented_as_the_text_is(host, tab):
    host.has_engine.clear()
    tab.open("my-scene")
    tab.write("def scene(world):\n\tif world:")
    tab.page.keyboard.press("Enter")
    assert tab.downloaded()[1] == "def scene(world):\n\tif world:\n\t\t"


def test_a_student_is_told_when_the_scene_that_they_edited_has_been_published_anew(host, tab):
    host.has_engine.clear()
    tab.open("commands")
    tab.write(FASTER)
    notice = tab.editor.get_by_text("The site has a newer version")
    expect(notice).to_be_hidden()
    tab.page.evaluate(
        "localStorage.setItem(`ecstep:${new URL('../../', location).pathname}:version:commands`, 'earlier')"
    )
    tab.page.reload()
    expect(notice).to_be_visible()
    assert tab.downloaded()[1] == FASTER
    tab.editor.get_by_role("button", name="Reset").click()
    tab.write(FASTER)
    expect(notice).to_be_hidden()


def a_query_s_matches_download_and_a_watch_gets_its_plot(tab):
    query = "show-tool=query&ask-query=Position.x > 0&sort-query=entity"
    tab.open("commands", f'{AFTER_MOVE}&{query}&pin-values=["Position.x for Ship"]')
    tab.engine_ready()
    expect(tab.page.locator("[data-watch] svg[role=img]")).to_have_accessible_name("From 0 to 1")
    with tab.page.expect_download() as download:
        tab.click("Download all matches as CSV")
    assert download.value.path().read_text("utf-8-sig").splitlines()[1] == '"#2","Probe","",6'


def a_far_frame_can_be_given_up_and_a_long_trace_is_read_on(tab, tmp_path):
    tab.go("commands", "show-strip=true&at=1.Move.1")
    tab.page.get_by_label("Go to frame").fill("900000000")
    tab.page.keyboard.press("Enter")
    tab.status.get_by_role("button", name="Stop waiting").click()
    expect(tab.status).to_have_text("You stopped waiting for frame 900,000,000.")
    assert tab.settled().where.startswith("Frame 1 ")
    tab.drop("flock.trace", write_flock(tmp_path / "flock.trace", 10, 1_000).read_bytes())
    expect(tab.page.get_by_role("slider")).to_have_attribute("aria-description", re.compile("frame 1,000"))


def a_cure_is_found_without_a_server(tab):
    tab.go("my-scene")
    tab.run(POTIONS.read_text(encoding="utf-8"))
    tab.press("Home")
    find_and_open_the_cure(tab)


def a_trace_that_is_dropped_with_what_was_kept_shows_its_source(tab, tmp_path):
    read_trace(trace := Game(tmp_path).trace(tmp_path / "game.trace"))
    tab.go("my-scene")
    tab.drop("game.trace.source", kept_beside(trace).read_bytes(), [("game.trace", trace.read_bytes())])
    expect(tab.page.locator("#code")).to_contain_text("void Move(flecs::entity entity)")


def a_bevy_trace_that_is_dropped_is_read_to_its_end(tab):
    tab.go("my-scene")
    tab.drop("random.trace", (bevy.TRACES / "random.trace").read_bytes())
    expect(tab.page.locator("#code")).to_contain_text("use bevy_ecs")
    expect(tab.page.get_by_role("slider")).to_have_attribute("aria-description", re.compile("frame 12"))


def test_the_tools_and_dropped_traces_in_one_engine(tab, tmp_path):
    a_query_s_matches_download_and_a_watch_gets_its_plot(tab)
    a_far_frame_can_be_given_up_and_a_long_trace_is_read_on(tab, tmp_path)
    a_cure_is_found_without_a_server(tab)
    a_trace_that_is_dropped_with_what_was_kept_shows_its_source(tab, tmp_path)
    a_bevy_trace_that_is_dropped_is_read_to_its_end(tab)
