"""Which scripts a scene's page has, wherever it is shown.

Its panels are the same everywhere. They reach the server and the address bar through static/web/. An export
and a site have no server, so their import maps lead to the files of the same names in their own folders.
"""

from .static_files import FOLDER

_NOT_FOR_PANELS = {"web", "export", "site", "room", "pages", "vendor"}


def scripts_of(home: str) -> list[str]:
    """The scripts of the panels, and those of `home`, which is "web", "export" or "site"."""
    left_out = _NOT_FOR_PANELS - {home}
    paths = (path for path in FOLDER.glob("*/*.js") if path.parent.name not in left_out)
    return ["main.js", *sorted(path.relative_to(FOLDER).as_posix() for path in paths)]
