"""The page's own styles and scripts, prepared to stand inside one HTML file."""

import posixpath
import re
from base64 import b64encode
from urllib.parse import quote

from ..views.scripts import scripts_of
from ..views.static_files import FOLDER, style_sheet

# Only what would end or spoil a data: URL is escaped, which keeps it shorter than base64 would.
_SAFE_IN_URL = " !$()*+,/:;=?@[]^`{|}"
_LICENCES = {
    "htmx": "htmx",
    "uPlot": "uplot",
    "The Inter font": "inter",
    "The JetBrains Mono font": "jetbrains-mono",
}


def _text(name: str) -> str:
    return FOLDER.joinpath(name).read_text(encoding="utf-8")


def data_url(name: str, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(FOLDER.joinpath(name).read_bytes()).decode()}"


def styles() -> str:
    css = style_sheet("base.css") + style_sheet("scene.css")
    return re.sub(r'url\("([^"]+\.woff2)"\)', lambda font: f'url("{data_url(font[1], "font/woff2")}")', css)


def _module(name: str) -> str:
    """A data: URL has no folder to resolve an import against, so each one gets its name in the map."""

    def in_map(path: re.Match[str]) -> str:
        return "ecstep/" + re.sub("^web/", "export/", posixpath.normpath(f"{name}/../{path[0]}"))

    source = re.sub(r'(?<= from ")\.[^"]+', in_map, _text(name))
    return f"data:text/javascript,{quote(source, _SAFE_IN_URL)}"


def import_map() -> dict[str, dict[str, str]]:
    return {"imports": {f"ecstep/{name}": _module(name) for name in scripts_of("export")}}


def classic_scripts(has_plots: bool) -> list[str]:
    """The scripts that are no modules, escaped so that none can end its <script> element."""
    names = ["shell/theme.js", "vendor/htmx.min.js", *(["vendor/uPlot.iife.min.js"] if has_plots else [])]
    return [re.sub(r"<(?=/script|!--)", r"\\x3C", _text(name), flags=re.IGNORECASE) for name in names]


def licences() -> str:
    return "\n\n".join(
        f"{what}:\n\n{_text(f'vendor/{name}.LICENSE.txt')}" for what, name in _LICENCES.items()
    )
