"""What a run found."""

import csv
import io
from collections.abc import Collection

from msgspec import Struct, structs

from .population import USUAL_SHARE


class Measurement(Struct, frozen=True):
    """One object of the JSON, and one line of the CSV."""

    task: str
    representation: str
    share: float
    rows_visited: int
    median_us: float
    q1_us: float
    q3_us: float
    repeats: int
    creatures: int  # fewer than the run's, where the representation cannot hold that many
    hungry: int
    code: str
    bytes: int | None = None
    state_bytes: int | None = None  # how much of `bytes` the states add


class Report(Struct, frozen=True):
    creatures: int
    seconds: float
    machine: str
    measurements: list[Measurement]

    def get(self, task: str, representation: str, share: float = USUAL_SHARE) -> Measurement:
        wanted = task, representation, share
        return next(m for m in self.measurements if (m.task, m.representation, m.share) == wanted)

    def comparable(self, task: str, among: Collection[str] = ()) -> list[Measurement]:
        """At the usual share, without whatever was measured on fewer creatures."""
        return [
            m
            for m in self.measurements
            if (m.task, m.share, m.creatures) == (task, USUAL_SHARE, self.creatures)
            and (not among or m.representation in among)
        ]

    def as_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text).writerows([Measurement.__struct_fields__, *map(structs.astuple, self.measurements)])
        return text.getvalue()
