"""What the user should know about a recording of a Bevy game."""

from ...narration import wording as w
from .functions import without_arguments
from .names import is_of_engine
from .traced import TracedWorld

_BYTE = (("variant", "uint8"),)  # as the plugin reads a small state without reflection
_ONE_THREAD = (
    "The systems ran on one thread, in one of the orders that the game allows. "
    "Entities have the ids that they would have in that order without the plugin."
)


def notes_on(world: TracedWorld) -> list[str]:
    held = {column.kind for archetype in world.mirror.archetypes for column in archetype.columns.values()}
    counted = [kind for kind in world.kinds if kind in held and kind.counter and not kind.spec.of_engine]
    # The game can do nothing about a type of Bevy's, such as NextState<Stage>.
    own = [kind for kind in counted if not is_of_engine(without_arguments(kind.content), world.own_crates)]
    unread = [kind.name for kind in own if not (kind.values or kind.holds_messages)]
    partly = [kind.name for kind in own if kind.values]
    messages = [kind.name for kind in own if kind.holds_messages and not kind.record.is_whole]
    numbered = [kind.name for kind in world.kinds if kind.is_state and kind.spec.fields == _BYTE]
    late = [one.declared.name for one in world.systems if one.record.access is None]
    remarks = [
        (
            unread,
            "Without Reflect, only a count of changes is recorded for {}. Derive Reflect to see the values.",
        ),
        (numbered, "Variants are numbered from 0 in {}. Derive Reflect for a state to see their names."),
        (partly, "Only a part of {} can be read. The field `changes` counts all changes."),
        (
            messages,
            "The messages in {} cannot be read. Derive Reflect for each message M, and register Messages<M>.",
        ),
        (late, "What {} can touch is not known, as the plugin came too late to see it."),
        (world.sources.newer, "The game was built before the last change to {}, so its lines may be wrong."),
    ]
    return [_ONE_THREAD, *(remark.format(w.listed(names)) for names, remark in remarks if names)]
