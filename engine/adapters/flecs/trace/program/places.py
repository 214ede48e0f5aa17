"""Where in the game's own source an address of code lies."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from elftools.dwarf.die import DIE

from .elf import DebugInfo, linked, name_of, origins_of, value_of, without_aliases
from .kept import Place
from .line_table import LineTable

_LIBRARY = re.compile(
    r"^/usr/(include|lib)/|/include/c\+\+/|(^|/)(flecs\.[ch]|ecstep\.h)$|/flecs/(addons|private|datastructures)/"
)
_OF_LAMBDA = ("_FUN", "__invoke")  # the function of a lambda that has become a pointer
_BLOCKS = ("inlined_subroutine", "lexical_block", "try_block", "catch_block")


class Places:
    def __init__(self, info: DebugInfo) -> None:
        self._info = info
        self._lines = cache(self._lines_of)
        self._blocks = cache(self._blocks_of)

    def of_callback(self, address: int) -> Place | None:
        """In C++ the function is one of flecs's, in a class whose first template argument is the game's."""
        function = self._function_at(address)
        if function is None:
            return None
        if place := self._declared_at(function):
            return place
        declaration = self._info.skim.functions.get(origins_of(function)[-1].offset)
        if not (declaration and declaration.owner):
            return Place(function=name_of(function))
        owner = self._info.entry(declaration.owner.offset)
        if name_of(origins_of(function)[-1]) in _OF_LAMBDA:
            return self._callable(owner)
        argument = next(iter(self._info.children(owner, "template_type_param")), None)
        types = [*without_aliases(argument and linked(argument))]
        if not types:
            return None
        return (
            Place(is_in_context=True) if types[-1].tag == "DW_TAG_pointer_type" else self._callable(types[-1])
        )

    def of_call(self, address: int) -> Place | None:
        """Where functions were inlined, this is the innermost line that is the game's own."""
        function = self._function_at(address)
        if function is None:
            return None
        unit, blocks = function.cu, [*self._blocks_at(function, address)][::-1]
        calls = [(value_of(one, "call_file"), value_of(one, "call_line")) for one in blocks]
        places = (self._place(unit, file, line) for file, line in [self._lines(unit).at(address), *calls])
        return next(filter(None, places), None)

    def _callable(self, type_: DIE) -> Place | None:
        """A lambda has no name, and compilers differ in which of its parts have a line."""
        members = self._info.children(type_, "subprogram", "member")
        operators = [one for one in members if name_of(one).startswith("operator()")]
        place = next(filter(None, map(self._declared_at, [*operators, type_, *members])), None)
        name = name_of(type_)
        return place and Place(place.file, place.line, "" if name.startswith("<") else name)

    def _declared_at(self, entry: DIE) -> Place | None:
        origins = origins_of(entry)
        with_file = next((one for one in origins if "DW_AT_decl_file" in one.attributes), None)
        line = next(filter(None, (value_of(one, "decl_line") for one in origins)), 0)
        name = next(filter(None, map(name_of, origins)), "")
        if with_file is None:
            return None
        name = "" if name in _OF_LAMBDA else name
        return self._place(with_file.cu, value_of(with_file, "decl_file"), line, name)

    def _place(self, unit: Any, file: int, line: int, function: str = "") -> Place | None:
        if not line or not (name := self._lines(unit).path(file)):
            return None
        folder = value_of(unit.get_top_DIE(), "comp_dir") or b""
        path = posixpath.normpath(posixpath.join(folder, name)).decode(errors="replace")
        return None if _LIBRARY.search(path) else Place(path, line, function)

    def _lines_of(self, unit: Any) -> LineTable:
        skim = self._info.skim
        table = LineTable(skim.sections, value_of(unit.get_top_DIE(), "stmt_list"))
        skim.spend(table.size)
        return table

    @cached_property
    def _starts(self) -> list[tuple[int, int]]:
        info = self._info
        pieces = [
            (one.start, offset)
            for offset in info.skim.in_pieces
            for one in info.ranges_of(info.entry(offset))
        ]
        return sorted([*info.skim.starts.items(), *pieces])

    def _function_at(self, address: int) -> DIE | None:
        if offset := self._info.skim.starts.get(address):
            return self._info.entry(offset)
        position = bisect_right(self._starts, address, key=lambda start: start[0])
        function = self._info.entry(self._starts[position - 1][1]) if position else None
        return (
            function if function and any(address in one for one in self._info.ranges_of(function)) else None
        )

    def _blocks_of(self, entry: DIE) -> list[tuple[DIE, list[range]]]:
        return [(one, [*self._info.ranges_of(one)]) for one in self._info.children(entry, *_BLOCKS)]

    def _blocks_at(self, entry: DIE, address: int) -> Iterator[DIE]:
        """From the outermost inwards."""
        for block, ranges in self._blocks(entry):
            if any(address in one for one in ranges):
                yield block
                yield from self._blocks_at(block, address)
                return
