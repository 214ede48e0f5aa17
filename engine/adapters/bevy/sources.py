"""The game's source files, and the lines in them that the trace refers to."""

import re

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...recording.checks import require
from . import records as rec
from .functions import Function, functions_in, may_be_module, without_arguments

_MOST_PLACES = 1 << 22
_UNDECLARED = -1
_TRIGGERING = re.compile(r"bevy_ecs.*observer.runner\.rs$")


class Sources:
    def __init__(self) -> None:
        self.newer: list[str] = []  # than the program
        self.triggers: set[int] = set()  # the places where Bevy marks an Observer that is triggered
        self._unsent: list[ev.Event] = []
        self._sources: dict[str, rec.Source] = {}
        self._numbers: dict[str, int] = {}  # of those that a site refers to
        self._functions: dict[str, list[tuple[str, Function]]] = {}  # by name
        self._with_main: set[str] = set()
        self._places: dict[int, rec.Place] = {}
        self._sites = np.zeros(1, np.int64)  # by place

    def add_file(self, source: rec.Source) -> None:
        if source.file in self._sources:
            return
        # In a workspace, the plugin finds a program's file by a shorter name than Bevy later gives it.
        twins = (one for one in self._sources.values() if one.text == source.text)
        if twin := next((one for one in twins if source.file.endswith(f"/{one.file}")), None):
            self._sources[source.file] = twin
            return
        self._sources[source.file] = source
        for function in functions_in(source.text):
            self._functions.setdefault(function.path[-1], []).append((source.file, function))
            if function.path == ("main",):
                self._with_main.add(source.file)

    def add_place(self, place: rec.Place) -> None:
        require(rec.NO_PLACE < place.number < _MOST_PLACES, f"a place has the number {place.number}")
        if place.number >= len(self._sites):
            self._sites = np.append(self._sites, np.full(place.number, _UNDECLARED))
        if _TRIGGERING.search(place.file[-200:]):
            self.triggers.add(place.number)
        self._places[place.number] = place
        self._sites[place.number] = self._site(place.file, place.line)

    def _site(self, file: str, line: int) -> int:
        if not (file in self._sources and 0 < line < 1 << ev.LINE_BITS):
            return 0
        if (file := self._sources[file].file) not in self._numbers:
            self._numbers[file], source = len(self._numbers), self._sources[file]
            self._unsent.append(ev.SourceRead(file, source.text))
            self.newer += [file] if source.is_newer else []
        return self._numbers[file] << ev.LINE_BITS | line

    def site(self, place: int) -> int:
        """A line outside the game's own files has none."""
        require(place == rec.NO_PLACE or place in self._places, f"place {place} is never declared")
        return int(self._sites[place])

    def sites(self, places: Array) -> Array:
        """Each has passed `site`."""
        return self._sites.take(places)

    def label(self, place: int) -> str:
        found = self._places.get(place)
        return f"{found.file}:{found.line}" if found else ""

    def lines_of(self, path: str) -> tuple[int, int]:
        """Return the site and the last line of the one function that it names, as in a Pipe, or zeros."""
        paths = [one.split("::") for one in re.split(r"[(), ]", without_arguments(path).replace("r#", ""))]
        found = [
            (self._site(file, function.first_line), function.last_line)
            for parts in paths
            for file, function in self._functions.get(parts[-1], ())
            if tuple(parts[-len(function.path) :]) == function.path
            and may_be_module(parts[: -len(function.path)], file, file in self._with_main)
        ]
        return found[0] if len(found) == 1 else (0, 0)

    def take_unsent(self) -> list[ev.Event]:
        files, self._unsent = self._unsent, []
        return files
