"""How the page tells systems apart, since their names may repeat."""

from collections import Counter

from ecstep import events as ev
from ecstep.recording.catalog import Catalog


def system_labels(catalog: Catalog) -> dict[str, ev.SystemDeclared]:
    """The second system called Move is Move~2."""
    systems, uses = {}, Counter[str]()
    for one in catalog.systems:
        uses[one.name] += 1
        systems[one.name if uses[one.name] == 1 else f"{one.name}~{uses[one.name]}"] = one
    return systems
