"""Work out where the sync points go, from what the systems' queries say they write and read."""

from ...query.sync_rules import Stretch, Sync
from .system import System


def sync_points(systems: list[System], synced: set[System]) -> dict[int, Sync]:
    """Return the sync points that annotations and threads ask for, by the next system's position.

    A what-if edit has asked for one before each of `synced`.
    """
    found, ran = {}, Stretch()
    for position, system in enumerate(systems):
        terms, is_active = system.query.terms, system.query.active
        sync = ran.sync_before(system.number, terms, system.multi_threaded if is_active else None)
        if sync := sync or (Sync("edit", reader=system.number) if system in synced else None):
            found[position], ran = sync, Stretch()
        if is_active and system.immediate:  # it has sync points of its own
            ran, terms = Stretch(), ()
        if is_active:
            ran.add(system.number, terms, system.multi_threaded)
    return found
