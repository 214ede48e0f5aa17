"""Keep the garbage collector out of the way while a large world is made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Millions of objects are made and none is garbage, so its walks would double the time for nothing."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()  # and back: that makes them old at once, where ageing would walk them twice
            gc.unfreeze()
        gc.enable()
