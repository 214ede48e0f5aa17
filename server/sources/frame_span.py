"""The frames that a command takes of a run, as --first-frame and --frames choose them."""

from typing import NamedTuple

from ecstep.narration.wording import counted

from ..problems import Problem
from .run import Run
from .scene import ALL_FRAMES


class FrameSpan(NamedTuple):
    first: int  # 0 if it starts with the run's first frame, and so has the set-up too
    last: int
    frames: int  # how many it has. A trace may have gaps.
    remark: str = ""  # says which of the frames that were asked for are not in the file

    async def skip_to_start(self, run: Run) -> None:
        """Earlier frames must run too."""
        while self.first and not run.has_run(self.first - 1):
            await run.advance(self.first - 1)


def span_of(run: Run, first_frame: int | None, count: int) -> FrameSpan:
    """Raises a Problem if the run has no such first frame."""
    name, count = run.scene.path.name, min(count, ALL_FRAMES)
    earliest, frames = run.frames_from(0, 1), run.frames_from(first_frame or 0, max(count, 1))
    if first_frame and first_frame not in frames[:1]:
        raise Problem(
            f"{name} does not hold frame {first_frame:,}. {_nearest(run, frames[0] if frames else 0)}"
        )
    if first_frame and not count:
        raise Problem("--first-frame needs at least one frame, so --frames cannot be 0.")
    if not frames:
        return FrameSpan(0, ALL_FRAMES, 0, f"{name} holds no frame." if 0 < count < ALL_FRAMES else "")
    if not count:
        return FrameSpan(0, frames[0] - 1, 0)
    remarks = []
    if len(frames) < count < ALL_FRAMES:
        held = counted(len(frames), "frame")
        remarks.append(f"{name} holds only {held} from frame {frames[0]:,} on, and not {count:,}.")
    if left_out := frames[-1] - frames[0] + 1 - len(frames):
        between = f"between frame {frames[0]:,} and frame {frames[-1]:,}"
        remarks.append(
            f"{name} lacks {counted(left_out, 'frame')} {between}, which the program did not record."
        )
    return FrameSpan(0 if frames[0] in earliest else frames[0], frames[-1], len(frames), " ".join(remarks))


def unseen_frames(run: Run, span: FrameSpan, count: int | None, seen: int) -> str:
    """Say so if a verdict on `seen` frames leaves out some that --frames, or its absence, asked about.

    Without a count, that is all of a recording's run, but only the frames that a trace holds by now.
    """
    name = run.scene.path.name
    if count is None and run.recording.warning:
        rest = f"To check only those that it holds, add --frames {seen}."
        return f"The check is not complete, because {name} lacks the last frames of its run. {rest}"
    if seen < span.frames or (count is not None and span.remark):
        is_file_whole = span.remark and not run.recording.warning
        rest = " To check only those that it holds, leave out --frames." if is_file_whole else ""
        return f"The check is not complete, because {name} lacks frames that were asked for.{rest}"
    return ""


def _nearest(run: Run, following: int) -> str:
    if following:
        return f"The next is frame {following:,}."
    held = run.frames_from(0, ALL_FRAMES)
    return f"The last is frame {held[-1]:,}." if held else "It holds only a set-up."
