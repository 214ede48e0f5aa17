"""The presence lab's own time and memory."""

import sys

from .harness import Result, command_cost


def lab():
    if sys.platform == "win32":
        return
    seconds, megabytes = command_cost("lab", "--creatures", "1000000")
    yield Result("`ecstep lab` on 1,000,000 creatures", seconds, "s")
    yield Result("The same, its peak memory", megabytes, "MB")


JOBS = [lab]
