"""Events as bytes: MessagePack with typed fields, so decoding runs no code and checks every value."""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import Any, TypeVar

import msgspec
import numpy as np

from .. import events as ev

T = TypeVar("T")
_ARRAY_TYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|V[1-9][0-9]{0,6})")
_SMALL = 4_096  # bytes, for which a copy is quicker than a view
_LIST_OF = b"\xdd"  # in MessagePack, before a length of four bytes


def _encode_array(value: object) -> tuple[str, tuple[int, ...], bytes | memoryview]:
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(type(value))
    if value.nbytes < _SMALL:
        return value.dtype.str, value.shape, value.tobytes()
    return value.dtype.str, value.shape, np.ascontiguousarray(value).view(np.uint8).data


@lru_cache(maxsize=256)
def _dtype_named(name: str) -> "np.dtype[Any] | None":
    return np.dtype(name) if _ARRAY_TYPE.fullmatch(name) else None


def decode_array(_: type, value: Any) -> np.ndarray:
    name, shape, data = value
    if (dtype := _dtype_named(name)) is None or len(shape) > 1:
        raise ValueError(f"an array of {name} with the shape {shape}")
    array = np.frombuffer(data, dtype).reshape(shape)
    return array if dtype.isnative else array.astype(dtype.newbyteorder("="))


_AnyEvent: Any = reduce(or_, ev.ALL_EVENTS)
_encoder = msgspec.msgpack.Encoder(enc_hook=_encode_array)
_decoder = msgspec.msgpack.Decoder(list[_AnyEvent], dec_hook=decode_array)


def encode(events: list[ev.Event]) -> bytes:
    return _encoder.encode(events)


def encode_apart(events: list[ev.Event]) -> Iterator[bytes]:
    """Yield parts that `decode` takes once joined. One buffer of tens of MB is ten times as slow to fill."""
    yield _LIST_OF + len(events).to_bytes(4)
    yield from map(_encoder.encode, events)


def decode(data: bytes) -> list[ev.Event]:
    return _decoder.decode(data)


def pack(value: msgspec.Struct) -> bytes:
    """This and `unpack` are for other data that holds events."""
    return _encoder.encode(value)


def unpack(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=decode_array)
