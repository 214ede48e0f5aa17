"""Arrays as text for the page. static/world-data.js unpacks them."""

from base64 import b64encode

import numpy as np
from markupsafe import Markup

from ecstep.events.fields import Array

_LINE = 1_024  # an export stores each line once, so a change of one value costs it only one line
_MOST_EXACT = 2_000
_FLOAT32_RANGE = 1e30
_FLOAT32_DISTANCE = 100  # how many times its own width the data may lie from 0


def _packed(values: Array) -> Markup:
    """The type, such as f4 or u1, and then the little-endian bytes in base64."""
    values = values.astype(values.dtype.newbyteorder("<"), copy=False)
    text = b64encode(values.tobytes()).decode()
    lines = (text[start : start + _LINE] for start in range(0, len(text), _LINE))
    return Markup("\n".join([values.dtype.str[1:], *lines, ""]))


def counts(values: Array) -> Markup:
    """Whole numbers below 2**32, in the smallest type that holds them."""
    return _packed(values.astype(np.min_scalar_type(int(values.max(initial=0)))))


def flags(values: Array) -> Markup:
    """One bit each. Those after the last that is set are left out."""
    return _packed(np.frombuffer(np.packbits(values, bitorder="little").tobytes().rstrip(b"\0"), np.uint8))


def coordinates(values: Array) -> Markup:
    """Many go as 32-bit floats, unless those would blur the picture."""
    if values.size > _MOST_EXACT:
        low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
        farthest = max(-low, high)
        is_in_range = farthest == 0 or 1 / _FLOAT32_RANGE < farthest < _FLOAT32_RANGE
        if is_in_range and farthest <= _FLOAT32_DISTANCE * (high - low or farthest):
            return _packed(values.astype(np.float32))
    return _packed(values)
