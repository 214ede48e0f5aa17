"""The files of a unit, and the file and line of each address in it.

pyelftools is slow at running a line program, and a forged count of files keeps it busy for ever.
"""

import posixpath
import struct
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from .skim import Sections, attribute, leb128, string_at, values_at

_COPY, _ADVANCE_ADDRESS, _ADVANCE_LINE, _SET_FILE, _CONSTANT_ADVANCE, _FIXED_ADVANCE = 1, 2, 3, 4, 8, 9
_END, _SET_ADDRESS = 1, 2  # these follow the code 0
_PATH, _FOLDER = 1, 2
_MOST_FILES = 100_000


class _Rules(NamedTuple):
    step: int
    line_base: int
    line_range: int
    first_special: int
    argument_counts: bytes


class LineTable:
    def __init__(self, sections: Sections, at: int) -> None:
        data = sections.lines
        number, width, at = ("<Q", 8, at + 4) if data.startswith(b"\xff" * 4, at) else ("<I", 4, at)
        self._sections, self._width = sections, width
        end, version = at + width + struct.unpack_from(number, data, at)[0], data[at + width]
        at += width + (4 if version >= 5 else 2)
        self._program = data[at + width + struct.unpack_from(number, data, at)[0] : end]
        step, at = data[at + width], at + width + (3 if version >= 4 else 2)
        base, range_, first = struct.unpack_from("<bBB", data, at)
        self._rules = _Rules(step, base, range_, first, data[at + 3 : at + 2 + first])
        self._folders, self._files = (self._lists if version >= 5 else self._old_lists)(at + 2 + first)
        self.size = len(self._program) + len(self._folders) + len(self._files)

    def path(self, file: int) -> bytes:
        """It may be relative to the unit's folder, and is empty if there is no such file."""
        if not 0 <= file < len(self._files):
            return b""
        name, folder = self._files[file]
        return posixpath.join(self._folders[folder], name)

    def at(self, address: int) -> tuple[int, int]:
        """Return the number of the file, and the line, which is 0 where there is none."""
        position = bisect_right(self._rows, address, key=lambda row: row[0])
        return self._rows[position - 1][1] if position else (0, 0)

    @cached_property
    def _rows(self) -> list[tuple[int, tuple[int, int]]]:
        return sorted(_run(self._program, self._rules).items())

    def _lists(self, at: int) -> tuple[list[bytes], list[tuple[bytes, int]]]:
        folders, at = self._list(at)
        # The first folder is the unit's own, which the caller adds.
        return [b"", *(name for name, _ in folders[1:])], self._list(at)[0]

    def _list(self, at: int) -> tuple[list[tuple[bytes, int]], int]:
        sections, data, found, attributes = self._sections, self._sections.lines, [], []
        strings = {0x08: data, 0x0E: sections.strings, 0x1F: sections.line_strings}  # by form
        count, at = data[at], at + 1
        for _ in range(count):
            name, at = leb128(data, at)
            form, at = leb128(data, at)
            attributes.append(attribute(name, form, self._width))
        count, at = leb128(data, at)
        if count > _MOST_FILES or len(attributes) > 8:
            raise ValueError("a unit has too many files")
        for _ in range(count):
            values, at = values_at(data, at, tuple(attributes))
            form, place = values[_PATH]
            found.append((string_at(strings[form], place), values.get(_FOLDER, (0, 0))[1]))
        return found, at

    def _old_lists(self, at: int) -> tuple[list[bytes], list[tuple[bytes, int]]]:
        data, folders, files = self._sections.lines, [b""], [(b"", 0)]
        while name := string_at(data, at):
            folders.append(name)
            at += len(name) + 1
        at += 1
        while name := string_at(data, at):
            folder, at = leb128(data, at + len(name) + 1)
            files.append((name, folder))
            at = leb128(data, leb128(data, at)[1])[1]  # past its time and size
        return folders, files


def _run(data: bytes, rules: _Rules) -> dict[int, tuple[int, int]]:
    step, line_base, line_range, first_special, argument_counts = rules
    rows: dict[int, tuple[int, int]] = {}
    at, address, file, line, is_dropped = 0, 0, 1, 1, False
    while at < len(data):
        code, at = data[at], at + 1
        if code >= first_special or code == _COPY:
            if code != _COPY:
                address += (code - first_special) // line_range * step
                line += (code - first_special) % line_range + line_base
            if not is_dropped:
                rows[address] = file, line
        elif not code:
            size, at = leb128(data, at)
            if data[at] == _END:
                rows.setdefault(address, (0, 0))
                address, file, line = 0, 1, 1
            elif data[at] == _SET_ADDRESS:
                address = int.from_bytes(data[at + 1 : at + min(size, 9)], "little")
                is_dropped = not address  # by the linker
            at += size
        elif code == _CONSTANT_ADVANCE:
            address += (255 - first_special) // line_range * step
        elif code == _FIXED_ADVANCE:
            address, at = address + int.from_bytes(data[at : at + 2], "little"), at + 2
        else:
            start, number = at, 0
            for _ in range(argument_counts[code - 1]):
                number, at = leb128(data, at)
            if code == _ADVANCE_ADDRESS:
                address += number * step
            elif code == _ADVANCE_LINE:
                line += number - (1 << 7 * (at - start) if data[at - 1] & 64 else 0)
            elif code == _SET_FILE:
                file = number
    return rows
