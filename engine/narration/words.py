"""The function that each kind of event registers its words with."""

from functools import singledispatch
from typing import NamedTuple

from .. import events as ev
from ..recording.catalog import Catalog


class Words(NamedTuple):
    log: str
    caption: str


@singledispatch
def narrate(event: ev.Event, names: Catalog) -> Words:
    raise NotImplementedError(type(event))
