"""The bytes of a block as records."""

from collections.abc import Iterator
from typing import cast

import msgspec

from ...recording.checks import Damage, TooLarge, require
from ..traces.file import MOST_RECORDS, RECORD
from .records import BY_TAG, Frame, Record

_DECODERS = {tag: msgspec.msgpack.Decoder(type_) for tag, type_ in enumerate(BY_TAG, 1)}
_FRAME = BY_TAG.index(Frame) + 1


def records_in(block: bytes) -> list[Record]:
    return [_decoded(tag, fields) for tag, fields in _parts_of(block)]


def frame_number(block: bytes) -> int:
    """Return 0 if no frame starts in the block."""
    for tag, fields in _parts_of(block):
        if tag == _FRAME:
            number = cast(Frame, _decoded(tag, fields)).number
            require(0 < number < 2**32, f"a frame has the number {number}")
            return number
    return 0


def _parts_of(block: bytes) -> Iterator[tuple[int, memoryview]]:
    """Yield each record's tag and fields. The block ends with up to seven zeros."""
    view, at, size = memoryview(block), 0, len(block)
    for _ in range(MOST_RECORDS + 1):
        if at == size or not block[at]:
            require(size - at < 8 and not any(block[at:]), "a record has the tag 0")
            return
        start = at + RECORD.size
        tag, length = RECORD.unpack_from(block, at) if start <= size else (0, 0)
        if (at := start + length) > size:
            raise Damage("a record does not end in its block")
        yield tag, view[start:at]
    raise TooLarge(f"a frame holds {MOST_RECORDS:,} records at most")


def _decoded(tag: int, fields: memoryview) -> Record:
    if tag not in _DECODERS:
        raise Damage(f"a record has the unknown tag {tag}")
    try:
        return _DECODERS[tag].decode(fields)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise Damage(f"a record of the kind {BY_TAG[tag - 1].__name__} cannot be read ({error})") from None
