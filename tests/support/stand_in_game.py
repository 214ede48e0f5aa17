"""A game without flecs. It plays a trace's frames again, and obeys the control file as the docs say.

Its arguments are that trace, and "crash" if it is to end so. It prints the number of each frame.
"""

import fcntl
import os
import signal
import struct
import sys
import time
from pathlib import Path


def open_head(note=0, detail=0):
    return struct.pack("<I4sII", 0, b"OPEN", note, detail)


def is_paused(frame):
    try:
        with Path(os.environ["ECSTEP_CONTROL"]).open("rb") as control:
            limit = int(control.read(20))
            fcntl.flock(control, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return limit <= frame
    except FileNotFoundError:
        pass
    return False


def main(source, ending="close"):
    data, head, frame = Path(source).read_bytes(), 24, 0
    file = os.open(os.environ["ECSTEP_TRACE"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    fcntl.flock(file, fcntl.LOCK_EX)
    os.write(file, data[:head] + open_head())
    while size := int.from_bytes(data[head : head + 4], "little"):
        os.pwrite(file, data[head + 16 : head + 16 + size] + open_head(), head + 16)
        os.pwrite(file, data[head : head + 16], head)
        head, frame = head + 16 + size, frame + 1
        print(f"frame {frame}", flush=True)
        if is_paused(frame):
            os.pwrite(file, open_head(2), head)
            while is_paused(frame):
                time.sleep(0.002)
            os.pwrite(file, open_head(), head)
    os.pwrite(file, open_head(3, 2) if ending == "crash" else data[head:], head)
    if ending == "crash":
        os.kill(os.getpid(), signal.SIGKILL)  # an abort might leave a core dump


if __name__ == "__main__":
    main(*sys.argv[1:])
