"""The cures for a Bevy game, and the rules of Bevy that explain what was seen."""

from ...events import SystemDeclared
from ...events.terms import Term
from ...recording.catalog import Catalog
from ...recording.order import must_precede
from .. import access_facts, facts
from ..dialect import ANY_ENGINE, phrasebook
from . import bevy_order as order
from .bevy_spelling import spelled

CURES = phrasebook()
CURES.register(facts.Reorder, order.reorder)
_PROPAGATE = "TransformSystems::Propagate"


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
    readers = dict.fromkeys(wait.reader for wait in fact.waits)
    change = ", and ".join(order.sync_between(names, fact.writer, one) for one in readers)
    writer = spelled(names.systems[fact.writer], names)
    return f"To get it in time, {change}. Bevy then applies the commands of {writer} in between."


@CURES.register
def _(fact: facts.Untimed, names: Catalog) -> str:
    system = names.systems[fact.system]
    if system.conditions:
        return f"take .run_if() off {spelled(system, names)}, so that it gets every turn"
    return f"move {spelled(system, names)} from {system.phase} to Update, which runs in every frame"


@CURES.register
def _(fact: facts.NotANumber, names: Catalog) -> str:
    if fact.is_spelled_out:
        return "The line asks for that value. If it is meant, add // ecstep: ignore[not-a-number]."
    return f"{ANY_ENGINE(fact, names)} For a vector that may have no length, use normalize_or_zero()."


@CURES.register
def _(fact: facts.Skipped, names: Catalog) -> str:
    return f"unless it has a filter such as Allow<{fact.tag}>"


def _uses(system: SystemDeclared, name: str, access: str, names: Catalog) -> bool:
    terms = (term for terms in system.queries for term in terms if term.access == access)
    return any(names.id(term.ids[0]) == name for term in terms)


def _without_global_transform(system: SystemDeclared, names: Catalog) -> str:
    """The helper reads every Transform, so Bevy refuses it beside a query that writes one."""
    beside = " from a ParamSet" if _uses(system, "Transform", "inout", names) else ""
    return (
        "read the Transform of an entity that has no parent, "
        f"or call TransformHelper::compute_global_transform(){beside}"
    )


def _in_order(first: int, second: int, names: Catalog) -> str:
    """A system that makes a Transform from a GlobalTransform is late on either side of the propagation."""
    for own, other in ((first, second), (second, first)):
        system = names.systems[own]
        if (
            order.label(names.systems[other], names) == _PROPAGATE
            and _uses(system, "GlobalTransform", "in", names)
            and _uses(system, "Transform", "inout", names)
        ):
            before = order.reorder(facts.Reorder(own, "before", other), names)
            return (
                f"{before}, and in place of GlobalTransform let it {_without_global_transform(system, names)}"
            )
    return order.reorder(facts.Reorder(second, "after", first), names)


@CURES.register
def _(fact: facts.Follow, names: Catalog) -> str:
    reader, writer = names.systems[fact.reader], names.systems[fact.writer]
    cure = _in_order(fact.writer, fact.reader, names)
    if order.is_fixed(reader) and not order.is_fixed(writer) and not writer.of_engine:
        return (
            f"move {spelled(reader, names)} from {reader.phase} to {writer.phase}, "
            f"and give it {order.call('after', writer, names)}. "
            f"If it needs the fixed timestep, {cure}"
        )
    # A Transform that is written in PostUpdate is drawn in this frame only if it is in time.
    is_moved_there = writer.phase == "PostUpdate" != reader.phase and not reader.of_engine
    if is_moved_there and _uses(reader, "Transform", "inout", names):
        return f"{cure} and .before({_PROPAGATE})"
    return cure


@CURES.register
def _(fact: facts.ComputedLater, names: Catalog) -> str | None:
    if names.id(fact.id) != "GlobalTransform":
        return None
    reader, mover = names.systems[fact.reader], names.systems[fact.mover]
    instead = _without_global_transform(reader, names)
    cure = f"Bevy computes GlobalTransform only in PostUpdate. For this frame's value, {instead}."
    if fact.reader == fact.mover or must_precede(names, fact.mover, fact.reader):
        return cure
    return f"{cure} Also run {spelled(reader, names)} after {spelled(mover, names)}."


@CURES.register
def _(fact: facts.InOrder, names: Catalog) -> str:
    return _in_order(fact.first, fact.second, names)


@CURES.register
def _(fact: facts.EitherOrder, names: Catalog) -> str:
    return "If either order will do, say so with .ambiguous_with()."


@CURES.register
def _(fact: facts.UnreadMessages, names: Catalog) -> str:
    name = spelled(names.systems[fact.reader], names)
    if fact.lacks_parameter:
        return f"For {name} to get them all, put that parameter in an Option, so that it gets every turn."
    return (
        f"For it to get them all, {CURES(facts.Untimed(fact.reader), names)}. "
        "Or let a system that runs in every frame collect them in a resource."
    )


@CURES.register
def _(fact: facts.UnseenFilter, names: Catalog) -> str:
    if found := sorted(fact.words & {"Added", "Changed", "Spawned"}):
        name = names.system(fact.system)
        return f"The recording cannot show what the {found[0]} filter of {name} lets through."
    return ""


@CURES.register
def _(fact: access_facts.SeveralMatches, names: Catalog) -> str:
    return (
        "Bevy silently skips a system whose Single has several matches. If there should be only one, "
        "do not spawn a second, or despawn the old one first. Otherwise narrow the filter, or use a Query."
    )
