"""The replayed world, together with what the trace's ids and tables have become in it."""

from ...inferred.replayed import Replayed
from .ids import FIRST_KINDS, Ids


class TracedWorld(Replayed):
    def __init__(self, shows_built_in: bool) -> None:
        super().__init__()
        for spec in FIRST_KINDS:
            self.declare_kind(spec)
        self.ids = Ids(self.registry, self.names, self.declare_kind, shows_built_in)
