"""The function that each kind of event registers its usual words with, which an engine may replace."""

from functools import singledispatch
from typing import NamedTuple

from .. import events as ev
from ..recording.catalog import Catalog

UNEXPLAINED = "changed, cause not recorded"


class Words(NamedTuple):
    log: str
    caption: str


@singledispatch
def usual(event: ev.Event, names: Catalog) -> Words:
    raise NotImplementedError(type(event))
