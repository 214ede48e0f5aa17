"""Make Chromium as ignorant of a CSS feature as an old browser is, by misspelling it in all that it loads."""

import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

NOTICE = "This browser is too old for ecstep"


def as_if_old(page, feature):
    def misspell(route):
        url = urlsplit(route.request.url)
        if url.scheme == "file":
            kind, text = "text/html", Path(url2pathname(url.path)).read_text(encoding="utf-8")
        else:
            kind, text = "text/css", route.fetch().text()
        route.fulfill(body=text.replace(feature, feature.replace("(", "-unknown(")), content_type=kind)

    page.unroute_all()
    page.route(re.compile(r"^file:|\.css$"), misspell)
