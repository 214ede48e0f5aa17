"""The page's own styles and scripts, made fit to stand inside it."""

import re
from base64 import b64encode

from ..views.static_files import FOLDER, SCENE_SHEETS

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\.\.?/([\w-]+\.js)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|const) (\w+))", re.MULTILINE)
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
    css = "\n".join(map(_text, ("base.css", *SCENE_SHEETS)))
    return re.sub(r'url\("([^"]+\.woff2)"\)', lambda font: f'url("{data_url(font[1], "font/woff2")}")', css)


def _bundle(entry: str) -> str:
    """A page opened from disk cannot import. Our modules use named imports alone, and in no cycle.

    One in offline/ takes the place of its namesake.
    """
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in modules:
            source = _text(f"offline/{name}" if FOLDER.joinpath(f"offline/{name}").is_file() else name)
            for _, needed in _IMPORT.findall(source):
                add(needed)
            body = _EXPORT.sub("", _IMPORT.sub(r'const \1 = modules["\2"];', source))
            exported = ", ".join(_EXPORT.findall(source))
            modules[name] = f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exported} }};\n}})();'

    add(entry)
    return "\n".join(["const modules = {};", *modules.values()])


def _inline(script: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\x3C", script, flags=re.IGNORECASE)


def scripts(has_plots: bool) -> tuple[list[str], str]:
    """The classic ones, and the module."""
    names = ["theme.js", "vendor/htmx.min.js", *["vendor/uPlot.iife.min.js"] * has_plots]
    return [_inline(_text(name)) for name in names], _inline(_bundle("main.js"))


def licences() -> str:
    return "\n\n".join(
        f"{what}:\n\n{_text(f'vendor/{name}.LICENSE.txt')}" for what, name in _LICENCES.items()
    )
