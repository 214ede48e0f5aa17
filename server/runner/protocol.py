"""Messages between the server and a worker: MessagePack, each with its length in front."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeAlias

import msgspec
from msgspec import Struct

from ecstep import Stop
from ecstep.cures.trials import Goal, Outcome

from ..sources.files import Stamp
from ..sources.settings import Parameter, Value
from ..sources.verdict import Assignment, Verdict

LENGTH = struct.Struct("<Q")


class Load(Struct, tag=True):
    path: str
    time_limit: float
    memory_limit: int
    most_frame_bytes: int  # of encoded events
    silent: bool = False  # a second run, whose printing would only repeat the first's
    folder: str = ""  # the scene runs as if its file lay there, and starts there
    original: tuple[str, str] | None = None  # the file whose EXERCISE counts, and the folder for that
    reports_reads: bool = False  # the data files that it reads in `folder` count as imported


class Start(Struct, tag=True):
    settings: dict[str, Value]
    careful_from: int | None = None  # the frame from which each line and event is sent at once
    is_trial: bool = False  # check the exercise, and send no events


class Probe(Struct, tag=True):
    """In place of Start, and as often as wanted: run the scene afresh, and send only the outcome."""

    settings: dict[str, Value]
    goal: Goal
    seconds: float


class Advance(Struct, tag=True):
    """Run until this frame, and whatever follows it before the next, is over, or for a moment at most."""

    frame: int


class Loaded(Struct, tag=True):
    parameters: tuple[Parameter, ...]
    docstring: str
    tour: tuple[Stop, ...] = ()
    assignment: Assignment | None = None


class Imported(Struct, tag=True):
    """The scene is about to read this file as a module, or has looked for a module here in vain."""

    path: bytes
    stamp: Stamp


class Events(Struct, tag=True):
    encoded: bytes
    ends_frame: int = -1  # the frame of which these are the last


class Paused(Struct, tag=True):
    frame: int


class Stopped(Struct, tag=True):
    message: str
    is_abrupt: bool = False  # the worker died or hung, and could not say where


class Judged(Struct, tag=True):
    """The answer to a trial, which sends Paused when it comes to the check."""

    verdict: Verdict


class Probed(Struct, tag=True):
    outcome: Outcome


class Line(Struct, tag=True):
    place: str


Request: TypeAlias = Load | Start | Probe | Advance
Reply: TypeAlias = Loaded | Imported | Events | Paused | Stopped | Judged | Probed | Line


class WorkerLink(Protocol):
    """The server's end of a worker. In a static site the worker is no process, but speaks the same."""

    on_import: Callable[[Path, Stamp], None]

    @property
    def is_running(self) -> bool: ...

    def send(self, request: Request) -> None: ...

    async def receive(self, time_limit: float) -> Reply: ...

    async def close(self) -> None: ...


decode_request = msgspec.msgpack.Decoder(Request).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode


def pack(message: Request | Reply) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body
