"""Which files of a course's folder are published: its scenes, and what those use when they run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ..problems import Problem
from ..sources.scene import Scene
from ..teaching.course import Course
from .browser.rehearsal import Feat
from .bundles import Files
from .named_files import named_by, named_by_check
from .usage import MOST_RUNS, usage_of


def is_private(name: Path) -> bool:
    """`name` is a path within the course's folder."""
    is_solution = any(folder.casefold() == "solutions" for folder in name.parent.parts)
    return is_solution or any(part.startswith(".") for part in name.parts)


@dataclass
class CourseFiles:
    folder: Path = field(default_factory=Path)
    scene_files: dict[Scene, Path] = field(default_factory=dict)
    used: set[Path] = field(default_factory=set)  # and published
    withheld: dict[Scene, set[Path]] = field(default_factory=dict)  # used, but private
    contents: Files = field(default_factory=dict)
    feats: list[Feat] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def is_private(self, file: Path) -> bool:
        """A link is as private as its target."""
        places = (place for place in (file, file.resolve()) if place.is_relative_to(self.folder))
        return any(is_private(place.relative_to(self.folder)) for place in places)

    def name_of(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()

    def listed(self, files: Iterable[Path]) -> str:
        return ", ".join(sorted(map(self.name_of, files)))

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Meanwhile the scenes find only the published files, so that no preview shows any other."""
        with TemporaryDirectory(ignore_cleanup_errors=True) as copy:
            for name, content in self.contents.items():
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                Path(copy, name).write_bytes(content)
            for scene in self.scene_files:
                scene.folder = Path(copy)
            yield

    def require_none(self, failures: list[str]) -> None:
        """There is one for each feat, and it is empty if the site can do that too."""
        lines: dict[str, str] = {}
        scenes = {scene.name: scene for scene in self.scene_files}
        for feat, failure in zip(self.feats, failures, strict=False):
            if failure and feat.scene not in lines:
                scene = scenes[feat.scene]
                settings = ", ".join(f"{name}={value}" for name, value in feat.settings.items())
                under = f" with {settings}" if settings else ""
                line = f"{self.scene_files[scene].name}{under}: {failure.splitlines()[0]}"
                if withheld := self.withheld[scene]:
                    line += f"\n    It uses what is never published: {self.listed(withheld)}."
                lines[feat.scene] = line
        if lines:
            raise Problem(
                "Nothing was written, since these scenes run here but would fail on the site:\n"
                + "".join(f"  {line}\n" for line in lines.values())
                + "On a site a scene starts in the course's folder, and has only the files published from "
                "there, numpy, msgspec, and the standard library without its network, threads and processes. "
                "To hold a scene back, put _ in front of its name."
            )


async def course_files(course: Course | None, time_limit: float, tell: Callable[[str], None]) -> CourseFiles:
    if course is None:
        return CourseFiles()
    folder = course.folders[0].resolve()
    own = {scene: folder / course.file_of(scene).name for scene in course.scenes}
    files, named = CourseFiles(folder, own), set[Path]()
    if links := [file for file in own.values() if files.is_private(file)]:
        raise Problem(
            f"These are links to files that are never published: {files.listed(links)}. "
            "Put _ in front of their names, or copy the files."
        )
    for scene, file in own.items():
        if scene.runs_as_code:
            tell(f"Finding the files that {file.name} uses")
            named |= await _take_in(files, scene, time_limit)
        kept = (folder / one.name for one in scene.kept_files())
        files.used |= {one for one in kept if one.is_file() and not files.is_private(one)}
    published = {*own.values(), *files.used}
    files.contents = {files.name_of(file): file.read_bytes() for file in published}
    if others := published - set(own.values()):
        files.remarks.append(f"note: also published, as a scene uses them: {files.listed(others)}.")
    if unused := [file for file in named - published if not files.is_private(file)]:
        files.remarks.append(
            f"note: named in the code but used by no run, and so not published: {files.listed(unused)}. "
            "If a scene needs one later, import or read it at the top of its file."
        )
    return files


async def _take_in(files: CourseFiles, scene: Scene, time_limit: float) -> set[Path]:
    """Return the files that its code names."""
    folder, file = files.folder, files.scene_files[scene]
    usage = await usage_of(scene, folder, time_limit)
    inside = (one for one in usage.files if one.is_relative_to(folder) and "__pycache__" not in one.parts)
    # An unsolved exercise ends its check early, so no run shows all that the check will use.
    used = {*inside, *named_by_check(file, folder)}
    files.withheld[scene] = withheld = set(filter(files.is_private, used))
    files.used |= used - withheld
    files.feats += usage.feats
    named = named_by(file, folder)
    warnings = [
        f"{importer.name} imports {package}, which a site does not have."
        for importer, package in named.missing
        if not any(package in (one.stem, *one.parent.relative_to(folder).parts) for one in used)
    ]
    if withheld:
        warnings.append(f"{file.name} must do without what is never published: {files.listed(withheld)}.")
    if usage.failure:
        warnings.append(f"{file.name} stops with an error: {usage.failure.splitlines()[0]}")
    if usage.is_cut_short:
        warnings.append(
            f"{file.name} was run under only {MOST_RUNS} of its settings, so a file may be missing."
        )
    files.remarks += [f"warning: {warning}" for warning in dict.fromkeys(warnings)]
    return named.files
