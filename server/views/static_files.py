"""Where the static files are, and how the style sheets in their folders are joined."""

import re
from importlib.resources import files
from pathlib import Path

FOLDER = Path(str(files("ecstep.static")))
# A page links to one of these, and gets every sheet in its folders. Their order does not matter.
_JOINED = {
    "scene.css": (
        "shell",
        "timeline",
        "schedule",
        "code",
        "tables",
        "queue",
        "world",
        "tools",
        "room",
        "vendor",
    ),
    "pages.css": ("pages",),
    "lab.css": ("pages/lab", "vendor"),
    "site.css": ("site",),
}
SHEETS = {"base.css": (FOLDER / "base.css",)} | {
    name: tuple(sheet for folder in folders for sheet in sorted((FOLDER / folder).glob("*.css")))
    for name, folders in _JOINED.items()
}
_IN_TAG = re.compile(r'(<(?:link|script|img) [^<>]*?(?:href|src)=")/static/')


def with_static_files_in(folder: str, html: str) -> str:
    return _IN_TAG.sub(lambda tag: tag[1] + folder, html)


def style_sheet(name: str) -> str:
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in SHEETS[name])
