"""The command queue, the log of steps and the chain of causes."""

from collections.abc import Sequence
from typing import NamedTuple

from ..queue import causes, commands
from ..queue.step_log import Entry, Passed, log
from .panel import SAME, Part
from .screen import Screen

part = Part("queue")


@part.panel("queue", in_question=SAME)
def _queue(screen: Screen) -> commands.Queue:
    return commands.queue(screen.moment, screen.search)


@part.panel("log", in_question=SAME)
def _log(screen: Screen) -> Sequence[Entry | Passed | str]:
    return log(screen.moment, screen.search)


class Causes(NamedTuple):
    chains: list[list[causes.Part]]
    labels: Sequence[str]  # of the two runs, if they are compared


def _shows_causes(screen: Screen) -> bool:
    return bool(screen.options["show-causes"] or (screen.guide and screen.guide.shows_causes))


@part.panel("causes", in_question=SAME)
def _causes(screen: Screen) -> Causes | None:
    if not _shows_causes(screen):
        return None
    chains = [causes.chain(side.moment) for side in (screen, screen.other) if side]
    return Causes(chains, screen.compared.labels if screen.compared else ())


@part.panel("causes-switch", in_question=SAME)
def _is_pressed(screen: Screen) -> bool | None:
    is_offered = _shows_causes(screen) or causes.has_chains(screen.moment)
    return bool(screen.options["show-causes"]) if is_offered else None
