"""The cures for a Bevy game, and the rules of Bevy that explain what was seen."""

from ...events.terms import Term
from ...recording.catalog import Catalog
from .. import facts
from ..dialect import ANY_ENGINE, phrasebook
from . import bevy_order as order

CURES = phrasebook()
CURES.register(facts.Reorder, order.reorder)


def _sync_points(names: Catalog, writer: int, readers: list[int]) -> str:
    return ", and ".join(order.sync_between(names, writer, one) for one in dict.fromkeys(readers))


@CURES.register
def _(term: Term, names: Catalog) -> str:
    labels = [names.id(one) for one in term.ids]
    if len(labels) > 1:
        return f"Or<({', '.join(f'With<{one}>' for one in labels)})>"
    if term.operator == "not":
        return f"Without<{labels[0]}>"
    if term.access not in ("in", "inout"):
        return f"{'Allow' if term.operator == 'optional' else 'With'}<{labels[0]}>"
    is_written = term.access == "inout"
    if not term.on_entity and names.spec(term.ids[0]).is_resource:
        return f"{'ResMut' if is_written else 'Res'}<{labels[0]}>"
    reference = f"&{'mut ' if is_written else ''}{labels[0]}"
    return f"Option<{reference}>" if term.operator == "optional" else reference


@CURES.register
def _(fact: facts.StaleRead, names: Catalog) -> str:
    change = _sync_points(names, fact.writer, [wait.reader for wait in fact.waits])
    writer = names.system(fact.writer)
    return f"To get it in time, {change}. Bevy then applies the commands of {writer} in between."


@CURES.register
def _(fact: facts.SyncBetween, names: Catalog) -> str:
    return f".after({names.system(fact.writer)}) to {names.system(fact.reader)}"


@CURES.register
def _(fact: facts.NoSync, names: Catalog) -> str:
    return "Bevy adds one only where a system is ordered after another that has commands"


@CURES.register
def _(fact: facts.SyncWanted, names: Catalog) -> str:
    return f"To get one, order it with .after({names.system(fact.writer)})."


@CURES.register
def _(fact: facts.Untimed, names: Catalog) -> str:
    system = names.systems[fact.system]
    if system.conditions:
        return f"take .run_if() off {system.name}, so that it gets every turn"
    return f"move {system.name} from {system.phase} to Update, which runs in every frame"


@CURES.register
def _(fact: facts.NotANumber, names: Catalog) -> str:
    if fact.is_spelled_out:
        return "The line asks for that value. If it is meant, add // ecstep: ignore[not-a-number]."
    return f"{ANY_ENGINE(fact, names)} For a vector that may have no length, use normalize_or_zero()."


@CURES.register
def _(fact: facts.RunsOnce, names: Catalog) -> str:
    if fact.phase in order.ONCE:
        return f"its schedule is {fact.phase}, which runs only once, as the first frame starts"
    return ""


@CURES.register
def _(fact: facts.Skipped, names: Catalog) -> str:
    return f"unless it has a filter such as Allow<{fact.tag}>"
