"""What the measuring process tells the server, one JSON line each."""

from msgspec import Struct

from .results import Report


class Progress(Struct, tag=True):
    done: int
    steps: int
    doing: str


class Finished(Struct, tag=True):
    report: Report


class Failed(Struct, tag=True):
    why: str


Message = Progress | Finished | Failed
