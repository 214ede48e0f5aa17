"""Compile what the engine needs to start. Node.js runs this in the site's Python, while a site is built."""

import py_compile
import sys
import zipfile
from importlib import import_module
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp

from ...views.render import compile_templates, keep_compiled_templates
from .engine import COMPILED_TEMPLATES

# What is imported only once a scene runs, or by many scenes.
_LATER = ("dataclasses", "enum", "numpy.random", "numpy.ma", "encodings.utf_8_sig", "unicodedata", "gzip")


def _compiled(source: bytes, filename: str, folder: Path) -> bytes:
    (folder / "module.py").write_bytes(source)
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(f"{folder}/module.py", f"{folder}/module.pyc", filename, True, 0, unchecked)
    return (folder / "module.pyc").read_bytes()


def compiled_files() -> bytes:
    """A zip file. A module has its own path in it, with a `c` added, even if that lies in a zip file."""
    COMPILED_TEMPLATES.mkdir(exist_ok=True)
    keep_compiled_templates(str(COMPILED_TEMPLATES))
    compile_templates()
    for name in _LATER:
        import_module(name)
    result, scratch = BytesIO(), Path(mkdtemp())
    with zipfile.ZipFile(result, "w") as archive:
        for file in COMPILED_TEMPLATES.iterdir():
            archive.writestr(str(file).lstrip("/"), file.read_bytes())
        specs = filter(None, (getattr(module, "__spec__", None) for module in list(sys.modules.values())))
        for origin, loader in {spec.origin: spec.loader for spec in specs}.items():
            if origin and origin.endswith(".py"):
                archive.writestr(
                    f"{origin.lstrip('/')}c", _compiled(loader.get_data(origin), origin, scratch)
                )
    return result.getvalue()
