"""Bevy's words for the answers of Why, Origin and compare."""

import re

from ...events import split_site
from ...recording.catalog import Catalog
from .. import access_facts as facts
from .. import wording
from ..dialect import phrasebook, say
from .bevy_cures import CURES

ANSWERS = phrasebook()
BREAKS = {
    "skipped system": "skipped system",
    "write": "write",
    "enqueue": "command",
    "sync point": "sync point",
    "move": "move",
    "new entity": "spawn",
    "deleted entity": "despawn",
    "new table": "new archetype",
    "message": "message",
    "expired message": "expired message",
    "unexplained change": "unexplained change",
}
_PHASE_RULES = {
    r"(Pre|Post)?Startup": "{} runs only once, when the app starts.",
    r"OnEnter\(.*": "{} runs only in a frame in which that state is entered.",
    r"OnExit\(.*": "{} runs only in a frame in which that state is left.",
    r"OnTransition\b.*": "{} runs only in a frame in which the state changes in that way.",
    r"Fixed(Main|First|PreUpdate|Update|PostUpdate|Last)": (
        "{} runs once for each whole step of Time<Fixed> that has built up, so a short frame has no run."
    ),
}
_ARGUMENT = r"<((?:[^<>]|<[^<>]*>)*)>"
_CONDITIONS = {
    "in_state|state_changed|state_exists": "State<{}>",
    "on_message": "Messages<{}>",
    r"resource_\w+": "{}",
    r"input_\w+": "ButtonInput<{}>",
}
# These fields of a clock are the game's to set.
_CLOCK_SETTINGS = re.compile(r"wrap_period|context\.(max_delta|paused|relative_speed|timestep)")
_CLOCKS = ("bevy_time::time::Time", "bevy_diagnostic::diagnostic::DiagnosticsStore")
_NUMBERINGS = ("bevy_ecs::resource::IsResource", "bevy_ecs::entity_disabling::DefaultQueryFilters")
_WRAPPERS = ("bevy_ecs::", "bevy_state::", "bevy_asset::")  # of a type of the game
_CHANGE_FILTER = re.compile(rf"\b(?:Asset)?(?:Changed|Added){_ARGUMENT}|\bSpawned\b")
_MOST_PARTS, _MOST_CHARACTERS = 4, 100  # of a query


def _parameters(names: Catalog, number: int) -> str:
    system = names.systems[number]
    return re.sub(r"//.*", "", wording.source(names, system.site, system.last_line)).partition("{")[0]


def _tuple(parts: list[str]) -> str:
    parts = parts if len(parts) <= _MOST_PARTS else [*parts[: _MOST_PARTS - 1], "…"]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


@ANSWERS.register
def _(fact: facts.QueryName, names: Catalog) -> str:
    system = names.systems[fact.system]
    terms, texts = system.queries[fact.query], re.split(r", (?=Query<)", system.query)
    if len(texts) == len(system.queries) and len(texts[fact.query]) <= _MOST_CHARACTERS:
        return texts[fact.query]
    data = [CURES(term, names) for term in terms if term.access != "none"]
    filters = [CURES(term, names) for term in terms if term.access == "none"]
    if system.beyond and not any(term.on_entity for term in terms):
        filters = ["…"]
    return f"Query<{_tuple(data or ['Entity'])}{f', {_tuple(filters)}' if filters else ''}>"


@ANSWERS.register
def _(fact: facts.UnseenFilters, names: Catalog) -> str:
    named = fact.system is not None and say(facts.ChangeFilters(fact.system), names)
    return named or "a filter such as Changed or Added, a get() or an early return"


@ANSWERS.register
def _(fact: facts.ChangeFilters, names: Catalog) -> str:
    """Bevy's account of a query leaves them out, so they are looked for among the function's parameters."""
    filters = [one[0] for one in _CHANGE_FILTER.finditer(_parameters(names, fact.system))]
    return f"the effect of {wording.all_of(filters)}" if filters else ""


@ANSWERS.register
def _(fact: facts.ReadsToo, names: Catalog) -> str:
    parameter = names.id(fact.id).replace("Messages<", "MessageMutator<", 1)
    return parameter if parameter in _parameters(names, fact.system) else ""


@ANSWERS.register
def _(fact: facts.RunByCommand, names: Catalog) -> str:
    """A closure is called after the function that it stands in."""
    line = split_site(fact.site)[1]
    functions = re.findall(
        r"^[^/\n]*?\bfn (\w+)", wording.source(names, fact.site - line + 1, line), re.MULTILINE
    )
    triggered = (names.entity(one.entity) for one in fact.commands if wording.verb(names, one) == "trigger")
    own = (one for one in triggered if functions and functions[-1] in re.split("::|<", one))
    return next((f"The observer {one}" for one in own), "")


@ANSWERS.register
def _(fact: facts.PhaseRule, names: Catalog) -> str:
    rules = (rule for pattern, rule in _PHASE_RULES.items() if re.fullmatch(pattern, fact.phase))
    return next(rules, "").format(fact.phase)


@ANSWERS.register
def _(fact: facts.ConditionReads, names: Catalog) -> str:
    condition = fact.condition.partition(" of the set ")[0]
    found = (
        resource.format(argument)
        for pattern, resource in _CONDITIONS.items()
        for argument in re.findall(rf"\b(?:{pattern}){_ARGUMENT}", condition)
    )
    return "\n".join(dict.fromkeys(found))


@ANSWERS.register
def _(fact: facts.SyncRule, names: Catalog) -> str:
    return (
        "Bevy puts a sync point between a system that has Commands and one that is ordered after it, "
        "and at the end of each schedule."
    )


@ANSWERS.register
def _(fact: facts.OrderWithoutSync, names: Catalog) -> str:
    return "as with .after_ignore_deferred() or .chain_ignore_deferred()"


@ANSWERS.register
def _(fact: facts.Incidental, names: Catalog) -> str:
    spec, name = names.spec(fact.field.id), fact.field.name
    path = spec.path.partition("<")[0]
    if path in _CLOCKS and not _CLOCK_SETTINGS.fullmatch(name):
        return "the readings of clocks"
    if path in _NUMBERINGS:
        return "Bevy's numbering of components"
    return "how often Bevy's own types have changed" if spec.of_engine and name == spec.counter else ""


@ANSWERS.register
def _(fact: facts.OnlyCounted, names: Catalog) -> str:
    kind = names.registry.kinds[fact.kind]
    is_games = not (kind.spec.of_engine or kind.spec.path.startswith(_WRAPPERS))
    return "#[derive(Reflect)]" if is_games and [*kind.fields] == [kind.spec.counter] else ""


@ANSWERS.register
def _(fact: facts.SteadyClock, names: Catalog) -> str:
    return "To get the same steps in both runs, insert the resource TimeUpdateStrategy::ManualDuration."
