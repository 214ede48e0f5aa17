"""The files of the browser's Python, packed for static/site/python.js.

They are compressed here, since a static host may not do that. The runtime is the same in every site of one
release, and the app holds ecstep and the course.

They are not zip files, since zip compresses each of their many files alone. That makes the app a quarter
larger. A browser has no reader for zip either, and where Pyodide unpacks it, the engine starts more slowly.
"""

import gzip
import json
import re
import shutil
import struct
import subprocess
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from importlib.resources import files as folder_of
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from ecstep.recording.replacing import replace_whole

from ..problems import Problem
from ..views.static_files import FOLDER
from .downloads import Package, cache_folder
from .packages import PYODIDE, PYTHON_VERSION, WHEELS

Files: TypeAlias = dict[str, bytes]

SITE_PACKAGES = f"lib/python{PYTHON_VERSION}/site-packages"
_STDLIB = f"lib/python{PYTHON_VERSION.replace('.', '')}.zip"
_STDLIB_ARCHIVE = "pyodide/python_stdlib.zip"
_OF_PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
_UNUSED = re.compile(
    r".*/tests/|.*\.(pyi|pxd|h|c|a)$|.*linux-gnu\.so$|[^/]*\.dist-info/|numpy/(f2py|_pyinstaller)/"
    r"|pygments/(styles|formatters)/[a-z]|pygments/lexers/(?!__init__|_mapping|python\.)"
)
# These need a network, a terminal or processes.
_UNUSABLE = re.compile(
    r"(_pyrepl|http|multiprocessing|wsgiref|xmlrpc)/"
    r"|(ftplib|imaplib|mailbox|pdb|poplib|pydoc|smtplib)\.py"
)
_OWN_PACKAGES = ("ecstep", "ecstep/server", "ecstep/templates")
_SERVER_ONLY = {
    "ecstep/static",
    *(f"ecstep/server/{name}" for name in ("cli", "web", "teaching/lab", "export")),
}
_NODE_SECONDS = 600
_MOST_KEPT = 4


class Bundles(NamedTuple):
    runtime: bytes
    app: bytes
    remark: str  # why nothing is compiled, if so


def digest(files: Files) -> str:
    digests = [(name, sha256(files[name]).digest()) for name in sorted(files)]
    return sha256(repr(digests).encode()).hexdigest()[:12]


def untarred(archive: bytes) -> Files:
    with tarfile.open(fileobj=BytesIO(archive)) as tar:
        opened = ((member.name, tar.extractfile(member)) for member in tar)
        return {name.removeprefix("package/"): file.read() for name, file in opened if file}


def unzipped(archive: bytes) -> Files:
    with zipfile.ZipFile(BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(files: Files) -> bytes:
    result = BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    return result.getvalue()


def packed(files: Files, level: int = 9) -> bytes:
    """The length of an index in JSON, the index of names and sizes, and the contents in its order."""
    names = sorted(files)
    index = json.dumps([[name, len(files[name])] for name in names]).encode()
    whole = b"".join([struct.pack("<I", len(index)), index, *map(files.__getitem__, names)])
    return gzip.compress(whole, level, mtime=0)


def unpacked(bundle: bytes) -> Files:
    whole = BytesIO(gzip.decompress(bundle))
    index = json.loads(whole.read(*struct.unpack("<I", whole.read(4))))
    return {name: whole.read(size) for name, size in index}


def _runtime_files(downloads: Mapping[Package, bytes]) -> Files:
    pyodide = untarred(downloads[PYODIDE])
    files = {f"pyodide/{name}": pyodide[name] for name in _OF_PYODIDE}
    stdlib = unzipped(files[_STDLIB_ARCHIVE])
    files[_STDLIB_ARCHIVE] = zipped({name: one for name, one in stdlib.items() if not _UNUSABLE.match(name)})
    for wheel in WHEELS:
        used = (item for item in unzipped(downloads[wheel]).items() if not _UNUSED.match(item[0]))
        files |= {f"{SITE_PACKAGES}/{name}": content for name, content in used if not name.endswith("/")}
    return files


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    """Only Python's packages are entered, so a recorder's sources and what is built from them stay out."""
    yield from ((f"{package}/{file.name}", file) for file in folder.glob("*.py"))
    for inner in (file.parent for file in folder.glob("*/__init__.py")):
        if (name := f"{package}/{inner.name}") not in _SERVER_ONLY:
            yield from _modules(inner, name)


def _own_files() -> Files:
    folders = {name: Path(str(folder_of(name.replace("/", ".")))) for name in _OWN_PACKAGES}
    found = dict(one for name, folder in folders.items() for one in _modules(folder, name))
    for file in (templates := folders["ecstep/templates"]).rglob("*.html"):
        if not (name := file.relative_to(templates).as_posix()).startswith("pages/lab/"):
            found[f"ecstep/templates/{name}"] = file
    return {f"{SITE_PACKAGES}/{name}": file.read_bytes() for name, file in found.items()}


@contextmanager
def folder_for_node(files: Files, script: str) -> Iterator[Path]:
    """Where that script of static/site/build/ can start a Python that has these files."""
    with TemporaryDirectory() as folder:
        for name in _OF_PYODIDE:
            Path(folder, name).write_bytes(files[f"pyodide/{name}"])
        shutil.copy(FOLDER / "site" / "python.js", Path(folder, "python.mjs"))
        shutil.copy(FOLDER / "site" / "build" / script, folder)
        Path(folder, "files.bin").write_bytes(packed(files, level=1))
        yield Path(folder)


def _compile(node: str, files: Files) -> bytes:
    with folder_for_node(files, "precompile.mjs") as folder:
        subprocess.run(
            [node, "precompile.mjs"], cwd=folder, capture_output=True, check=True, timeout=_NODE_SECONDS
        )
        if (failure := folder / "failure").exists():  # Python ran, so a browser would fail in the same way
            cause = failure.read_text(encoding="utf-8")
            raise Problem(f"Nothing was written, since ecstep does not start in a site's Python: {cause}")
        return Path(folder, "compiled.zip").read_bytes()


def _compiled(files: Files) -> tuple[Files, str]:
    """Only the browser's own version of Python can do that, so Node.js runs it. The last results are kept."""
    script = (FOLDER / "site" / "build" / "precompile.mjs").read_bytes()
    kept = cache_folder() / f"compiled-{digest(files | {'': script})}.zip"
    if kept.is_file():
        try:
            return unzipped(kept.read_bytes()), ""
        except zipfile.BadZipFile:
            kept.unlink()
    if not (node := shutil.which("node")):
        return {}, "node is not on PATH"
    try:
        archive = _compile(node, files)
    except (OSError, subprocess.SubprocessError):
        return {}, "this Node.js could not run the browser's Python"
    older = sorted(cache_folder().glob("compiled-*.zip"), key=lambda file: file.stat().st_mtime)
    for file in older[: 1 - _MOST_KEPT]:
        file.unlink(missing_ok=True)
    replace_whole(kept, archive)
    return unzipped(archive), ""


def _with_compiled(files: Files, compiled: Files, prefix: str = "") -> Files:
    """Python imports `name.pyc` where there is no `name.py`, which so need not be downloaded."""
    found = {name: compiled.get(f"{prefix}{name}c") for name in files}
    return {f"{name}c" if code else name: code or files[name] for name, code in found.items()}


def bundles_of(downloads: Mapping[Package, bytes], course: Files) -> Bundles:
    runtime, own = _runtime_files(downloads), _own_files()
    compiled, why_not = _compiled(runtime | own)
    stdlib = _with_compiled(unzipped(runtime[_STDLIB_ARCHIVE]), compiled, f"{_STDLIB}/")
    runtime = _with_compiled(runtime, compiled) | {_STDLIB_ARCHIVE: zipped(stdlib)}
    templates = {name: code for name, code in compiled.items() if not name.endswith(".pyc")}
    app = _with_compiled(own, compiled) | templates | {f"course/{name}": one for name, one in course.items()}
    remark = why_not and f"note: {why_not}, so nothing was compiled ahead, and the engine starts more slowly."
    return Bundles(packed(runtime), packed(app), remark)
