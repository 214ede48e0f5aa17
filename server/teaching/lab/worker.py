"""The measuring process. Its one argument is the number of creatures."""

import os
import sys
import threading

import msgspec

from .messages import Failed, Finished, Message, Progress
from .suite import LabFailure, run_suite


def _send(message: Message) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


def _end_with_the_server() -> None:
    """The server never writes, so this returns when it has gone, even if it was killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    try:
        _send(Finished(run_suite(int(sys.argv[1]), lambda *progress: _send(Progress(*progress)))))
    except LabFailure as failure:
        _send(Failed(str(failure)))


if __name__ == "__main__":
    main()
