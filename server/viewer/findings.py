"""The findings that a viewer sees, which breakpoints and the Findings tab share."""

from ecstep.analysis.findings import Finding, findings_in
from ecstep.analysis.findings.unchecked import unchecked_in

from .moment import Moment


def findings(moment: Moment) -> list[Finding]:
    """The findings of the frames on the timeline."""
    return moment.remember("findings", moment.span, lambda: findings_in(moment.recording, moment.sections))


def unchecked(moment: Moment) -> list[str]:
    """What those findings could not look at."""
    return moment.remember("unchecked", moment.span, lambda: unchecked_in(moment.recording, moment.sections))
