"""The file and line of each address in a unit. pyelftools takes ten times as long to run a line program."""

from bisect import bisect_right
from typing import Any

from .skim import leb128

_COPY, _ADVANCE_ADDRESS, _ADVANCE_LINE, _SET_FILE, _CONSTANT_ADVANCE, _FIXED_ADVANCE = 1, 2, 3, 4, 8, 9
_END, _SET_ADDRESS = 1, 2  # these follow the code 0


class LineTable:
    def __init__(self, unit: Any) -> None:
        program = unit.dwarfinfo.line_program_for_CU(unit)
        data = program.stream.getvalue()[program.program_start_offset : program.program_end_offset]
        self._rows = _rows(data, program.header)
        self._addresses = sorted(self._rows)

    def at(self, address: int) -> tuple[int, int]:
        """Return the number of the file, and the line, which is 0 where there is none."""
        position = bisect_right(self._addresses, address)
        return self._rows[self._addresses[position - 1]] if position else (0, 0)


def _rows(data: bytes, header: Any) -> dict[int, tuple[int, int]]:
    first_special, step = header["opcode_base"], header["minimum_instruction_length"]
    line_base, line_range = header["line_base"], header["line_range"]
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
            for _ in range(header["standard_opcode_lengths"][code - 1]):
                number, at = leb128(data, at)
            if code == _ADVANCE_ADDRESS:
                address += number * step
            elif code == _ADVANCE_LINE:
                line += number - (1 << 7 * (at - start) if data[at - 1] & 64 else 0)
            elif code == _SET_FILE:
                file = number
    return rows
