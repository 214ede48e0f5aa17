"""What one viewer's panels are made from. A fact that several of them need is worked out once."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from ecstep.analysis.findings import Finding
from ecstep.narration.dialect import dialect

from ...teaching.introductions import teaches
from ...viewer.findings import RunFindings, findings, findings_so_far, run_findings
from ...viewer.horizon import horizon, share_read
from ...viewer.moment import Moment
from ...viewer.search import Search, selection
from ...viewer.view_options import ViewOptions
from ...viewer.viewer import Viewer
from ..code.source import Code, code
from ..colour import naming_tinter
from ..shell.extras import extra
from ..shell.tour import Guide, guide
from ..tables.costs import Plots
from ..tables.stage import Stage, stage
from ..tools.compare import Comparison, comparison
from ..tools.matches import Matches, matches
from ..withholding import is_asking
from ..world.view import Switch, WorldView, world_switch, world_view


class Exported(NamedTuple):
    """What a file offers, in place of what a server could."""

    flippable: set[str]  # the settings that have a switch
    plots: Plots | None  # of the costs against a lesson's last number
    has_tour: bool


@dataclass
class Screen:
    viewer: Viewer
    moment: Moment
    options: ViewOptions
    other: "Screen | None" = None  # of the compared run
    side: str = ""  # keeps the ids of the compared run apart
    exported: Exported | None = None

    def __post_init__(self) -> None:
        self.moment.hides_caption = bool(self.is_asking and self.guide and self.guide.asks_about_this_step)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """What every panel's template can use, beside its own data."""
        return {
            "moment": self.moment,
            "scene": self.moment.run.scene,
            "settings": self.moment.run.settings.by_name(),
            "options": self.options,
            "search": self.search,
            "selected": selection(self.moment, self.options).single,
            "dialect": dialect(self.moment.catalog),
            "tint": naming_tinter(self.moment),
            "is_taught": teaches(self.moment.run),
            "extra": partial(extra, self.moment.run),
            "side": self.side,
            "offline": self.exported is not None,
        }

    @cached_property
    def is_asking(self) -> bool:
        return is_asking(self.viewer)

    @property
    def is_playing(self) -> bool:
        """Frames are playing in a world view."""
        return self.viewer.is_playing and self.world is not None

    @property
    def step_label(self) -> str:
        """A lesson counts within the frame. Elsewhere the number is the one that `ecstep check` prints."""
        moment, section = self.moment, self.moment.section
        if section.kind == "between":
            return "is over"
        if not teaches(moment.run):
            return f"step {moment.step:,}"
        count = moment.step - moment.recording.outline.steps_of(section.frame, section.frame).start
        return f"step {count:,}" if count else "begins"

    @cached_property
    def search(self) -> Search:
        return Search(self.moment, self.options["find-entity"])

    @cached_property
    def guide(self) -> Guide | None:
        return guide(self.viewer, self.moment)

    @cached_property
    def code(self) -> Code | None:
        return code(self.moment)

    @cached_property
    def stage(self) -> Stage:
        return stage(self.moment, self.search, self.options, has_pins=not self.side)

    @cached_property
    def world_switch(self) -> Switch | None:
        return world_switch(self.viewer, self.moment)

    @cached_property
    def world(self) -> WorldView | None:
        is_shown = self.world_switch and self.world_switch.is_shown
        return world_view(self.viewer, self.moment) if is_shown else None

    @cached_property
    def matches(self) -> Matches | str | None:
        """Those of the Query tab, if it is open, or what is wrong with its query."""
        is_open = self.options["show-tool"] == "query" and not (self.is_asking or self.exported)
        text = self.options["ask-query"]
        return matches(self.moment, text) if is_open and text else None

    @cached_property
    def compared(self) -> Comparison | None:
        if not self.other:
            return None
        return comparison(self.viewer, self.moment, self.other.moment)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of the frames on the timeline."""
        return findings(self.moment)

    @cached_property
    def run_findings(self) -> RunFindings:
        gather = findings_so_far if self.is_playing else run_findings
        found = gather(self.moment, horizon(self.viewer, self.moment))
        return found if self.exported else found._replace(share=found.share * share_read(self.viewer))
