"""The inspector's choice of how to read the bytes of a component whose fields are not all known."""

from typing import NamedTuple

from ecstep.events.ids import Kind, dtype_of

from ...sources.read_as import READ_AS, TYPES, spelled, spellings, types_in, unknown_bytes
from ...viewer.moment import Moment


class Reading(NamedTuple):
    label: str
    setting: str  # the whole of read_as, once this is chosen
    is_chosen: bool


def readings(moment: Moment, kind: Kind) -> list[Reading]:
    """There are none unless the run can be read again, as that of a trace can."""
    setting = moment.run.settings.by_name().get(READ_AS.name) if kind.spec.path else None
    if setting is None or not (size := unknown_bytes(kind)):
        return []
    given = types_in(str(setting))
    names = spellings(kind)
    chosen = next((given[name] for name in names if name in given), "")
    others = {name: type_ for name, type_ in given.items() if name not in names}
    return [
        Reading(
            type_ or "bytes",
            spelled(others | {kind.name if kind.name in names else names[1]: type_}),
            type_ == chosen,
        )
        for type_ in ("", *TYPES)
        if not type_ or dtype_of(type_).itemsize <= size
    ]
