"""The step that Origin is asked about. It is the one in view, until the viewer uses the tree."""

from ecstep.recording.outline import Anchor, Outline

from .address import parse_anchor
from .view_options import MOST_OPEN_ENTRIES, ViewOptions
from .viewer import Viewer


def asked_at(options: ViewOptions) -> Anchor | None:
    return parse_anchor(options["origin-at"]) if options["origin-at"] else None


def step_at(outline: Outline, anchor: Anchor) -> int | None:
    """If the frame has no such part, it is the frame's end."""
    step, steps = outline.step_of(anchor), outline.steps_of(anchor.frame, anchor.frame)
    return steps[-1] if step is None and steps else step


def open_entries(options: ViewOptions) -> list[str]:
    return options["origin-open"].split(",") if options["origin-open"] else []


def _keep_question(viewer: Viewer) -> None:
    if not viewer.options["origin-at"]:
        viewer.options = viewer.options.with_text("origin-at", ".".join(map(str, viewer.place)))


def unfold(viewer: Viewer, entry: str) -> None:
    """Open the entry, or close it with all that is under it."""
    opened = open_entries(viewer.options)
    others = [one for one in opened if not f"{one}.".startswith(f"{entry}.")]
    now = others if entry in opened else [*opened[-MOST_OPEN_ENTRIES + 1 :], entry]
    viewer.options = viewer.options.with_text("origin-open", ",".join(now))
    _keep_question(viewer)


async def go_to_cited(viewer: Viewer, step: int) -> None:
    _keep_question(viewer)
    await viewer.go_to(step)


async def run_to_question(viewer: Viewer) -> None:
    """A link may show an early step that the tree cites, in a run that has not come to the question yet."""
    asked = asked_at(viewer.options) if viewer.options["show-tool"] == "origin" else None
    if asked and not viewer.run.has_run(asked.frame):
        here = viewer.anchor
        await viewer.show_again(asked)
        await viewer.show_again(here)
