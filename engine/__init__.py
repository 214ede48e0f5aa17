"""An entity-component-system engine that follows flecs and reports every step it takes."""

from .analysis.diagnose import diagnose
from .analysis.finding import Finding
from .errors import EcsError
from .handles.entity import Entity
from .handles.iterator import Iter
from .handles.selection import Selection
from .ids import ChildOf, Parent, Wildcard
from .pipeline.system import (
    OnLoad,
    OnStore,
    OnUpdate,
    OnValidate,
    PostLoad,
    PostUpdate,
    PreStore,
    PreUpdate,
)
from .tour import Stop
from .trace.loading import load
from .trace.recording import Recording, record
from .world import World

__all__ = [
    "ChildOf",
    "EcsError",
    "Entity",
    "Finding",
    "Iter",
    "OnLoad",
    "OnStore",
    "OnUpdate",
    "OnValidate",
    "Parent",
    "PostLoad",
    "PostUpdate",
    "PreStore",
    "PreUpdate",
    "Recording",
    "Selection",
    "Stop",
    "Wildcard",
    "World",
    "diagnose",
    "load",
    "record",
]
