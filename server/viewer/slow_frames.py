"""The time that each frame took, and the way from a slow frame to the system that made it slow."""

from typing import NamedTuple

import numpy as np

from ecstep import events as ev
from ecstep.events.fields import Array
from ecstep.narration.wording import duration
from ecstep.recording.recording import Recording
from ecstep.recording.sections import Section

from ..problems import Problem
from .viewer import Viewer


class Timed(NamedTuple):
    """The frames whose time is known."""

    frames: Array
    seconds: Array

    @classmethod
    def of(cls, recording: Recording) -> "Timed":
        frames, seconds = np.array(recording.outline.frames), np.array(recording.outline.seconds)
        is_known = ~np.isnan(seconds)
        return cls(frames[is_known], seconds[is_known])

    @property
    def typical(self) -> int:
        """The position of the median."""
        middle = (len(self.seconds) - 1) // 2
        return int(np.argpartition(self.seconds, middle)[middle])


def seconds_of(section: Section) -> float | None:
    opener = section.opener
    return opener.seconds if isinstance(opener, ev.SystemStarted | ev.SystemSkipped | ev.SyncPoint) else None


async def go_to_slow_part(viewer: Viewer, frame: int) -> None:
    """The part that takes longest may do so in every frame. So this goes to the one that has grown most."""
    recording = viewer.run.recording
    timed, outline = Timed.of(recording), recording.outline
    parts = [one for one in outline.of_frames(frame, frame) if seconds_of(one) is not None]
    if not parts or frame not in timed.frames:
        raise Problem(f"The time of frame {frame:,} is not known.")
    took, usual = float(timed.seconds[timed.frames == frame][0]), float(timed.seconds[timed.typical])
    typical = int(timed.frames[timed.typical])
    before = {one.key: seconds_of(one) or 0 for one in outline.of_frames(typical, typical) if took > usual}
    part = max(parts, key=lambda one: (seconds_of(one) or 0) - before.get(one.key, 0))
    await viewer.go_to(part.first)
    name = "This sync point" if part.kind == "sync" else part.key.partition("~")[0]
    now = duration(seconds_of(part) or 0)
    if was := before.get(part.key):
        share = f"{name} has grown most, from {duration(was)} to {now}."
    else:
        share = f"{name} adds most, with {now}." if before else f"{name} takes longest, with {now}."
    viewer.notice = f"Frame {frame:,} takes {duration(took)}, and a typical frame {duration(usual)}. {share}"
