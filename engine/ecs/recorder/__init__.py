"""The engine's end of a recording."""

from collections.abc import Callable

from ...storage.listener import Cursor
from .deaths import Deaths
from .emitter import Emitter
from .watch import Watches


class Recorder(Emitter):
    """It is the storage's listener, and knows what events must say about the moment."""

    def __init__(self) -> None:
        super().__init__()
        self.watches = Watches(self)
        self.deaths = Deaths(self)
        self.cursor = Cursor()  # that of the stage which is running
        self.in_batch = False
        self.after_frame: list[Callable[[], None]] = []
