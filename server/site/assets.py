"""The styles, scripts and licences of a site."""

import re
from collections.abc import Mapping

from ..views.scripts import scripts_of
from ..views.static_files import FOLDER, SHEETS, style_sheet
from .bundles import Files, untarred, unzipped
from .downloads import Package
from .packages import PAGE_MODULES, PYODIDE, WHEELS
from .pages import module_file, sandbox_page

# Scripts and styles are chosen by their folders. The rest here is unused, or published in another form.
_LEFT_OUT = re.compile(r"(?!vendor/).*\.m?js$|.*\.css$|__|vendor/(hx-ws|.*\.txt)")
_PYODIDE_NOTICE = (
    "Pyodide is under the Mozilla Public License 2.0, and its source is at github.com/pyodide/pyodide.\n"
    "It holds CPython, which is under the Python Software Foundation License. Parts of its standard library\n"
    "are compiled here, and nothing else is changed.\n"
)


def page_assets(downloads: Mapping[Package, bytes]) -> Files:
    own = {file.relative_to(FOLDER).as_posix(): file for file in FOLDER.rglob("*") if file.is_file()}
    files = {name: file.read_bytes() for name, file in own.items() if not _LEFT_OUT.match(name)}
    files |= {name: style_sheet(name).encode() for name in SHEETS if name != "lab.css"}
    files |= {name: own[name].read_bytes() for name in scripts_of("site")}
    files["sandbox.html"] = sandbox_page().encode()
    return files | {module_file(one): untarred(downloads[one])[one.module] for one in PAGE_MODULES}


def licences(downloads: Mapping[Package, bytes]) -> bytes:
    texts = {f"{PYODIDE.name} {PYODIDE.version}": _PYODIDE_NOTICE.encode()}
    for package in (*PAGE_MODULES, *WHEELS):
        contents = (unzipped if package in WHEELS else untarred)(downloads[package])
        for name in filter(re.compile(r"(.*\.dist-info/(.*/)?)?(LICEN[CS]E|COPYING)").match, contents):
            texts[f"{package.name} {package.version}: {name}"] = contents[name]
    for file in sorted(FOLDER.glob("vendor/*.LICENSE.txt")):
        texts[file.name] = file.read_bytes()
    return b"\n\n".join(f"==== {what}\n\n".encode() + text for what, text in texts.items())
