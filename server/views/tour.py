"""The tour's panel: a question or a note, and where to look."""

from dataclasses import dataclass
from inspect import cleandoc
from typing import TYPE_CHECKING

from ecstep.tour import SIGHTS

from ..beats import Beat
from .moment import Moment

if TYPE_CHECKING:
    from ..viewer import Viewer


@dataclass
class Guide:
    beat: Beat
    stop_count: int
    # False once the viewer has stepped away or flipped a switch, as the note may then be untrue.
    is_here: bool

    @property
    def words(self) -> str:
        stop = self.beat.stop
        return cleandoc(stop.ask if stop.ask and self.beat.is_question else stop.note)

    @property
    def sight(self) -> str:
        """A question points nowhere, as that might give its answer away."""
        look = self.beat.stop.look
        return SIGHTS[look] if look and self.is_here and not self.beat.is_question else ""


def guide(viewer: "Viewer", moment: Moment) -> Guide | None:
    beat, run = viewer.beat, viewer.run
    if beat is None:
        return None
    is_here = (
        moment.section.frame == beat.stop.frame
        and beat.is_under(run.settings)
        and moment.step == moment.remember("beat", beat.name, lambda: beat.step_in(run.recording))
    )
    return Guide(beat, run.notes.beats[-1].number, is_here)
