"""What the user says that a value should have been, in a form that holds in another run of the scene."""

import math
from decimal import Decimal
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from ..analysis.field_names import Find, entities_called
from ..analysis.origin.question import Question
from ..ecs.edits import typed_number
from ..errors import EcsError
from ..events.fields import Field, Number
from ..events.ids import EVERY, NO_ID
from ..narration import wording
from ..recording.catalog import Catalog
from ..recording.recording import Recording
from ..storage.inheritance import owner_of
from ..storage.storage import Storage

Fit: TypeAlias = Literal["exact", "rounded", "no"]
_CLOSE = 1e-6  # relative, as float32 and sums of tenths need it
_TINY = 1e-9
_YES = ("yes", "true", "1", "on", "present", "there", "has", "alive")
_NO = ("no", "false", "0", "off", "absent", "missing", "lacks", "dead", "gone", "deleted", "none")


class Wish(Struct, frozen=True, tag=True):
    """It is about the end of a frame. An entity is its name if it alone has that, and else its number."""

    frame: int
    entity: str
    kind: str  # empty for whether the entity is alive
    target: str  # of a pair; empty for any
    field: str  # empty for whether it has the id
    value: bool | int | float | str  # a text stands for an entity, and is empty for none
    rounding: float = 0  # half of the last digit that was typed
    meant: str = ""  # the identities behind the numbers of entities


def wish_for(recording: Recording, asked: Question, typed: str, find: Find) -> Wish:
    """`asked` is about the last step of a frame. The caller adds `meant`."""
    names, typed, (kind, target) = recording.catalog, typed.strip().strip("\"'"), asked.id
    wish = Wish(
        recording.outline.frame_at(asked.step),
        names.handle(asked.entity),
        "" if asked.id == NO_ID else names.kind(kind),
        names.handle(target) if asked.id != NO_ID and target > 0 else "",
        asked.field,
        True,
    )
    if not asked.field:
        if typed.lower() not in _YES + _NO:
            raise EcsError(f"Say whether it should be there with yes or no, not “{typed}”.")
        return replace(wish, value=typed.lower() in _YES)
    column = asked.column(names)
    if column.holds_entity:
        return replace(wish, value="" if typed.lower() == "none" else _handle(typed, names, find))
    wish = replace(wish, value=_number(column, typed))
    if column.native is not float or not math.isfinite(float(wish.value)):
        return wish
    exponent = Decimal(_plain(typed)).as_tuple().exponent
    rounded = (
        replace(wish, rounding=10.0**exponent / 2) if isinstance(exponent, int) and exponent < 0 else wish
    )
    # 0.5 cannot mean "about 0.5" to someone who finds 0.52 wrong.
    return wish if fit_of(rounded, asked.value(recording)) == "rounded" else rounded


def _plain(typed: str) -> str:
    return typed.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")


def _number(column: Field, typed: str) -> Number:
    number = typed_number(column, typed)
    if isinstance(number, int) and abs(number) >= 2**63:
        raise EcsError(f"{column.label} cannot hold a number as large as that.")
    if column.native is not float and not float(number).is_integer():
        raise EcsError(f"{column.label} holds whole numbers, so it cannot be {typed}.")
    return number


def _handle(typed: str, names: Catalog, find: Find) -> str:
    found = list(entities_called(typed, names, find))
    if len(found) > 1:
        raise EcsError(f"{len(found):,} entities are called {typed}. Give a path or a number.")
    return names.handle(found[0])


def held(storage: Storage, asked: Question) -> Number | None:
    """Return the value, which is None without its component, or whether the entity or the id is there."""
    is_alive = bool(asked.entity) and storage.index.is_alive(asked.entity)
    if asked.id == NO_ID:
        return is_alive
    if asked.id[1] == EVERY:
        return is_alive and bool(storage.targets(asked.entity, asked.id[0]))
    owner = owner_of(storage, asked.entity, asked.id) if is_alive else 0
    if not asked.field:
        return bool(owner) or (is_alive and storage.has(asked.entity, asked.id))
    value = storage.read(owner, asked.id)[asked.field] if owner else None
    return value if isinstance(value, int | float) else None


def held_text(names: Catalog, storage: Storage, asked: Question) -> str:
    value = held(storage, asked)
    if not asked.field:
        return "yes" if value else "no"
    return "missing" if value is None else wording.field_value(names, asked.id, asked.field, value)


def fit_of(wish: Wish, value: object) -> Fit:
    """Here a wish for an entity holds that entity's id."""
    wanted = wish.value
    if not isinstance(value, float) or isinstance(wanted, str):
        return "exact" if value == wanted else "no"
    if math.isclose(value, wanted, rel_tol=_CLOSE, abs_tol=0 if wanted else _TINY) or (
        math.isnan(value) and math.isnan(wanted)
    ):
        return "exact"
    return "rounded" if abs(value - wanted) <= wish.rounding * (1 + _CLOSE) else "no"
