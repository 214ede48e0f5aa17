"""The notes beside a trace: what in it was seen, what is inferred, and what the program could add."""

import re

from ecstep.adapters.flecs.trace.program.program import ProgramFacts
from ecstep.adapters.flecs.trace.reading import TraceFacts
from ecstep.analysis.findings import not_looked_for
from ecstep.events import Provenance
from ecstep.narration.wording import listed

from .notes import Notes

SUMMARY = "A recording of a real flecs program."

UNREADABLE_QUEUE = (
    "The command queue of this build of flecs is not laid out as ecstep.h expects, "
    "so the trace holds only the effects of its commands."
)

_COMMANDS = """The queue is flecs's own. What became of each command is worked out from the changes that its
merge was seen to make."""

_EFFECTS = """This trace holds no commands. The queue lists the *effects* that the next merge
was seen to have, each under the callback that it was traced to. A command without effect is missing."""

_INFERRED = """\
**What is inferred.** {queue}
A write is known by its system, and is shown under the callback that was handed the value. Any other
write is marked *callback unknown*. Whatever else differs in flecs's storage is a step of its own:
*changed, cause not recorded*.

**Findings that cannot be looked for:** {kinds}.

Cures are spelled as in flecs's query language or ecstep's Python. In C++, `[out] A()` is `.write<A>()`."""

_FOLDED = """\
**Folded away: {count:,} entities that hold none of the game's data.** They are flecs's own, and the program's
components, systems and modules. Switch on **flecs_entities** to see them, and flecs's own systems."""

_KEPT = "The source and layouts are kept in {name}, so you can rebuild. Copy that file along with the trace."

_REFLECTION = """\
**No field names for {names}.** Neither reflection nor debug information describes all of their
bytes. Their changes are still steps, and the Entity tab can read them as floats or integers. To get names,
build the game with `-g` and record it again, or add reflection. In C++, call
`world.component<Position>().member<float>("x")` for each field. In C, use `ECS_STRUCT` or `ecs_struct`."""

_LEFT_OUT = """\
**Changes to {names} may be missing.** An earlier `ecstep.h` wrote this trace, and it left some bytes out.
Record the program again with the one that `ecstep header` prints."""


def _literal(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _as_text(sentence: str) -> str:
    """It holds names from the trace, which must not become Markdown."""
    return re.sub(r"[^\w\s]|_", r"\\\g<0>", " ".join(sentence.split()))


def newer_sources(facts: TraceFacts) -> str:
    files = facts.program.newer
    return (
        f"{listed(files, 6)} had been changed since the program was built, so the code and its lines "
        "may not be those that ran. Build and record again."
        if files
        else ""
    )


def _on_source(program: ProgramFacts) -> list[str]:
    parts = [f"**Source is missing.** {_as_text(' '.join(program.missing))}"] if program.missing else []
    if program.kept_in:
        parts.append(_KEPT.format(name=_literal(program.kept_in)))
    return parts


def dropped_frames(name: str, facts: TraceFacts) -> str:
    kept = "frame" if facts.kept == 1 else f"{facts.kept:,} frames"
    asked = f"ECSTEP_LAST={facts.kept} keeps only the last {kept} in {name}."
    return f"The start of the run was dropped on request: {asked}" if facts.kept else ""


def trace_notes(name: str, facts: TraceFacts, provenance: Provenance, about_settings: str = "") -> Notes:
    parts = [f"{SUMMARY} It ran on flecs {facts.flecs_version}."]
    if warning := facts.warning:
        parts[0] += f" **The file{warning.removeprefix(name)}**"
        if facts.ending.may_go_on:
            parts[0] += " New frames appear " + (
                "whenever it pauses or ends." if facts.is_ring else "as they are written."
            )
    if dropped := dropped_frames("the file", facts):
        parts[0] += f" **{dropped}**"
    if facts.is_queue_unreadable:
        parts.append(f"**{UNREADABLE_QUEUE}**")
    parts += _on_source(facts.program)
    if folded := facts.folded:
        parts.append(_FOLDED.format(count=folded))
    if unnamed := facts.without_reflection:
        parts.append(_REFLECTION.format(names=listed([*map(_literal, unnamed)], 6)))
    if about_settings:
        parts.append(_literal(about_settings))
    if partial := facts.left_out:
        parts.append(_LEFT_OUT.format(names=listed([*map(_literal, partial)], 6)))
    kinds = not_looked_for(provenance)
    queue = _COMMANDS if "commands" in provenance.holds else _EFFECTS
    return Notes(
        name, SUMMARY, "\n\n".join([*parts, _INFERRED.format(queue=queue, kinds=listed(kinds, len(kinds)))])
    )
