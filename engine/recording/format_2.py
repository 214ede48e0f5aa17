"""Migrates the events of format 2, which knew only two writers: our engine and the reader of flecs's traces.

A snapshot had two flags in place of its provenance, and a kind's path had flecs's name in its key.
"""

import msgspec
from msgspec.structs import replace

from .. import events as ev
from ..events.ids import KindSpec
from . import codec


class _OldKind(msgspec.Struct):
    flecs_path: str = ""


class _OldKeys(msgspec.Struct):
    """What an event may hold that today's classes pass over."""

    has_reads: bool = False
    is_inferred: bool = False
    kinds: tuple[_OldKind, ...] = ()
    spec: _OldKind = msgspec.field(default_factory=_OldKind)


def migrate(data: bytes) -> list[ev.Event]:
    events = codec.decode(data)
    if any(isinstance(event, ev.Snapshot | ev.KindDeclared) for event in events):
        for event, raw in zip(events, msgspec.msgpack.decode(data, type=list[msgspec.Raw]), strict=True):
            if isinstance(event, ev.Snapshot):
                old = msgspec.msgpack.decode(raw, type=_OldKeys)
                event.kinds, event.provenance = tuple(map(_kind, event.kinds, old.kinds)), _provenance(old)
            elif isinstance(event, ev.KindDeclared):
                event.spec = _kind(event.spec, msgspec.msgpack.decode(raw, type=_OldKeys).spec)
    return events


def _provenance(old: _OldKeys) -> ev.Provenance:
    holds: tuple[ev.Evidence, ...] = (
        ("reads", "visits", "row-order") if old.has_reads else ("visits", "row-order")
    )
    if old.is_inferred:
        return ev.Provenance("flecs", holds)
    return ev.Provenance("ecstep", ("commands", "operations", "lines", *holds))


def _kind(spec: KindSpec, old: _OldKind) -> KindSpec:
    return replace(spec, path=old.flecs_path, skipped=old.flecs_path == "flecs.core.NotQueryable")
