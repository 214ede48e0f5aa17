"""A site's HTML, from the server's own templates."""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from markupsafe import Markup

from ..sources.scene import Scene
from ..views.pages.scene import Role, empty_panels
from ..views.pages.start import start_context
from ..views.render import render
from ..views.static_files import FOLDER, with_static_files_in
from .browser.library import SiteLibrary
from .browser.links import FROM_SCENE, relinked
from .packages import PAGE_MODULES, NpmPackage


def module_file(package: NpmPackage) -> str:
    return f"vendor/{package.name.removeprefix('@').replace('/', '-')}.js"


def _hash_source(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"


def sandbox_page() -> str:
    script = (FOLDER / "site" / "build" / "sandbox.js").read_text(encoding="utf-8")
    return str(render("site/sandbox", inner=f"<script>{script}</script>", script_hash=_hash_source(script)))


@dataclass
class Pages:
    library: SiteLibrary
    assets: str  # the name of the folder, which changes with its contents

    def _render(self, template: str, root: str, **context: Any) -> str:
        assets = f"{root or './'}{self.assets}/"
        modules = {package.name: assets + module_file(package) for package in PAGE_MODULES}
        import_map = json.dumps({"imports": modules | {f"{assets}web/": f"{assets}site/"}})
        site = {
            "import_map": Markup(import_map),
            "import_map_hash": _hash_source(import_map),
            "nonce": self.assets,
            "blank": self.library.blank,
            "licences": f"{root}licences.txt",
        }
        html = str(render(template, site=site, **context))
        return relinked(with_static_files_in(assets, html), root)

    def start(self) -> str:
        return self._render("site/index", "", **start_context(self.library, Role()))

    def scene(self, scene: Scene | None, first: Mapping[str, Any] | None = None) -> str:
        """Without a scene, it serves for any. Without its first view, the engine fills the panels."""
        title = scene.notes().title if scene else "ecstep"
        panels = empty_panels(self.library, scene, title)
        if first:
            panels |= {name: Markup(html) for name, html in first["panels"].items()}
        context = {"role": Role(), "scene": scene, "title": title, "address": None, "notice": ""}
        return self._render("site/scene", FROM_SCENE, panels=panels, **context)
