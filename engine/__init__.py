"""An entity-component-system engine that follows flecs and reports every step it takes."""

from .analysis.findings import Finding, diagnose
from .ecs.handles.entity import Entity
from .ecs.handles.iterator import Iter
from .ecs.handles.selection import Selection
from .ecs.pipeline.system import (
    OnLoad,
    OnStore,
    OnUpdate,
    OnValidate,
    PostLoad,
    PostUpdate,
    PreStore,
    PreUpdate,
)
from .ecs.record import record
from .ecs.unsupported import refuse_import
from .ecs.world import World
from .errors import EcsError
from .events.ids import ChildOf, Disabled, IsA, Parent, Prefab, Wildcard
from .exercise import Exercise, measure_frame
from .recording.loading import load
from .recording.recording import Recording
from .storage.observing import Monitor, OnAdd, OnRemove, OnSet
from .tour import Stop

__all__ = [
    "ChildOf",
    "Disabled",
    "EcsError",
    "Entity",
    "Exercise",
    "Finding",
    "IsA",
    "Iter",
    "Monitor",
    "OnAdd",
    "OnLoad",
    "OnRemove",
    "OnSet",
    "OnStore",
    "OnUpdate",
    "OnValidate",
    "Parent",
    "PostLoad",
    "PostUpdate",
    "PreStore",
    "PreUpdate",
    "Prefab",
    "Recording",
    "Selection",
    "Stop",
    "Wildcard",
    "World",
    "diagnose",
    "load",
    "measure_frame",
    "record",
]


def __getattr__(name: str) -> object:
    raise refuse_import(name)
