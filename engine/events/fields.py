"""A component's fields, and the check that a value fits one."""

import math
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import EcsError
from .enums import EnumType, constants_of
from .layouts import Bytes, Layout, Part, Scalar, read, read_one

Number: TypeAlias = bool | int | float
Value: TypeAlias = Number | bytes  # bytes where a recording does not know the fields of a component
Values: TypeAlias = dict[str, Value]
Array: TypeAlias = NDArray[Any]


class Field:
    """One column of a component or pair. `fit` refuses what numpy would silently wrap or cut off."""

    __slots__ = (
        "dtype",
        "enum",
        "high",
        "holds_entity",
        "id",
        "label",
        "layout",
        "low",
        "name",
        "native",
        "zero",
    )

    def __init__(
        self,
        id_: tuple[int, int],
        kind_name: str,
        name: str,
        dtype: "np.dtype[Any]",
        holds_entity: bool,
        layout: Layout | None = None,
    ) -> None:
        self.layout = layout  # an enum's constants, or what its bytes mean
        self.enum: EnumType | None = None  # in the world of the program that has declared it
        self.id = id_
        self.holds_entity = holds_entity  # its values are entity ids, and 0 is no entity
        self.name = name
        self.label = f"{kind_name}.{name}"
        self.dtype = dtype
        self.zero = np.zeros((), dtype)
        self.native: type[Any] = {"f": float, "b": bool, "V": bytes}.get(dtype.kind, int)
        self.low: Number = 0
        self.high: Number = 1
        if self.native is float:
            self.high = float(np.finfo(dtype).max)
            self.low = -self.high
        elif self.native is int:
            self.low, self.high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)

    @property
    def whole(self) -> "Field":
        """The field whose column holds its values."""
        return self

    def pick(self, stored: Value) -> Value:
        """Return its value, given that of the whole."""
        return stored

    def pick_all(self, stored: Array) -> Array:
        return stored

    @property
    def constants(self) -> Scalar | None:
        return self.layout if isinstance(self.layout, Scalar) and self.layout.constants else None

    @property
    def may_be_padding(self) -> bool:
        return isinstance(self.layout, Bytes) and self.layout.may_be_padding

    def fit(self, value: Any) -> Number:
        if self.enum:
            return self.enum.number_of(value, self.label)
        if isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, (int, float)):
            raise self._misfit(f"a {type(value).__name__}", "Pass one number")
        if self.native is float and isinstance(value, float) and not math.isfinite(value):
            return value
        if not self.low <= value <= self.high:
            raise self._misfit(repr(value), self._range_remedy)
        fitted: Number = self.native(value)
        if self.native is not float and fitted != value:
            raise self._misfit(repr(value), "Round it, or declare the field as float")
        return fitted

    def fit_many(self, value: Any, count: int) -> Array:
        """One number for all rows (as a 0-d array), or one for each. May return `value` itself."""
        if self.enum and np.ndim(value):
            value = self.enum.numbers_of(value, self.label)
        if not isinstance(value, (np.ndarray, list, tuple, range)) or np.ndim(value) == 0:
            return np.array(self.fit(value), self.dtype)
        array = np.asarray(value)
        if isinstance(value, np.ndarray) and array.shape == (1,) and count != 1:  # as a shared view is
            return np.array(self.fit(array[0]), self.dtype)
        if array.shape != (count,):
            raise EcsError(
                f"{self.label} got values of shape {array.shape} for {count} rows. "
                "Pass one number, or one for each row."
            )
        if array.dtype.kind not in "biuf":
            return np.array([self.fit(item) for item in array.tolist()], self.dtype)
        if np.can_cast(array.dtype, self.dtype):
            return array.astype(self.dtype, copy=False)
        with np.errstate(all="ignore"):
            fitted = array.astype(self.dtype)
        wrong = np.isinf(fitted) & np.isfinite(array) if self.native is float else fitted != array
        if wrong.any():
            self.fit(array[wrong.argmax()])
        return fitted

    @property
    def _range_remedy(self) -> str:
        return f"Keep it between {self.low} and {self.high}, or declare a wider type"

    def _misfit(self, what: str, remedy: str) -> EcsError:
        return EcsError(f"{self.label} holds {self.dtype.name}, and {what} does not fit. {remedy}.")


class FieldPart(Field):
    """An element or member inside a field of bytes, such as cells[17]. It has no column of its own."""

    __slots__ = ("_part", "_whole")

    def __init__(self, whole: Field, part: Part) -> None:
        layout, kind_name = part.layout, whole.label.removesuffix(f".{whole.name}")
        dtype = layout.dtype if isinstance(layout, Scalar) else np.dtype(f"V{layout.size}")
        holds_entity = isinstance(layout, Scalar) and layout.type == "entity"
        super().__init__(whole.id, kind_name, part.path, dtype, holds_entity, layout)
        self._whole, self._part = whole, part

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FieldPart) and (self._whole, self._part) == (other._whole, other._part)

    def __hash__(self) -> int:
        return hash((self._whole, self.name))

    @property
    def whole(self) -> Field:
        return self._whole

    def pick(self, stored: Value) -> Value:
        assert isinstance(stored, bytes)
        value: Value = read_one(stored, self._part.offset, self._part.layout)
        return value

    def pick_all(self, stored: Array) -> Array:
        values: Array = read(stored, self._part.offset, self._part.layout).copy()
        return values


def field_types(component: str, fields: dict[str, type], entity: type | None) -> tuple[tuple[str, str], ...]:
    """Return each field's name and the name of its type. `entity` is Entity, if a field may hold one."""
    for name in fields:
        if name.startswith("_"):
            raise EcsError(f"{component}.{name} starts with an underscore. Choose another name.")
    held = {name: "entity" for name, type_ in fields.items() if entity and type_ is entity}
    held |= {name: layout.type for name, layout in enum_layouts(component, fields) if entity}
    return tuple(
        (name, held.get(name) or _dtype(f"{component}.{name}", type_).name) for name, type_ in fields.items()
    )


def enums_among(fields: dict[str, type]) -> dict[str, type[Enum]]:
    return {name: one for name, one in fields.items() if isinstance(one, type) and issubclass(one, Enum)}


def enum_layouts(component: str, fields: dict[str, type]) -> tuple[tuple[str, Scalar], ...]:
    return tuple(
        (name, constants_of(one, f"{component}.{name}")) for name, one in enums_among(fields).items()
    )


def _dtype(label: str, declared: object) -> "np.dtype[Any]":
    is_scalar_type = isinstance(declared, type) and issubclass(declared, np.generic)
    if declared in (float, int, bool) or is_scalar_type:
        try:
            # numpy gives int 32 bits in a browser, where a scene must do the same as anywhere.
            dtype: np.dtype[Any] = np.dtype(np.int64 if declared is int else declared)  # type: ignore[call-overload]
        except TypeError:
            pass  # an abstract type such as np.floating
        else:
            if dtype.kind in "biuf" and dtype.itemsize <= 8:
                return dtype
    if isinstance(declared, type) and issubclass(declared, Enum):
        raise EcsError(f"{label} cannot hold an enum. Declare it as int, or use a component.")
    raise EcsError(
        f"{label} is declared as {declared!r}. A field's type is float, int, bool, Entity, an Enum, or a "
        "numpy integer or float type of up to 64 bits, as in x=float."
    )
