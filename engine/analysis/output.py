"""What a program has printed by a step."""

from bisect import bisect_right
from weakref import WeakKeyDictionary

from ..events.base import Printed
from ..recording.recording import Recording

# Each recording's last answer, whose steps may lie on more pages than fit in memory.
_known: WeakKeyDictionary[Recording, dict[int, tuple[Printed, ...]]] = WeakKeyDictionary()


def last_output(recording: Recording, step: int, most: int) -> list[tuple[int, tuple[Printed, ...]]]:
    """Return the last steps up to this one that carry output, each with it."""
    steps, known = recording.outline.printing, _known.get(recording, {})
    stop = bisect_right(steps, step)
    _known[recording] = found = {
        at: known.get(at) or recording.event(at).output for at in steps[max(stop - most, 0) : stop]
    }
    return list(found.items())
