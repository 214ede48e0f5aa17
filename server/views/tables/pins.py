"""The pinned entities, each as one line of values above the tables."""

from typing import NamedTuple

from ...viewer.moment import Moment
from ...viewer.pins import pinned_entities
from ...viewer.search import Search
from ...viewer.view_options import ViewOptions
from .holdings import Holding, holdings

MOST_HOLDINGS = 12


class PinnedEntity(NamedTuple):
    pin: str
    entity: int
    name: str
    holdings: list[Holding]
    note: str = ""


def pinned_lines(moment: Moment, options: ViewOptions) -> list[PinnedEntity]:
    return [_line(moment, search) for search in pinned_entities(moment, options).values()]


def _line(moment: Moment, search: Search) -> PinnedEntity:
    pin, entity = search.text, search.single
    name = moment.catalog.entity(entity) if entity else pin
    if not search.living:
        return PinnedEntity(pin, entity, name, [], "is not alive at this step")
    if not entity:
        return PinnedEntity(pin, 0, pin, [], f"means {len(search.living):,} entities. Pin one by its number.")
    held = holdings(moment, entity)
    more = f"and {len(held) - MOST_HOLDINGS:,} more" if len(held) > MOST_HOLDINGS else ""
    return PinnedEntity(pin, entity, name, held[:MOST_HOLDINGS], more)
