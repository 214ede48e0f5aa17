"""The choices that the world view's menu offers."""

from typing import NamedTuple

from .fields import Fields
from .lines import Link
from .picture import Choices
from .trails import DEFAULT_FRAMES

_MOST_OFFERED = 100  # fields, tags or links in the menu. The address can name any other.
_TRAIL_FRAMES = (0, 5, DEFAULT_FRAMES, 60, 200)


class Menu(NamedTuple):
    fields: list[str]
    kinds: list[str]
    trail_frames: list[int]
    has_hierarchy: bool
    links: list[tuple[Link, bool, str]]  # each with whether it is drawn, and the choice that flips that


def menu_of(fields: Fields, links: list[Link], choices: Choices, axes: list[str]) -> Menu:
    def flipped(link: Link) -> str:
        names = [one.name for one in links if (one in choices.links) != (one == link)]
        return "" if len(names) == len(links) else ",".join(names) or "none"

    def offered(names: list[str], in_use: list[str]) -> list[str]:
        return list(dict.fromkeys([*names[:_MOST_OFFERED], *(name for name in in_use if name in names)]))

    tags_first = sorted(fields.kinds, key=lambda name: fields.kinds[name].spec.role != "tag")
    return Menu(
        offered(list(fields.numbers), [*axes, choices.colour]),
        offered(tags_first, [choices.colour.removeprefix("has:")]),
        sorted({*_TRAIL_FRAMES, choices.trail_frames}),
        fields.has_hierarchy,
        [(link, link in choices.links, flipped(link)) for link in links[:_MOST_OFFERED]],
    )
