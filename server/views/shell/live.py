"""The bar of a game that `ecstep run` has started: what the game is doing, and which buttons apply."""

from typing import NamedTuple

from ecstep.narration.wording import counted

from ...sources.game import Game, Phase
from ...viewer.viewer import Viewer


class LiveBar(NamedTuple):
    phase: Phase
    headline: str
    detail: str
    is_at_newest: bool
    has_failed: bool


def live_bar(viewer: Viewer, game: Game) -> LiveBar:
    run, frame = viewer.run, f"frame {game.frame:,}"
    headline, detail = {
        "running": (f"{game.name} is running", _pace(game, frame, run.follows_writer)),
        "pausing": (f"{game.name} is pausing", "It stops at the end of its frame."),
        "stepping": (f"{game.name} is running", "It stops at the end of the next frame that it records."),
        "paused": (
            f"{game.name} is paused after {frame}",
            f"A breakpoint was hit in frame {game.standstill.hit.frame:,}." if game.standstill else "",
        ),
        "unrecorded": (f"{game.name} is no longer recorded", f"Its trace ends with {frame}."),
        "ended": (f"{game.name} {game.outcome}", f"Its trace is kept in {run.scene.path.name}."),
    }[game.phase]
    is_at_newest = viewer.anchor.frame >= game.frame or viewer.live_place == viewer.anchor
    return LiveBar(game.phase, headline, detail, is_at_newest, bool(game.exit_code()))


def _pace(game: Game, frame: str, is_followed: bool) -> str:
    if not is_followed:
        return "Pause it to see its last frames. Under ECSTEP_LAST, no breakpoint pauses it."
    if game.breakpoints:
        return f"It is at {frame}. Each frame is checked for {counted(game.breakpoints, 'breakpoint')}."
    return f"It is at {frame}{', and is slowed to the pace at which ecstep reads' if game.is_slowed else ''}."
