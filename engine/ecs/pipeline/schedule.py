"""Work out where the sync points go, from what the systems' queries say they write and read."""

from ...query.sync_rules import Announcements, Sync
from .system import System


def sync_points(systems: list[System]) -> dict[int, Sync]:
    """Return the sync points that annotations and threads ask for, by the next system's position."""
    found = {}
    queued, previous = Announcements(), None
    for position, system in enumerate(systems):
        terms = system.query.terms
        if sync := queued.sync_before(system.number, terms) or _change_of_threading(previous, system):
            found[position], queued = sync, Announcements()
        if not system.query.active:
            continue
        previous = system
        if system.immediate:
            queued = Announcements()  # it has sync points of its own
        else:
            queued.add(system.number, terms)
    return found


def _change_of_threading(previous: System | None, system: System) -> Sync | None:
    """Workers must all stop before the main thread goes on alone, and the other way round."""
    if previous and system.query.active and previous.multi_threaded != system.multi_threaded:
        return Sync("threads", previous.number, None, system.number)
    return None
