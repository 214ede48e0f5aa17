"""How to put two systems in order in a Bevy app, which depends on their schedules and on whose they are."""

from ... import events as ev
from ...recording.catalog import Catalog
from ...recording.order import must_precede
from .. import facts
from .. import wording as w
from ..dialect import ANY_ENGINE
from .bevy_spelling import as_set, spelled

_EVERY_FRAME = ("First", "PreUpdate", "RunFixedMainLoop", "Update", "SpawnScene", "PostUpdate", "Last")
_FIXED = ("FixedFirst", "FixedPreUpdate", "FixedUpdate", "FixedPostUpdate", "FixedLast")
_ON_STATE = ("StateTransition", "OnEnter(", "OnExit(", "OnTransition")
_ONCE = ("PreStartup", "Startup", "PostStartup")
_ORDERING = ".chain(), .before() or .after()"
# The public set of Bevy's systems, by their module or their whole path.
_SETS = {
    "bevy_transform::systems": "TransformSystems::Propagate",
    "bevy_time::time_system": "TimeSystems",
    "bevy_time::fixed::run_fixed_main_schedule": "RunFixedMainLoopSystems::FixedMainLoop",
    "bevy_ecs::message::update::message_update_system": "MessageUpdateSystems",
    "bevy_input::keyboard": "InputSystems",
    "bevy_input::mouse": "InputSystems",
    "bevy_input::touch": "InputSystems",
    "bevy_input::gamepad": "InputSystems",
    "bevy_ui::layout::ui_layout_system": "UiSystems::Layout",
    "bevy_ui::focus::ui_focus_system": "UiSystems::Focus",
}


def reorder(fact: facts.Reorder, names: Catalog) -> str:
    moved, other = names.systems[fact.moved], names.systems[fact.other]
    where, opposite = ("after", "before") if fact.where == "after" else ("before", "after")
    if _is_easier_to_move(other, moved):
        moved, other, where, opposite = other, moved, opposite, where
    if moved.of_engine:
        return f"{ANY_ENGINE(fact, names)}, which the game cannot ask for, as both are Bevy's own"
    if moved.phase != other.phase:
        return _move(moved, where, other, names) or str(ANY_ENGINE(fact, names))
    name, against = spelled(moved, names), _held_back_by(names, moved, opposite, other)
    if against == [other.system]:
        return f"turn round the {_ORDERING} that puts {name} {opposite} {label(other, names)}"
    if against:
        neighbours = w.all_of(label(names.systems[one], names) for one in against)
        return (
            f"take {name} out of the {_ORDERING} that puts it {opposite} {neighbours}, "
            f"and give it {call(where, other, names)}"
        )
    return f"give {name} {call(where, other, names)}"


def sync_between(names: Catalog, writer: int, reader: int) -> str:
    """A phrase. Bevy puts a sync point on each ordering that leads from a system with commands."""
    if must_precede(names, writer, reader):
        both = " and ".join(spelled(names.systems[one], names) for one in (writer, reader))
        return f"drop _ignore_deferred from the ordering of {both}, or put ApplyDeferred between them"
    return reorder(facts.Reorder(reader, "after", writer), names)


def is_fixed(system: ev.SystemDeclared) -> bool:
    return system.phase in _FIXED


def _is_easier_to_move(system: ev.SystemDeclared, than: ev.SystemDeclared) -> bool:
    """A game cannot move Bevy's systems, and one that leaves FixedUpdate or OnEnter runs at other times."""
    cost, other_cost = ((one.of_engine, one.phase not in _EVERY_FRAME) for one in (system, than))
    return cost < other_cost


def _move(moved: ev.SystemDeclared, where: str, other: ev.SystemDeclared, names: Catalog) -> str:
    move = f"move {spelled(moved, names)} from {moved.phase} to"
    if moved.phase in _EVERY_FRAME and other.phase in _ONCE:
        return ""
    if moved.phase in _EVERY_FRAME and other.phase.startswith((*_FIXED, *_ON_STATE)):
        if where == "after":
            return f"{move} Update, which runs after {other.phase}"
        if other.phase in _FIXED:
            return f"{move} RunFixedMainLoop, with .in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop)"
        return f"{move} PreUpdate, which runs before {other.phase}"
    return f"{move} {other.phase}, and give it {call(where, other, names)}"


def _held_back_by(
    names: Catalog, system: ev.SystemDeclared, side: str, other: ev.SystemDeclared
) -> list[int]:
    """Return the neighbours through which the program orders `system` on that side of `other`."""
    ordering = names.orderings.get(system.phase)
    edges = [edge if side == "before" else edge[::-1] for edge in (ordering.edges if ordering else ())]

    def leads_on(far: int) -> bool:
        pair = (far, other.system) if side == "before" else (other.system, far)
        return far == other.system or must_precede(names, *pair)

    return sorted({far for near, far in edges if near == system.system and leads_on(far)})


def _public_set(system: ev.SystemDeclared) -> str:
    if not system.of_engine:
        return ""
    path = f"{system.module}::{system.name.rpartition('::')[2]}::"
    return next((name for start, name in _SETS.items() if path.startswith(f"{start}::")), "")


def label(system: ev.SystemDeclared, names: Catalog) -> str:
    return _public_set(system) or spelled(system, names)


def call(where: str, other: ev.SystemDeclared, names: Catalog) -> str:
    if target := _public_set(other) or ("" if other.of_engine else as_set(other, names)):
        return f".{where}({target})"
    if other.of_engine:
        return f".{where}() on the set that Bevy has {other.name} in"
    return f".{where}() on a set that you put {spelled(other, names)} in"
