"""The notes beside a flecs trace: what in it was seen, what is inferred, and what the program could add."""

from ecstep.adapters.flecs.trace.program.program import ProgramFacts
from ecstep.adapters.flecs.trace.reader import FlecsFacts
from ecstep.events import Provenance
from ecstep.narration.wording import listed

from .trace_notes import escaped, literal, on_findings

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

{findings}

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


def newer_sources(facts: FlecsFacts) -> str:
    files = facts.program.newer
    return (
        f"{listed(files, 6)} had been changed since the program was built, so the code and its lines "
        "may not be those that ran. Build and record again."
        if files
        else ""
    )


def lost_sources(facts: FlecsFacts) -> str:
    cure = "Copy it again, or delete it and open the trace where the game was built."
    return facts.program.unusable and f"{facts.program.unusable} So source lines may be missing. {cure}"


def _on_source(program: ProgramFacts) -> list[str]:
    parts = [f"**Source is missing.** {escaped(' '.join(program.missing))}"] if program.missing else []
    if program.kept_in:
        parts.append(_KEPT.format(name=literal(program.kept_in)))
    return parts


def paragraphs(facts: FlecsFacts, provenance: Provenance, about_settings: str) -> list[str]:
    parts = []
    if facts.is_queue_unreadable:
        parts.append(f"**{UNREADABLE_QUEUE}**")
    parts += _on_source(facts.program)
    if folded := facts.folded:
        parts.append(_FOLDED.format(count=folded))
    if unnamed := facts.without_reflection:
        parts.append(_REFLECTION.format(names=listed([*map(literal, unnamed)], 6)))
    if about_settings:
        parts.append(literal(about_settings))
    if partial := facts.left_out:
        parts.append(_LEFT_OUT.format(names=listed([*map(literal, partial)], 6)))
    queue = _COMMANDS if "commands" in provenance.holds else _EFFECTS
    return [*parts, _INFERRED.format(queue=queue, findings=on_findings(provenance))]
