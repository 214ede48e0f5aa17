"""Where the static files are, and how the style sheets in their folders are joined."""

import re
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from zlib import crc32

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
FILES = {
    path.relative_to(FOLDER).as_posix(): path
    for path in sorted(FOLDER.rglob("*.*"))
    if path.suffix not in (".py", ".pyc")
}
VERSIONS: set[str] = set()  # of all files together, which this process has given to pages
_IN_TAG = re.compile(r'(<(?:link|script|img) [^<>]*?(?:href|src)=")/static/')


def with_static_files_in(folder: str, html: str) -> str:
    return _IN_TAG.sub(lambda tag: tag[1] + folder, html)


@lru_cache(maxsize=1)
def _version(_changed_at: tuple[int, ...]) -> str:
    version = f"{crc32(b''.join(path.read_bytes() for path in FILES.values())):x}"
    VERSIONS.add(version)
    return version


def versioned(html: str) -> str:
    """The files get addresses that change with them, so a browser asks for them once, not for each scene."""
    version = _version(tuple(path.stat().st_mtime_ns for path in FILES.values()))
    return with_static_files_in(f"/static/@{version}/", html)


def style_sheet(name: str) -> str:
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in SHEETS[name])
