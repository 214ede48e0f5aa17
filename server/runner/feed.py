"""One execution of a scene in a worker, as a stream of encoded events."""

from collections.abc import AsyncGenerator

from . import protocol


class Feed:
    def __init__(self, worker: protocol.WorkerLink, start: protocol.Start, time_limit: float) -> None:
        self.frames_done = -1  # 0 once the set-up is over
        self.frames_sent = -1  # it also rises between two pauses
        self.stopped: protocol.Stopped | None = None
        self.last_line = ""  # known only while the worker is careful
        self._worker = worker
        self._time_limit = time_limit
        self._is_asked = False
        worker.send(start)

    def ask_for(self, frame: int) -> None:
        if not self._is_asked and not self.stopped:
            self._is_asked = True
            self._worker.send(protocol.Advance(frame))

    async def chunks(self, frame: int) -> AsyncGenerator[bytes, None]:
        """Run toward a frame, until the worker pauses or stops."""
        self.ask_for(frame)
        while self._is_asked:
            reply = await self._worker.receive(self._time_limit)
            if isinstance(reply, protocol.Events):
                self.frames_sent = max(self.frames_sent, reply.ends_frame)
                yield reply.encoded
            elif isinstance(reply, protocol.Line):
                self.last_line = reply.place
            elif isinstance(reply, protocol.Paused):
                self.frames_done, self._is_asked = reply.frame, False
            elif isinstance(reply, protocol.Stopped):
                self.stopped, self._is_asked = reply, False
                await self.close()

    async def close(self) -> None:
        await self._worker.close()
