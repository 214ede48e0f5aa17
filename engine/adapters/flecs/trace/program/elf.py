"""The debug information of one ELF file. The file is only read, and no link in it is followed."""

from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

from elftools.dwarf.die import DIE
from elftools.dwarf.enums import ENUM_DW_TAG
from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.elffile import ELFFile

from .skim import Sections, Skim

MOST_BYTES = 2**30  # of debug information, unpacked
_MOST_SECTIONS = 1_000
_MOST_LINKS = 8


class Unusable(Exception):
    """Its text follows the program's name in a sentence."""


class DebugInfo:
    """All is in memory, so the program may be rebuilt meanwhile. Damage can raise any Exception."""

    def __init__(self, file: IO[bytes], build_id: str) -> None:
        elf = ELFFile(file)
        if elf.num_sections() > _MOST_SECTIONS:
            raise ValueError("it has too many sections")
        sections = list(elf.iter_sections())
        notes = (note for one in sections if one.name == ".note.gnu.build-id" for note in one.iter_notes())  # type: ignore[attr-defined]
        if next((note["n_desc"] for note in notes), None) != build_id:
            raise Unusable("has been rebuilt since. Record again to see its source")
        # pyelftools would unpack those without limit.
        if any(one.name.startswith(".zdebug") or (one.compressed and not one.data_size) for one in sections):
            raise Unusable("has debug information in an old packed form. Build it without -gz=zlib-gnu")
        if not elf.has_section(".debug_info"):
            raise Unusable("has no debug information. Build it with -g, do not strip it, and record again")
        if sum(one.data_size for one in sections if "debug" in one.name or ".eh_" in one.name) > MOST_BYTES:
            raise Unusable(f"has more than the {MOST_BYTES >> 30} GB of debug information that ecstep reads")
        self.dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)

    @cached_property
    def skim(self) -> Skim:
        dwarf = self.dwarf
        parts: list[Any] = [
            dwarf.debug_info_sec,
            dwarf.debug_abbrev_sec,
            dwarf.debug_str_sec,
            dwarf.debug_str_offsets_sec,
            dwarf.debug_addr_sec,
            dwarf.debug_line_sec,
            dwarf.debug_line_str_sec,
        ]
        skim = Skim(Sections(*(part.stream.getvalue() if part else b"" for part in parts)))
        for unit in dwarf.iter_CUs():
            skim.add(unit)
        if not skim.functions:
            raise Unusable("has too little debug information. Build it with -g, and without -gsplit-dwarf")
        return skim

    def entry(self, offset: int) -> DIE:
        return self.dwarf.get_DIE_from_refaddr(offset)

    def children(self, entry: DIE, *tags: str) -> list[DIE]:
        unit: Any = entry.cu
        wanted = {ENUM_DW_TAG[f"DW_TAG_{tag}"] for tag in tags}
        return [self.entry(offset) for tag, offset in self.skim.children(unit, entry.offset) if tag in wanted]

    def ranges_of(self, entry: DIE) -> Iterator[range]:
        """The addresses of its code."""
        low, high = value_of(entry, "low_pc"), entry.attributes.get("DW_AT_high_pc")
        if low is not None and high:
            yield range(low, value_of(entry, "high_pc") + (0 if "addr" in high.form else low))
        elif (offset := value_of(entry, "ranges")) is not None and (lists := self.dwarf.range_lists()):
            base = value_of(entry.cu.get_top_DIE(), "low_pc") or 0
            for one in lists.get_range_list_at_offset(offset, entry.cu):  # type: ignore[arg-type]
                self.skim.spend(16)
                if isinstance(one, BaseAddressEntry):
                    base = one.base_address
                else:
                    start = 0 if one.is_absolute else base
                    yield range(start + one.begin_offset, start + one.end_offset)


def value_of(entry: DIE, name: str) -> Any:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return attribute and attribute.value


def name_of(entry: DIE) -> str:
    return str(value_of(entry, "name") or b"", "utf-8", "replace")


def linked(entry: DIE, name: str = "type") -> DIE | None:
    return entry.get_DIE_from_attribute(f"DW_AT_{name}") if f"DW_AT_{name}" in entry.attributes else None


def origins_of(function: DIE) -> list[DIE]:
    """An entry leaves out what its abstract form or its declaration says, so those follow it here."""
    found = [function]
    while len(found) < _MOST_LINKS and (
        origin := linked(found[-1], "abstract_origin") or linked(found[-1], "specification")
    ):
        found.append(origin)
    return found


def without_aliases(type_: DIE | None) -> Iterator[DIE]:
    """Yield the type, and what it stands for if it is a typedef or has a qualifier."""
    for _ in range(4 * _MOST_LINKS):
        if type_ is None:
            return
        yield type_
        is_alias = type_.tag in (
            "DW_TAG_typedef",
            "DW_TAG_const_type",
            "DW_TAG_volatile_type",
            "DW_TAG_atomic_type",
        )
        type_ = linked(type_) if is_alias else linked(type_, "signature")
