"""Pieces of advice that several kinds of finding give."""

from collections.abc import Iterable

from ...narration import wording
from ...recording.catalog import Catalog


def all_systems(names: Catalog, systems: Iterable[int]) -> str:
    return all_of(map(names.system, systems))


def all_of(items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    return wording.listed(distinct, len(distinct))


def reorder(names: Catalog, moved: int, where: str, other: int) -> str:
    """Say how to run one system "before" or "after" another."""
    system, fixed = names.systems[moved], names.systems[other]
    if not fixed.phase:  # the program runs it by hand, or in a pipeline of its own
        return f"run {system.name} {where} {fixed.name}"
    setting = f"the phase {fixed.phase}" if (names.provenance.engine == "flecs") else f"phase={fixed.phase}"
    phase = "" if system.phase == fixed.phase else f"give it {setting}, and "
    return f"run {system.name} {where} {fixed.name}: {phase}declare it {where} {fixed.name}"


def merge_deletes(names: Catalog, deleter: int, reader: int) -> str:
    return f"Add [out] *() to {names.system(deleter)}'s query and [in] *() to {names.system(reader)}'s"
