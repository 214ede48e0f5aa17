"""The exported file, with no server and no network."""

import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from support.flecs import harbour, write_world
from support.server import exported, write_scene

NEEDS_A_SERVER = """
  :is(input, form[data-action]):not(#strip *),
  a[href^='/'], a[href^='?'], [data-inspect], [data-opens], [hx-get],
  .gap, .versus, .picker, .axes, #export, #share,
  [data-set]:not([data-set=commands], [data-set=hierarchy], [data-set=show-tool])
"""
NOTE_FLIGHTS = """() => {
  const animate = Element.prototype.animate;
  window.flown = [];
  Element.prototype.animate = function (...given) {
    flown.push(this.dataset.entity);
    return animate.apply(this, given);
  };
}"""
SLIDE = """<link rel="icon" href="commands.html">
<iframe src="commands.html" sandbox="allow-scripts" width="1200" height="660"></iframe>"""


@pytest.fixture
def commands(exported_commands):
    return exported_commands


@pytest.fixture
def read(new_debugger):
    """Opens a file offline. The fixture beneath fails the test if the page asks for anything else."""

    def opened(path, view="", **options):
        reader = new_debugger(offline=True, **options)
        reader.open_file(path, view)
        return reader

    return opened


def shown(screen):
    return {name: value for name, value in vars(screen).items() if name != "at"}


def test_the_commands_lesson_is_small_and_shows_what_the_live_page_shows(commands, read, debugger):
    assert commands.stat().st_size < 1_000_000
    reader, chance = read(commands), random.Random(3)
    assert shown(reader.screen()) == shown(debugger.open("commands"))
    keys = ["ArrowRight"] * 8 + [
        "ArrowLeft",
        "s",
        "Shift+S",
        "y",
        "Shift+Y",
        "Shift+F",
        "c",
        "c",
        "h",
        "t",
        "Home",
    ]
    pressed, screens = [], [reader.screen()]
    for _ in range(150):
        pressed.append("Home" if screens[-1].where.startswith("Frame 2") else chance.choice(keys))
        screens.append(reader.press(pressed[-1]))
    for key, in_file, live in zip(pressed, screens[1:], debugger.press_each(pressed)[1:], strict=True):
        assert shown(in_file) == shown(live), key


LINKS = [
    "show-tool=findings&commands=immediate&at=1.MarkMoving.999",
    "commands=Immediate",
    "commands=+IMMEDIATE+&hierarchy=Parent&at=2",
    "commands=staged&hierarchy=childof&at=1.MarkMoving.6",
    "commands=immediate&hierarchy=childof&at=1.MarkMoving%7Esync.4",
    "at=0",
    "at=0.setup.3",
    "at=1.after",
    "at=2.MarkMoving~sync",
    "tour-stop=2",
    "tour-stop=4-ask",
    "commands=staged&hierarchy=childof&tour-stop=4&at=1.start.0",
]


def state_of(debugger):
    """The screen, the open tab, the tour's panel and the notice."""
    texts = (debugger.page.locator(part).all_inner_texts() for part in ("#tour .words", "#status"))
    tab = debugger.page.get_by_role("tab", selected=True).inner_text()
    return shown(debugger.screen()), tab, *texts


def follow(reader, link):
    reader.page.evaluate(
        """(link) => new Promise((resolve) => {
          addEventListener("hashchange", resolve, { once: true });
          location.hash = link;
        })""",
        link,
    )
    return reader.settled()


def test_a_link_opens_what_it_opens_on_the_live_page(commands, read, debugger):
    reader = read(commands)
    for link in LINKS:
        follow(reader, link)
        debugger.open("commands", link)
        assert state_of(reader) == state_of(debugger), link


def test_a_link_from_before_a_choice_was_renamed_still_opens(read, tmp_path):
    fixed = ["--set=dispatch=arrays", "--set=defer=false", "--set=commands=staged", "--set=hierarchy=childof"]
    reader = read(exported("dispatch", tmp_path / "out.html", "--frames=1", *fixed))
    for choice, notice in [("branches", "This file does not hold dispatch=branches."), ("tables", "")]:
        follow(reader, f"dispatch={choice}")
        assert reader.page.locator("#status").text_content() == notice


def test_a_link_that_the_file_cannot_follow_says_so(commands, read):
    reader = read(commands)
    for link, notice, where in [
        ("commands=later&at=2", "This file does not hold commands=later.", "Frame 2"),
        ("show-tool=why", "This file has no tool called “why”.", "Frame 1"),
        ("tour-stop=constructor", "This file has no stop “constructor”.", "Frame 1"),
        ("at=2.Nothing", "This file has no step at “2.Nothing”.", "Frame 2"),
        ("at=40", "This file has no step at “40”.", "Frame 3"),
        ("at=soon", "This file has no step at “soon”.", "Frame 1"),
        ("utm_source=x&at=2", "", "Frame 2"),
    ]:
        assert follow(reader, link).where.startswith(where), link
        assert reader.page.locator("#status").text_content() == notice
    assert follow(reader, "at=1.MarkMoving~2").step == follow(reader, "at=1.MarkMoving.999").step


def test_several_flips_in_a_row_lead_where_they_do_on_the_live_page(read, debugger, tmp_path):
    reader = read(exported("sync-points", tmp_path / "out.html", "--frames=1", "--set=hierarchy=childof"))
    debugger.open("sync-points")
    chance = random.Random(1)
    for keys in (["s"], ["y"], ["ArrowRight"] * 2, ["s", "s", "ArrowRight"]):
        for one in (reader, debugger):
            one.press("Home", *keys)
        for name in chance.choices(["c", "annotate", "comet"], k=5):
            for one in (reader, debugger):
                one.press(name) if name == "c" else one.click(name, "switch")
            assert reader.screen().step == debugger.screen().step, (keys, name)


def test_a_script_that_is_not_its_own_does_not_run(commands, read):
    reader = read(commands)
    reader.page.evaluate("""() => new Promise((resolve) => {
      const script = Object.assign(document.createElement("script"), { src: "data:text/javascript,ran=1" });
      script.onload = script.onerror = resolve;
      document.head.append(script);
    })""")
    assert reader.page.evaluate("window.ran") is None
    reader.errors.clear()  # the browser has reported what it blocked


def test_it_scrubs_animates_and_says_where_it_ends(commands, read):
    reader = read(commands, "#at=1.MarkMoving~sync.4", reduced_motion="no-preference")
    reader.page.evaluate(NOTE_FLIGHTS)
    assert "Ship moves" in reader.press("ArrowRight").caption
    assert "Ship" in reader.page.evaluate("flown")
    box = reader.page.locator(".segment", has_text="MarkMoving").first.bounding_box()
    reader.page.mouse.move(box["x"] + 2, box["y"] + 10)
    reader.page.mouse.down()
    reader.page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 10, steps=5)
    reader.page.mouse.up()
    assert len(reader.settled().commands) == 4
    assert reader.press("f", "f", "f", "ArrowRight").where.startswith("Frame 3")
    expect(reader.page.locator("#status")).to_have_text("This is the last step that was exported.")


def test_it_has_the_tour_the_findings_and_a_link_to_each_step(commands, read):
    reader = read(commands, "#tour-stop=4-ask")
    assert "stale row 1" in reader.press("PageDown").caption
    reader.page.get_by_role("tab", name="Findings").click()
    expect(reader.page.locator("[data-finding]")).to_contain_text("iterated-table-changed")
    reader.page.wait_for_url("**show-tool=findings&tour-stop=4&*")
    reader.page.reload()
    assert "stale row 1" in reader.settled().caption


def test_nothing_in_it_needs_a_server(commands, read, tmp_path):
    large = exported(
        "fragmentation", tmp_path / "large.html", "--frames=1", "--set=parents=30", "--set=commands=staged"
    )
    for reader in (read(commands), read(large)):
        for key in ("s", "ArrowRight", "n", "b", "q", "/", "h"):
            reader.press(key)
            expect(reader.page.locator(NEEDS_A_SERVER)).to_have_count(0)
    expect(reader.page.locator(".plot canvas")).to_have_count(3)


def test_a_flecs_world_keeps_its_report(read, tmp_path):
    reader = read(exported(write_world(tmp_path, harbour()), tmp_path / "out.html", "--frames=1"))
    expect(reader.page.locator(".verdict")).to_contain_text("Position takes 6 callbacks for 6 rows.")
    reader.press("h")
    expect(reader.page.locator(".verdict")).to_contain_text("Position takes 2 callbacks for 6 rows.")
    expect(reader.page.locator(NEEDS_A_SERVER)).to_have_count(0)


def test_it_works_from_a_static_host_in_a_sandboxed_frame(commands, debugger):
    commands.with_name("slide.html").write_text(SLIDE)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=commands.parent)
    ) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        debugger.page.goto(f"http://127.0.0.1:{host.server_port}/slide.html")
        frame = debugger.page.frame_locator("iframe")
        frame.get_by_role("button", name="Immediate").click()
        frame.get_by_role("button", name="Next system").click()
        expect(frame.locator(".caption")).to_contain_text("it is immediate")
        host.shutdown()


def test_a_scenes_text_stays_text(tmp_path, read):
    name = "</script><b>x</b><!--"
    notes = f"{name}\n\n{name} [lab](/lab)"
    source = f"""
    def scene(world):
        {notes!r}
        world.entity({name!r}).add(world.tag("T"))
    """
    reader = read(exported(write_scene(tmp_path, source), tmp_path / "out.html", "--frames=1"))
    assert reader.press("ArrowRight").tables == {"T": [name]}
    assert reader.page.locator("h1").inner_text() == name
    assert reader.page.locator("#notes").inner_text() == f"{name} lab"
    expect(reader.page.locator(NEEDS_A_SERVER)).to_have_count(0)


def test_the_button_saves_a_file_that_opens_at_the_present_view(debugger, read, tmp_path):
    live = debugger.open("factions", "DontFragment=true&at=1.RedTeam.1")
    with debugger.page.expect_download(timeout=120_000) as download:
        debugger.page.get_by_role("button", name="Export").click()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    reader = read(path)
    assert (path.name, shown(reader.screen())) == ("factions.html", shown(live))
    assert shown(reader.click("DontFragment", "switch")) == shown(debugger.click("DontFragment", "switch"))
