"""The cures for those findings in a Bevy game that follow from what its systems can touch."""

from ...recording.catalog import Catalog
from .. import facts
from .. import wording as w
from . import bevy_order as order
from .bevy_cures import CURES

_MOST_ORDERS = 4


@CURES.register
def _(fact: facts.Follow, names: Catalog) -> str:
    reader, writer = names.systems[fact.reader], names.systems[fact.writer]
    if order.is_fixed(reader) and not order.is_fixed(writer) and not writer.of_engine:
        return f"move {reader.name} from {reader.phase} to {writer.phase}, and give it .after({writer.name})"
    cure = order.reorder(facts.Reorder(fact.reader, "after", fact.writer), names)
    return cure + _before_propagation(names, fact.reader, writer.phase)


def _before_propagation(names: Catalog, system: int, phase: str) -> str:
    """A Transform that is written in PostUpdate is drawn in this frame only if it is in time."""
    declared = names.systems[system]
    writes = {names.id(term.ids[0]) for terms in declared.queries for term in terms if term.access == "inout"}
    is_moved_there = phase == "PostUpdate" != declared.phase and not declared.of_engine
    return " and .before(TransformSystems::Propagate)" if is_moved_there and "Transform" in writes else ""


@CURES.register
def _(fact: facts.ComputedLater, names: Catalog) -> str | None:
    if names.id(fact.id) != "GlobalTransform":
        return None
    cure = (
        "Bevy computes GlobalTransform only in PostUpdate. For this frame's value, read the Transform of an "
        "entity that has no parent, or call TransformHelper::compute_global_transform()."
    )
    reader, mover = names.systems[fact.reader], names.systems[fact.mover]
    if fact.reader == fact.mover or order.is_ordered(names, mover, reader):
        return cure
    return f"{cure} {reader.name} must also run after {mover.name}."


@CURES.register
def _(fact: facts.Unordered, names: Catalog) -> str:
    cures = [order.reorder(facts.Reorder(second, "after", first), names) for first, second in fact.orders]
    cures = list(dict.fromkeys(cures))
    told = w.all_of(cures[:_MOST_ORDERS])
    rest = " Order the other pairs likewise." if cures[_MOST_ORDERS:] else ""
    return f"To settle it, {told}.{rest} If either order will do, say so with .ambiguous_with()."


@CURES.register
def _(fact: facts.UnreadMessages, names: Catalog) -> str:
    name = names.system(fact.reader)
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
