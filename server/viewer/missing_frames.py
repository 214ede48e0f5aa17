"""Say why a viewer is not at the frame that was asked for."""

from ..sources.run import Run


def why_not_at(run: Run, frame: int) -> str:
    outline, lacking = run.recording.outline, f"There is no frame {frame:,}."
    if frame > (last := outline.last_frame):
        return f"This run ends in {f'frame {last:,}' if last else 'the set-up'}, before frame {frame:,}."
    following = (outline.numbers_of(max(frame, outline.first_frame + 1), last) or [last])[0]
    if frame < outline.first_frame:
        return f"{lacking} This run begins with frame {following:,}."
    return f"{lacking} The program did not record it, and this is the next, frame {following:,}."
