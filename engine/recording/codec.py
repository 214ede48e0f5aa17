"""Events as bytes: MessagePack with typed fields, so decoding runs no code and checks every value."""

from functools import reduce
from operator import or_
from typing import Any

import msgspec
import numpy as np

from .. import events as ev


def _encode_array(value: object) -> tuple[str, tuple[int, ...], bytes]:
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(type(value))
    return value.dtype.str, value.shape, value.tobytes()


def _decode_array(_: type, value: Any) -> np.ndarray:
    dtype, shape, data = value
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"an array of {dtype}")
    return np.frombuffer(data, dtype).reshape(shape)


_AnyEvent: Any = reduce(or_, ev.Event.__subclasses__())
_encoder = msgspec.msgpack.Encoder(enc_hook=_encode_array)
_decoder = msgspec.msgpack.Decoder(list[_AnyEvent], dec_hook=_decode_array)


def encode(events: list[ev.Event]) -> bytes:
    return _encoder.encode(events)


def decode(data: bytes) -> list[ev.Event]:
    return _decoder.decode(data)
