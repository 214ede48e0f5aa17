"""Arrays as text for the page. static/world/data.js unpacks them."""

from base64 import b64encode
from zlib import crc32

import msgspec
import numpy as np
from markupsafe import Markup, escape

from ecstep.events.fields import Array

_LINE = 1_024  # an export stores each line once, so a change of one value costs it only one line
_MOST_EXACT = 2_000
_FARTHEST = 1e150


def _packed(values: Array, *scale: float) -> Markup:
    """A first line with the type, such as u1, a checksum and any scale. Then the bytes in base64."""
    data = values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
    text = b64encode(data).decode()
    lines = (text[start : start + _LINE] for start in range(0, len(text), _LINE))
    head = " ".join(map(str, [values.dtype.str[1:], f"{len(data)}-{crc32(data)}", *scale]))
    return Markup("\n".join([head, *lines, ""]))


def texts(values: list[str]) -> Markup:
    data = msgspec.json.encode(values)
    return escape(f"json {len(data)}-{crc32(data)}\n{data.decode()}")


def counts(values: Array) -> Markup:
    """Whole numbers below 2**32, in the smallest type that holds them."""
    return _packed(values.astype(np.min_scalar_type(int(values.max(initial=0)))))


def flags(values: Array) -> Markup:
    """One bit each. Those after the last that is set are left out."""
    return _packed(np.frombuffer(np.packbits(values, bitorder="little").tobytes().rstrip(b"\0"), np.uint8))


def coordinates(values: Array, is_zoomed: bool) -> Markup:
    """Many are rounded to 16 bits across their range, which is finer than a pixel. A zoom gets 32."""
    if values.size <= _MOST_EXACT:
        return _packed(values)
    low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    if not max(-low, high) < _FARTHEST:
        return _packed(values)
    absent = 2 ** (32 if is_zoomed else 16) - 1  # stands for NaN
    step = (high - low) / (absent - 1)
    rounded = np.rint((values - low) / (step or 1))
    rounded[np.isnan(rounded)] = absent
    return _packed(rounded.astype(np.min_scalar_type(absent)), low, step)
