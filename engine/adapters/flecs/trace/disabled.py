"""Which systems and observers are disabled. flecs keeps that in their own tables, which are folded away."""

from collections.abc import Iterator

from .. import vocabulary as flecs
from .ids import TracedShape
from .mirror import Mirror

_HANDS_DOWN = (flecs.CHILD_OF, "flecs.core.DependsOn")


def disabled_entities(mirror: Mirror) -> Iterator[int]:
    """Yield those that are disabled themselves, or through their phase or their module."""
    records = [(one.record, shape) for shape in mirror.shapes() for one in shape.ids]
    pending = [shape for record, shape in records if record.path == flecs.DISABLED]
    below: dict[int, list[TracedShape]] = {}
    for record, shape in records if pending else ():
        if record.path in _HANDS_DOWN:
            below.setdefault(record.second, []).append(shape)
    while pending:
        for entity in mirror.entities(pending.pop()).tolist():
            yield entity
            pending += below.pop(entity, ())
