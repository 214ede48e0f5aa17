"""Turn the addresses and symbols of a trace into the sites, source files and layouts of its recording."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from ..... import events as ev
from .....events.base import LINE_BITS
from .....events.layouts import Layout
from .....recording.checks import TooLarge
from ..records import Functions, Loaded
from . import kept
from .binary import Binary, Unknown
from .kept import Build, Place, stamp_of
from .source_files import last_line_of

MOST_BINARIES = 1_000


class Definition(NamedTuple):
    """Of the function behind a system or an observer."""

    site: int = 0
    last_line: int = 0
    function: str = ""
    place: str = ""  # such as main.cpp:12


class ProgramFacts(msgspec.Struct, frozen=True):
    missing: list[str] = []  # sentences, which say what to do
    newer: list[str] = []  # the source files that were changed after the program was built
    kept_in: str = ""
    unusable: str = ""  # why the file beside the trace could not be read
    stamps: dict[str, int] = {}  # of the files on which all this depends

    @property
    def is_outdated(self) -> bool:
        return any(stamp_of(Path(path)) != stamp for path, stamp in self.stamps.items())


class Program:
    """Its questions never fail. Where there is no answer, the site is 0 and `facts` says why."""

    def __init__(self, trace: Path, spare_folder: Path | None = None) -> None:
        trace = trace.absolute()
        self._trace, self._beside, self._spare_folder = trace, kept.kept_beside(trace), spare_folder
        self._binaries: dict[str, Binary] = {}  # by build id
        self._loaded: dict[Loaded, Binary] = {}  # the latest last, as a library may take another's place
        self._functions: dict[int, Functions] = {}
        self._files: dict[tuple[Binary, str], tuple[int, list[str]]] = {}  # the number and the lines of each
        self._calls: dict[int, int | None] = {}
        self._new_sources: list[ev.Event] = []
        self._names: Counter[str] = Counter()
        self._unplaced = 0  # systems and observers
        self._trouble = ""  # with the file beside the trace
        self._unusable = ""
        self._builds_beside: dict[str, Build] = {}
        self._stamps: dict[str, int] = {}

    def learn(self, record: Loaded | Functions) -> None:
        if isinstance(record, Functions):
            self._functions[record.entity] = record
            return
        if record.build_id not in self._binaries:
            self._binaries[record.build_id] = binary = Binary(
                record.build_id, record.path, self._trace, Build()
            )
            self._recall(record.build_id, binary)
            binary.hold()
        if record == next(reversed(self._loaded), None):
            return
        self._loaded.pop(record, None)
        self._loaded[record] = self._binaries[record.build_id]
        self._calls.clear()
        if len(self._loaded) > MOST_BINARIES:
            raise TooLarge(f"a trace names {MOST_BINARIES:,} programs and libraries at most")

    @property
    def names_functions(self) -> bool:
        return bool(self._functions)

    def site_of_call(self, return_addresses: Iterable[int]) -> int:
        """The innermost call comes first. Return the first outside flecs and the standard library."""
        for address in return_addresses:
            if address not in self._calls:
                self._calls[address] = self._site_before(address)
            if (site := self._calls[address]) is not None:
                return site
        return 0

    def definition_of(self, entity: int) -> Definition:
        function = ""  # of flecs's own, which has no source here
        for address, in_context in self._functions[entity].pairs if entity in self._functions else ():
            with suppress(Unknown):
                found = self._callback_at(address)
                if found and found[1].is_in_context:
                    found = self._callback_at(in_context)
                function = function or (found[1].function if found else "")
                if found and found[1].file:
                    binary, place = found
                    site = self._site(binary, place)
                    last_line = last_line_of(self._files[binary, place.file][1], place.line)
                    return Definition(
                        site, last_line, place.function, f"{PurePosixPath(place.file).name}:{place.line}"
                    )
        if entity in self._functions and not function:
            self._unplaced += 1
        return Definition(function=function)

    def layout_of(self, symbol: str, size: int) -> Layout | None:
        for binary in self._binaries.values():
            with suppress(Unknown):
                if layout := binary.layout_of(symbol, size):
                    return layout
        return None

    def with_sources(self, steps: list[ev.Event], systems: Sequence[ev.SystemDeclared]) -> list[ev.Event]:
        """End a frame. Its steps get their sites, after the files that they are the first to need."""
        if self._files:
            _give_sites(steps, systems)
        if any(one.has_news for one in self._binaries.values()):
            self._save()
        sources, self._new_sources = self._new_sources, []
        return sources + steps if sources else steps

    @property
    def facts(self) -> ProgramFacts:
        binaries = self._binaries.values()
        missing = [one.problem for one in binaries if one.problem]
        unread = [
            f"{PurePosixPath(file).name} ({why})" for one in binaries for file, why in one.unread.items()
        ]
        if self._functions and not binaries:
            missing.append("ecstep reads a program's source and layouts only on 64-bit Linux.")
        if self._unplaced and not missing:
            missing.append(
                f"The debug information has no function for {self._unplaced:,} of the systems and observers. "
                "Build every file with -g, and give flecs a function or a lambda, not a std::function."
            )
        if unread:
            missing.append(f"The source was not read of {', '.join(unread[:6])}.")
        sources = [(file, binary.kept.sources.get(file)) for binary, file in self._files]
        return ProgramFacts(
            [*missing, *filter(None, [self._trouble])],
            [PurePosixPath(file).name for file, source in sources if source and source.is_newer],
            self._beside.name if self._files and not self._trouble else "",
            self._unusable,
            {str(path): stamp_of(path) for one in binaries for path in one.looked_for} | self._stamps,
        )

    def _binary_at(self, address: int) -> tuple[Binary, int] | None:
        for loaded in reversed(self._loaded):
            if 0 <= address - loaded.start < loaded.size:
                return self._loaded[loaded], (address - loaded.base) % 2**63
        return None

    def _callback_at(self, address: int) -> tuple[Binary, Place] | None:
        found = self._binary_at(address)
        place = found[0].callback_at(found[1]) if found else None
        return (found[0], place) if found and place else None

    def _site_before(self, return_address: int) -> int | None:
        """Return None for a library's call. An unknown one gives 0, as its caller's line would mislead."""
        found = self._binary_at(return_address - 1)
        try:
            place = found[0].call_at(found[1]) if found else None
        except Unknown:
            return 0
        return self._site(found[0], place) if found and place and place.file else None

    def _site(self, binary: Binary, place: Place) -> int:
        """A file that could not be read has no text, but its name and lines are still of use."""
        if (binary, place.file) not in self._files:
            source, path = binary.kept.sources.get(place.file), PurePosixPath(place.file)
            text = source.text if source else ""
            self._files[binary, place.file] = len(self._files), text.split("\n")
            self._names[path.name] += 1
            name = path.name if self._names[path.name] == 1 else f"{path.parent.name}/{path.name}"
            self._new_sources.append(ev.SourceRead(name, text))
        return self._files[binary, place.file][0] << LINE_BITS | place.line

    def _recall(self, build_id: str, binary: Binary) -> None:
        if not build_id:
            return
        if self._stamps.get(str(self._beside)) != (stamp := stamp_of(self._beside)):
            self._stamps[str(self._beside)] = stamp
            try:
                self._builds_beside = kept.load(self._beside)
            except ValueError as error:
                self._trouble = self._unusable = f"{self._beside.name} cannot be used: {error}."
        binary.kept.add(beside := self._builds_beside.get(build_id, Build()))
        if self._spare_folder:
            with suppress(ValueError):
                binary.kept.add(kept.load(kept.spare_of(self._spare_folder, build_id)).get(build_id, Build()))
        binary.has_news |= binary.kept != beside

    def _save(self) -> None:
        for build_id, binary in self._binaries.items():
            self._recall(build_id, binary)  # another reader of the trace may have got further
            binary.has_news = False
            if self._spare_folder and build_id:
                kept.save_spare(self._spare_folder, build_id, binary.kept)
        try:
            kept.save(self._beside, {build_id: one.kept for build_id, one in self._binaries.items()})
            self._trouble = self._unusable = ""
        except OSError as error:
            self._trouble = (
                f"{self._beside.name} cannot be written ({kept.reason_of(error)}), "
                "so a copy of the trace will lack its source."
            )
        self._stamps[str(self._beside)] = stamp_of(self._beside)


def _give_sites(events: Sequence[ev.Event], systems: Sequence[ev.SystemDeclared]) -> None:
    """A step without a line of its own gets that of its system, or of the step that caused it."""
    for position, event in enumerate(events):
        if not event.site:
            if isinstance(event, _OF_SYSTEM):
                event.site = systems[event.system].site
            elif event.cause:
                event.site = events[position - event.cause].site
            if isinstance(event, _QUEUED):
                event.command.site = event.command.site or event.site


_QUEUED = (ev.Enqueued, ev.BulkEnqueued)
_OF_SYSTEM = (ev.CallbackStarted, ev.SystemStarted, ev.SystemSkipped, ev.ObserverStarted)
