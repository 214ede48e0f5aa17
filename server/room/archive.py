"""The votes on disk, where only this user can read them, so that they outlast ecstep.

Each lecture has a CSV file of totals, which stays. Beside it is the room's state, from which a restart goes
on. That holds single votes, and is removed at the first start that finds it too old to go on from.
"""

import asyncio
import os
import re
import secrets
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct
from platformdirs import user_data_path

from ecstep.recording.replacing import replace_whole

from ..viewer.hold import Hold
from .polls import Polls
from .tallies import tallies_csv

RESUME_SECONDS = 30 * 60
REST_SECONDS = 0.05  # between two writes, so that a hall's votes are written together
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)-[0-9a-f]+")


class RoomState(Struct):
    polls: Polls
    holds: dict[str, Hold | None]  # by the scene's name


class _Stored(Struct):
    files: list[bytes]  # what was served
    server: tuple[int, float] | None  # its process and when that began, until it stops
    room: RoomState


def votes_folder() -> Path:
    return user_data_path("ecstep", appauthor=False) / "votes"


def _is_running(pid: int, started_at: float) -> bool:
    try:
        process = psutil.Process(pid)
        return process.create_time() == started_at and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class VoteArchive:
    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        """It takes up the lecture that was last given with these files, if that was only a moment ago."""
        self.folder = folder
        self.room = RoomState(Polls(), {})
        self.problem = ""  # why the last write failed
        self._files = [os.fsencode(path.resolve()) for path in files]
        self._server: tuple[int, float] | None = os.getpid(), psutil.Process().create_time()
        self._name = f"{time.strftime('%Y-%m-%d-%H%M')}-{secrets.token_hex(3)}"
        self._next_write: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()
        self._resume()

    @property
    def path(self) -> Path:
        return self.folder / f"{self._name}.csv"

    def earlier(self) -> dict[str, str]:
        """The names of the other lectures' files, the latest first, and when each lecture began."""
        found = (_NAME.fullmatch(path.stem) for path in sorted(self.folder.glob("*.csv"), reverse=True))
        return {f"{one[0]}.csv": one.expand(r"\1 \2:\3") for one in found if one and one[0] != self._name}

    def _resume(self) -> None:
        for path in sorted(self.folder.glob("*.room")):
            with suppress(OSError, msgspec.DecodeError):  # its totals are still in the CSV file
                if time.time() - path.stat().st_mtime > RESUME_SECONDS:
                    path.unlink()
                    continue
                stored = msgspec.msgpack.decode(path.read_bytes(), type=_Stored)
                if stored.files == self._files and not (stored.server and _is_running(*stored.server)):
                    self._name, self.room = path.stem, stored.room
        self.room.polls.resume()
        self._writer()()  # so that no other ecstep takes it up too

    def store(self) -> asyncio.Future[None]:
        """Write the room soon. Whoever awaits the result knows that the room as it is now was written."""
        self._next_write = self._next_write or asyncio.create_task(self._store())
        return asyncio.shield(self._next_write)

    async def _store(self) -> None:
        await self._writing.acquire()
        self._next_write = None
        try:
            await asyncio.to_thread(self._writer())
        finally:
            asyncio.get_running_loop().call_later(REST_SECONDS, self._writing.release)

    def _writer(self) -> Callable[[], None]:
        """The room is read now, and the slow part can then run in a thread."""
        polls, contents = self.room.polls, {}
        if polls.rounds:
            contents[".room"] = msgspec.msgpack.encode(_Stored(self._files, self._server, self.room))
        if any(polls):
            contents[".csv"] = tallies_csv(polls)

        def write() -> None:
            try:
                for suffix, data in contents.items():
                    self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    replace_whole(self.path.with_suffix(suffix), data, mode=0o600)
            except OSError as error:
                if not self.problem:
                    advice = "Download them before you stop ecstep."
                    print(
                        f"ecstep: cannot keep the votes in {self.folder}: {error}. {advice}", file=sys.stderr
                    )
                self.problem = error.strerror or str(error)
            else:
                self.problem = ""

        return write

    async def close(self) -> None:
        self._server = None
        await self.store()
        if any(self.room.polls) and not self.problem:
            with suppress(OSError):  # the terminal may be gone
                print(f"The votes are kept in {self.path}", flush=True)
