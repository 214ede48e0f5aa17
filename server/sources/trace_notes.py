"""What the notes beside any trace say about its file."""

import re

from ecstep.adapters.traces.reader import TraceFacts
from ecstep.analysis.findings import not_looked_for
from ecstep.events import Provenance
from ecstep.narration.wording import listed


def literal(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def escaped(sentence: str) -> str:
    """It holds names from the trace, which must not become Markdown."""
    return re.sub(r"[^\w\s]|_", r"\\\g<0>", " ".join(sentence.split()))


def dropped_frames(name: str, facts: TraceFacts) -> str:
    kept = "frame" if facts.kept == 1 else f"{facts.kept:,} frames"
    asked = f"ECSTEP_LAST={facts.kept} keeps only the last {kept} in {name}."
    return f"The start of the run was dropped on request: {asked}" if facts.kept else ""


def on_findings(provenance: Provenance) -> str:
    kinds = not_looked_for(provenance)
    return f"**Findings that cannot be looked for:** {listed(kinds, len(kinds))}."


def on_file(name: str, facts: TraceFacts) -> str:
    """The sentences on how it ends and starts, each after a space."""
    text = ""
    if warning := facts.warning:
        text += f" **The file{warning.removeprefix(name)}**"
        if facts.ending.may_go_on:
            when = "whenever it pauses or ends" if facts.is_ring else "as they are written"
            text += f" New frames appear {when}."
    if dropped := dropped_frames("the file", facts):
        text += f" **{dropped}**"
    return text
