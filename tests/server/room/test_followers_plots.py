import re
from html import unescape

import httpx

from ecstep.server.room import limits
from support.server import lecture, open_tab, panels_in


def test_a_follower_gets_the_presenters_plots_even_by_asking_first_but_no_others(monkeypatch):
    monkeypatch.setattr(limits, "MOST_RUN_BYTES", 10)
    with (
        lecture() as room,
        open_tab(room.url, "/scene/fragmentation?units=40&parents=2", room.cookie),
        open_tab(room.url) as follower,
    ):
        url = unescape(re.search(r'hx-get="([^"]*)"', panels_in(follower.do("follow"))["costs"])[1])
        shown, other = (
            httpx.get(room.url + one, trust_env=False, timeout=60) for one in (url, url.replace("=40", "=50"))
        )
    assert (shown.status_code, "data-plot" in shown.text, other.status_code) == (200, True, 403)
