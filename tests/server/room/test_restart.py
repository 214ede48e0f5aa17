"""A browser that presented before ecstep was started again."""

from urllib.parse import quote

import httpx

from support.quiz import QUIZ
from support.server import lecture, write_scene

PLACE = "/scene/commands?at=1.Move.0"


def test_a_former_presenter_is_asked_for_the_new_link_or_goes_on_as_a_guest():
    with httpx.Client(trust_env=False) as browser:
        with lecture() as room:
            browser.get(room.link)
        with lecture(port=int(room.url.rpartition(":")[2])):
            for path in ("/", "/scene/commands", "/lab", "/lab/status", "/votes.csv"):
                response = browser.get(room.url + path)
                assert (response.status_code, "has been started again" in response.text) == (403, True)
            assert "has been started again" in browser.post(f"{room.url}/export").text
            assert browser.get(f"{room.url}/guest").headers["location"] == "/join"
            assert "data-guest" in browser.get(room.url + PLACE).text


def test_the_new_link_leads_to_the_last_view_only_if_the_same_files_are_served(tmp_path):
    path, port = write_scene(tmp_path, QUIZ), 0
    with httpx.Client(trust_env=False) as browser:
        for files, place, expected in (
            ([], PLACE, "/"),
            ([], PLACE, PLACE),
            ([path], PLACE, "/scene/mine"),
            ([path], PLACE, PLACE),
            ([path], "/scene/gone", "/scene/mine"),
            ([path], "/lab", "/scene/mine"),
        ):
            with lecture(*files, port=port) as room:
                port = int(room.url.rpartition(":")[2])
                browser.cookies.set(f"ecstep-place-{port}", quote(place, safe=""))
                assert browser.get(room.link).headers["location"] == expected
