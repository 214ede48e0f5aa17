"""The world view's canvas: what it paints, and how a viewer moves about in it."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.server import exported, lecture, serving
from support.world_view import write_scenes

# The middle of the canvas is then where the bullet stands at the start of frame 2.
AROUND_SEVEN = "world-area=3,-4,11,4&world-trails=0&world-lines=none"
# Whether the pixel in the middle has the colour that the legend gives to a name.
MIDDLE_IS = """(name) => {
  const canvas = document.getElementById("world-canvas");
  const entry = [...document.querySelectorAll(".world-legend li")].find((one) => one.innerText === name);
  const [red, green, blue] = getComputedStyle(entry.firstChild).backgroundColor.match(/\\d+/g);
  const pixel = canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1);
  return String(pixel.data) === String([red, green, blue, 255]);
}"""
COLOURED_PIXELS = """() => {
  const canvas = document.getElementById("world-canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const spread = (at) => Math.max(...data.subarray(at, at + 3)) - Math.min(...data.subarray(at, at + 3));
  return data.filter((opacity, at) => at % 4 === 3 && opacity > 100 && spread(at - 3) > 60).length;
}"""
# A canvas that is to be read says so when it is made, or Chromium warns.
READABLE_CANVAS = """const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) {
  return getContext.call(this, kind, { willReadFrequently: true });
};"""


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="module")
def own_server(scenes):
    with serving(*scenes) as address:
        yield address


@pytest.fixture
def viewer(new_debugger, own_server):
    debugger = new_debugger(own_server)
    debugger.page.add_init_script(READABLE_CANVAS)
    return debugger


def expect_in_middle(page, name, is_there=True):
    page.wait_for_function(f"(name) => ({MIDDLE_IS})(name) === {str(is_there).lower()}", arg=name)


def expect_in_view(page, *names):
    if not page.locator("#world-list").is_visible():
        page.get_by_role("button", name="List the entities in view").click()
    expect(page.locator("#world-list tbody th")).to_have_text([re.compile(f"^{name} #") for name in names])


def area_after(page, gesture):
    """Returns the area that the gesture puts in the address, or None if it takes it out."""

    def area(url):
        return parse_qs(urlsplit(url).query).get("world-area")

    before = area(page.url)
    gesture()
    page.wait_for_url(lambda url: area(url) != before)
    return area(page.url) and [float(edge) for edge in area(page.url)[0].split(",")]


def middle_of(page):
    box = page.locator("#world-canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_mark_is_painted_at_its_place_and_a_click_selects_it(viewer):
    page = viewer.page
    viewer.open("range", AROUND_SEVEN)
    expect_in_middle(page, "Bullet", False)
    viewer.press("f")
    expect_in_middle(page, "Bullet")
    page.emulate_media(color_scheme="dark")
    expect_in_middle(page, "Bullet")
    page.mouse.click(*middle_of(page))
    expect(page.locator("#world-description")).to_contain_text("Selected: Bullet at (7, 0)")
    expect(page).to_have_url(re.compile("inspect-entity=%234"))
    viewer.press("Shift+F")
    expect_in_middle(page, "Bullet", False)


def test_the_mouse_and_the_keys_pan_zoom_and_select(viewer):
    page = viewer.page
    viewer.open("range", "world-area=8,-2,12,2")
    x, y = middle_of(page)
    page.mouse.move(x, y)
    left, bottom, right, top = area_after(page, lambda: page.mouse.wheel(0, -200))
    assert (left + right, bottom + top) == pytest.approx((20, 0), abs=0.1)
    assert top - bottom < 3
    page.mouse.down()
    dragged = area_after(page, lambda: page.mouse.move(x + 50, y))
    page.mouse.up()
    assert dragged[0] < left
    assert dragged[1] == pytest.approx(bottom, abs=0.01)
    assert "inspect-entity" not in page.url
    assert area_after(page, lambda: page.keyboard.press("Shift+ArrowUp"))[1] > bottom
    expect(page.locator("#world-outside")).to_have_text("3 out of view")
    assert area_after(page, lambda: page.keyboard.press("0")) is None
    expect(page.locator("#world-outside")).to_be_hidden()
    page.keyboard.press("]")
    expect(page.locator("#world-description")).to_contain_text("Selected: Creep")
    assert viewer.press("ArrowRight").at == "1.Move.0"


def test_two_fingers_zoom_and_a_tap_selects(new_debugger, own_server):
    phone = new_debugger(own_server, size=(390, 844), has_touch=True)
    page = phone.page
    phone.open("range", "world-area=8,-2,12,2")
    (x, y), browser = middle_of(page), page.context.new_cdp_session(page)

    def pinch():
        for type_, apart in (("touchStart", 20), ("touchMove", 40), ("touchEnd", 0)):
            fingers = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
            browser.send("Input.dispatchTouchEvent", {"type": type_, "touchPoints": fingers})

    _, bottom, _, top = area_after(page, pinch)
    assert top - bottom == pytest.approx(2, abs=0.05)
    page.touchscreen.tap(x + 12, y)
    expect(page.locator("#world-description")).to_contain_text("Selected: Creep")


def test_the_picture_holds_still_while_its_entities_stay_inside(viewer):
    viewer.open("range")
    areas = viewer.page.evaluate(
        """async () => {
          const { Camera } = await import("/static/world/camera.js");
          const [camera, frame] = [new Camera(), { width: 100, height: 100, margin: 0, hasOneScale: true }];
          return [[0, 0, 10, 10], [2, 2, 5, 5], [0, 0, 20, 10], [0, 0, 22, 10]].map((needed) => {
            camera.keepInView(needed, frame);
            return camera.project(frame).inner;
          });
        }"""
    )
    assert areas[0] == areas[1] == [0, 0, 10, 10]
    assert areas[2] == areas[3]
    assert areas[3][2] > 22


def test_the_menu_and_the_list(viewer):
    page, found = viewer.page, []
    viewer.open("range")
    page.evaluate(Axe().axe_script)
    page.get_by_role("button", name="Choose what is drawn").click()
    page.get_by_label("Across", exact=False).and_(page.locator("select")).select_option("Health.hp")
    expect(page.locator("[data-world-view]")).to_have_attribute("data-marks", "2")
    page.get_by_role("button", name="Chases", exact=True).click()
    expect(page).to_have_url(re.compile("world-lines=ChildOf,Aim.at&"))
    found += page.evaluate("axe.run('#world')")["violations"]
    expect_in_view(page, "Creep", "Tower")
    expect(page.locator("#world-list tbody tr").first.locator("td")).to_have_text(["30", "0", ""])
    found += page.evaluate("axe.run('#world')")["violations"]
    assert [one["id"] for one in found if one["impact"] in ("serious", "critical")] == []


def test_extreme_positions_and_a_crowd_are_painted(viewer):
    page = viewer.page
    viewer.open("odd")
    expect(page.locator("#world-outside")).to_have_text("1 out of view")
    viewer.open("range", "world-area=1e999,1,9,-1e-999")
    expect_in_view(page, "Creep", "Tower", "Barrel", "Bullet")
    viewer.open("range", "world-area=11,1,9,-1")
    expect_in_view(page, "Creep")
    viewer.open("crowd", "world-area=1000000000,0,1000000100,60")
    page.wait_for_function(f"() => ({COLOURED_PIXELS})() >= 6000")
    page.mouse.click(*middle_of(page))
    expect(page.locator("#world-description")).to_contain_text(re.compile(r"Selected: #(29|30|31)5[0-2] at"))


def test_playing_by_frame_and_pausing_lands_in_the_debugger(viewer):
    page = viewer.page
    viewer.open("range")
    page.select_option("#speed", "4")
    page.get_by_role("button", name="Play frame by frame").click()
    expect(page.locator("#debugger")).to_have_attribute("data-playing", "")
    page.wait_for_url(re.compile(r"at=([4-9]|\d\d+)\.start"))
    paused = viewer.press(" ")
    frame = int(paused.at.partition(".")[0])
    assert paused.at == f"{frame}.start.0"
    assert paused.caption.startswith(f"Frame {frame} begins")
    expect(page.locator("#debugger")).not_to_have_attribute("data-playing", "")
    expect(page.locator("#timeline [aria-current]")).to_contain_text(f"Frame {frame}")
    expect(page.locator("#world-description")).to_contain_text(f"Bullet at ({13 if frame % 2 else 7}, 0)")
    page.keyboard.press(" ")  # it goes on by frame
    expect(page.locator("#debugger")).to_have_attribute("data-playing", "")
    assert viewer.press("ArrowRight").at.endswith(".Move.0")


def test_play_stops_at_a_breakpoint(viewer):
    page = viewer.page
    viewer.open("range", urlencode({"break-on": '[["value", "Position.x > 12"]]'}))
    page.get_by_role("button", name="Play frame by frame").click()
    expect(page.locator("#status")).to_contain_text("has become true for Bullet")
    expect(page.locator("#play-frames")).to_have_attribute("aria-pressed", "false")
    expect(page.locator(".line[aria-current]")).to_contain_text("it[Position].x +=")
    expect(page.locator("#go-to-frame")).to_have_value("2")


def test_a_follower_sees_the_presenters_area_and_may_pan_without_leaving(scenes, new_debugger):
    with lecture(*scenes) as room:
        presenter, follower = new_debugger(room.url), new_debugger(room.url)
        presenter.page.goto(room.link)
        presenter.open("range", "world-area=9,-1,11,1")
        follower.page.goto(f"{room.url}/join")
        expect_in_view(follower.page, "Creep")
        follower.page.get_by_role("button", name="Fit the picture to its entities").click()
        expect_in_view(follower.page, "Creep", "Tower", "Barrel", "Bullet")
        presenter.press("f")
        expect(follower.page.locator("#world-list tbody tr").last.locator("td").first).to_have_text("7")
        for one in (presenter, follower):
            one.page.goto("about:blank")


def test_an_export_steps_plays_and_selects(scenes, new_debugger, tmp_path):
    file = exported(
        scenes[0], tmp_path / "range.html", "--set", "commands=staged", "--set", "hierarchy=childof"
    )
    reader = new_debugger(offline=True)
    page = reader.page
    reader.open_file(file)
    expect_in_view(page, "Creep", "Tower", "Barrel", "Bullet")
    bullet = page.locator("#world-list tbody tr").last
    bullet.get_by_role("button").click()
    reader.press("f")
    expect(bullet.locator("td")).to_have_text(["7", "0", "selected"])
    page.get_by_role("button", name="Play frame by frame").click()
    expect(page.locator(".where")).to_contain_text("Frame 3")
    expect(page.locator("#play-frames")).to_have_attribute("aria-pressed", "false")
    expect(bullet.locator("td")).to_have_text(["7", "0", "selected"])
