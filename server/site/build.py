"""Put a site's files together."""

import asyncio
import gzip
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ..problems import BrokenScene, Problem
from ..runner.runs import Runs
from ..sources.scene import Scene
from ..sources.source_text import source_of
from ..views.static_files import FOLDER
from .assets import licences, page_assets
from .browser.library import SiteLibrary, declared_as_utf8
from .browser.page import Page
from .browser.rehearsal import why_not_repeated
from .browser.runs import InlineRuns
from .bundles import Bundles, Files, bundles_of, digest, unpacked, zipped
from .course_files import CourseFiles, course_files
from .downloads import download_all
from .pages import Pages
from .preview import Preview, preview_of
from .rehearsing import failures_on_site

# Of a course's recordings and worlds together. The others are downloaded when they are opened.
MOST_BYTES_AT_FIRST = 500_000
_HEAD_BYTES = 2**16  # enough to tell what kind of scene a file is
_ANY_SCENE = "any-scene.html"


@dataclass
class Site:
    files: Files = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    first_visit_bytes: int = 0


class _Builder:
    def __init__(self, library: SiteLibrary, time_limit: float, tell: Callable[[str], None]) -> None:
        self.library, self.time_limit, self.tell = library, time_limit, tell
        self.site = Site()
        self.scenes: dict[str, dict[str, Any]] = {}  # what the page knows of each
        self.on_demand: Files = {}
        self.previews: dict[Scene, Preview] = {}

    def describe_scenes(self) -> None:
        for scene in self.library.published:
            entry = self.scenes[scene.name] = {"file": scene.path.name}
            if scene.runs_as_code:
                entry["text"] = ""
                with suppress(BrokenScene):  # its page says what is wrong with it
                    entry["text"] = declared_as_utf8(source_of(scene.path))
                entry["version"] = digest({"": entry["text"].encode()})
                entry["isForEditing"] = scene.looks_like_exercise or scene is self.library.blank

    def bundled(self, course: CourseFiles) -> Files:
        """Of a large recording or world that no scene reads, the first download has only the beginning."""
        files, room = dict(course.contents), MOST_BYTES_AT_FIRST
        for scene, file in course.scene_files.items():
            if scene.runs_as_code or file in course.used:
                continue
            content = files[file.name]
            if len(content) > room:
                name = self.scenes[scene.name]["download"] = f"course/{len(self.on_demand)}.bin"
                self.on_demand[name] = gzip.compress(content, 6, mtime=0)
                files[file.name] = content[:_HEAD_BYTES]
            room = max(0, room - len(content))
        return files

    async def rehearse(self, course: CourseFiles, bundles: Bundles) -> None:
        """Raises a Problem if a scene works here, and would fail on the site."""
        if not course.feats:
            return
        self.tell("Trying the course in the site's engine")
        files = unpacked(bundles.runtime) | unpacked(bundles.app)
        failures = await asyncio.to_thread(failures_on_site, files, course.feats, self.time_limit)
        if failures is None:
            self.site.remarks.append(
                "warning: Node.js could not run the site's Python, so no scene was tried in it."
            )
            runs = Runs(self.time_limit, keep_spare=False, is_silent=True)
            try:
                failures = [
                    await why_not_repeated(runs, self.library.find(one.scene), one) for one in course.feats
                ]
            finally:
                await runs.close()
        course.require_none(failures)

    def offer_as_archive(self, bundled: Files) -> None:
        """A student who downloads their code needs its helpers and data, to run it with `ecstep`."""
        if not (scenes := [scene for scene in self.library.own if scene.runs_as_code]):
            return
        cut_short = {entry["file"] for entry in self.scenes.values() if "download" in entry}
        whole = {f"course/{name}": content for name, content in bundled.items() if name not in cut_short}
        self.on_demand["course.zip"] = zipped(whole)
        for scene in (*scenes, self.library.blank):
            self.scenes[scene.name]["hasCourseFiles"] = True

    async def render_previews(self) -> None:
        """A course's scenes run in processes, as anywhere else. The built-in ones need none."""
        for number, scene in enumerate(self.library.published):
            self.tell(f"Drawing the first steps of {scene.name}")
            runs = (
                Runs(self.time_limit, keep_spare=False, is_silent=True)
                if scene.is_in_course
                else InlineRuns(self.library, Page(), 60)
            )
            try:
                preview = self.previews[scene] = await preview_of(self.library, runs, scene)
            except Problem as problem:
                self.site.remarks.append(f"warning: {scene.path.name} cannot be opened: {problem}")
                self.scenes[scene.name]["isForEditing"] = True  # its page has nothing else to show
            else:
                name = self.scenes[scene.name]["preview"] = f"previews/{number}.bin"
                self.on_demand[name] = gzip.compress(msgspec.json.encode(preview.data), 6, mtime=0)
            finally:
                await runs.close()

    async def build(self) -> Site:
        downloads = download_all(self.tell)
        self.describe_scenes()
        course = await course_files(self.library.course, self.time_limit, self.tell)
        self.site.remarks += course.remarks
        self.offer_as_archive(bundled := self.bundled(course))
        bundling = asyncio.create_task(asyncio.to_thread(bundles_of, downloads, bundled))
        with course.alone():
            await self.render_previews()
            self.tell("Compiling the engine")
            await self.rehearse(course, bundles := await bundling)
        self.site.remarks += filter(None, [bundles.remark])
        runtime = f"runtime-{digest({'': bundles.runtime})}.bin"
        settings = {
            "runtime": runtime,
            "engineBytes": len(bundles.runtime) + len(bundles.app),
            "timeLimit": self.time_limit,
            "blank": self.library.blank.name,
            "dropped": self.library.dropped_name,
            "scenes": self.scenes,
        }
        at_first = page_assets(downloads) | {
            "app.bin": bundles.app,
            "site/settings.js": f"export default JSON.parse({json.dumps(json.dumps(settings))});\n".encode(),
        }
        pages = Pages(self.library, "")
        pages.assets = f"assets-{digest(at_first | self.on_demand | {'': pages.start().encode()})}"
        kept = {runtime: bundles.runtime} | {f"{pages.assets}/{name}": one for name, one in at_first.items()}
        kept |= {
            f"{pages.assets}/{_ANY_SCENE}": pages.scene(None).encode(),
            "index.html": pages.start().encode(),
        }
        files = {f"{pages.assets}/{name}": content for name, content in self.on_demand.items()} | kept
        for scene in self.library.published:
            first = self.previews[scene].first if scene in self.previews else None
            files[f"scene/{scene.name}/index.html"] = pages.scene(scene, first).encode()
        files[f"scene/{self.library.dropped_name}/index.html"] = pages.scene(None).encode()
        files["licences.txt"] = licences(downloads)
        files["service-worker.js"] = _service_worker(pages.assets, sorted(kept))
        self.site.files, self.site.first_visit_bytes = files, sum(map(len, kept.values()))
        return self.site


def _service_worker(assets: str, kept: list[str]) -> bytes:
    facts = json.dumps({"assets": assets, "kept": kept, "anyScene": f"{assets}/{_ANY_SCENE}"})
    return f"const SITE = {facts};\n".encode() + Path(FOLDER, "site/build/service-worker.js").read_bytes()


def build_site(library: SiteLibrary, time_limit: float, tell: Callable[[str], None]) -> Site:
    return asyncio.run(_Builder(library, time_limit, tell).build())
