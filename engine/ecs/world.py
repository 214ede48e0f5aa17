"""The world: declare things in it, fill it with entities, and run its frames."""

import math
from collections.abc import Callable, Iterable
from operator import index
from typing import Any, Literal, Never, TypeVar

import numpy as np
from msgspec.structs import replace

from .. import events as ev
from ..errors import EcsError, Origin
from ..events.ids import HIERARCHY, Kind, KindSpec, OnInstantiate
from ..events.terms import Term
from ..query.cached import CachedQuery
from ..query.parser import parse
from ..storage.observing import EventKind
from .commands import paths
from .core import Core
from .declared import described
from .handles.entity import Entity, addable_id
from .handles.iterator import Iter
from .handles.selection import Selection
from .handles.views import Query, TableView
from .kind_specs import check_choice, check_name, kind_spec
from .observers import Observer
from .pipeline import observing
from .pipeline.frame import Pipeline
from .pipeline.system import OnUpdate, Phase, System
from .pipeline.timer import Timer, checked_period
from .unsupported import refuse_options, refuse_system_members, refusing

Callback = TypeVar("Callback", bound=Callable[[Iter], object])


def _seconds(name: str, value: Any) -> float:
    if not hasattr(value, "__float__") or not math.isfinite(value):
        raise EcsError(f"{name} is a finite number of seconds, not {value!r}.")
    return float(value)


@refusing("world")
class World:
    """The arguments are what-if switches that work on any scene unchanged."""

    def __init__(
        self,
        commands: Literal["staged", "immediate"] = "staged",
        hierarchy: Literal["childof", "parent"] = "childof",
        dont_fragment: Iterable[str] = (),
        time_step: float | None = None,
    ) -> None:
        check_choice("commands", commands, "staged", "immediate")
        check_choice("hierarchy", hierarchy, "childof", "parent")
        self._all_immediate = commands == "immediate"
        self._dont_fragment = {dont_fragment} if isinstance(dont_fragment, str) else set(dont_fragment)
        if any(kind.name in self._dont_fragment for kind in HIERARCHY):
            raise EcsError("The hierarchy cannot be DontFragment. Use hierarchy='parent' instead.")
        self._core = Core(childof_as_parent=hierarchy == "parent")
        self._pipeline = Pipeline(self._core)
        self._queries: dict[tuple[Term, ...], CachedQuery] = {}
        self._is_time_step_fixed = time_step is not None
        self._time_step = 1.0 if time_step is None else _seconds("time_step", time_step)

    # Declaring

    def component(
        self,
        name: str,
        /,
        dont_fragment: bool = False,
        singleton: bool = False,
        on_instantiate: OnInstantiate = "override",
        **fields: type,
    ) -> Kind:
        """Declare data, with one keyword for each field: `world.component("Position", x=float, y=float)`."""
        options = {"dont_fragment": dont_fragment, "singleton": singleton, "on_instantiate": on_instantiate}
        spec = kind_spec(name, "component", options, fields, self._dont_fragment)
        return self._declare(spec, singleton).with_enums(fields)

    def singleton(self, component: Kind) -> Entity:
        """Return the entity that holds a singleton. It is named after it, and has it once it is set."""
        if not (holder := self._core.registry.check(component).spec.singleton):
            raise EcsError(f"{component} is no singleton. Declare it as a component with singleton=True.")
        if not self._core.index.is_alive(holder):
            raise EcsError(
                f"The entity of {component} has been deleted. To unset a singleton, use remove({component})."
            )
        return Entity(self._core, holder)

    def tag(
        self,
        name: str,
        dont_fragment: bool = False,
        on_instantiate: OnInstantiate = "override",
        **unsupported: Never,
    ) -> Kind:
        refuse_options(self.tag, unsupported)
        options = {"dont_fragment": dont_fragment, "on_instantiate": on_instantiate}
        return self._declare(kind_spec(name, "tag", options, {}, self._dont_fragment))

    def relationship(
        self,
        name: str,
        exclusive: bool = False,
        dont_fragment: bool = False,
        on_delete_target: Literal["remove", "delete"] = "remove",
        on_instantiate: OnInstantiate = "override",
        **fields: type,
    ) -> Kind:
        """With fields, each pair holds values of its own: `world.relationship("Eats", amount=int)`."""
        options = {
            "exclusive": exclusive,
            "dont_fragment": dont_fragment,
            "on_delete_target": on_delete_target,
            "on_instantiate": on_instantiate,
        }
        spec = kind_spec(name, "relationship", options, fields, self._dont_fragment)
        return self._declare(spec).with_enums(fields)

    def _declare(self, spec: KindSpec, is_singleton: bool = False) -> Kind:
        check_name(self._core.registry, spec)
        if is_singleton:
            spec = replace(spec, singleton=self.entity(spec.name)._id)
        kind = self._core.registry.declare(spec)
        if kind.sparse:
            self._core.storage.declare_sparse(kind)
        if recorder := self._core.recorder:
            recorder.emit_here(ev.KindDeclared(spec))
        return kind

    def system(
        self,
        query: str,
        name: str | None = None,
        phase: Phase = OnUpdate,
        immediate: bool = False,
        multi_threaded: bool = False,
        interval: float = 0,
        rate: int = 0,
        **unsupported: Never,
    ) -> Callable[[Callback], Callback]:
        """Decorate a function that takes an `it`. It is called once for each matching table."""
        self._require_between_frames("Declare systems")
        refuse_options(self.system, unsupported)
        period = checked_period(interval, rate)
        if not isinstance(phase, Phase):
            raise EcsError(f"{phase!r} is not a phase. Import one from ecstep, such as OnUpdate.")
        if immediate and multi_threaded:
            raise EcsError("An immediate system cannot be multi-threaded: workers must queue their changes.")
        terms = parse(query, self._core.registry, self._core.names)
        hierarchy = self._core.operations.hierarchy
        here, is_immediate = Origin.here(), bool(immediate) or self._all_immediate

        def register(callback: Callback) -> Callback:
            function = described(callback, "A system", name, here)
            cached, number = CachedQuery(function[0], terms, hierarchy), len(self._pipeline.declared)
            is_shared = bool(multi_threaded) and not is_immediate
            timer = Timer(*period) if any(period) else None
            system = System(*function, number, query, cached, phase, is_immediate, is_shared, timer)
            self._pipeline.add(system)
            refuse_system_members(callback)
            if recorder := self._core.recorder:
                recorder.emit_at(system.site(recorder), system.declaration(recorder))
            return callback

        return register

    def set_threads(self, count: int) -> None:
        """Share each multi-threaded system among this many workers. They take turns on one real thread."""
        self._require_between_frames("Call set_threads()")
        if (
            isinstance(count, bool)
            or not hasattr(count, "__index__")
            or not 1 <= index(count) <= ev.MOST_THREADS
        ):
            raise EcsError(f"set_threads() needs a whole number from 1 to {ev.MOST_THREADS}, not {count!r}.")
        self._core.set_threads(index(count))
        if recorder := self._core.recorder:
            recorder.emit_here(ev.ThreadsSet(index(count)))

    # Observing

    def observer(
        self, query: str, events: Iterable[EventKind], name: str | None = None, yield_existing: bool = False
    ) -> Callable[[Callback], Callback]:
        """Decorate a function that takes an `it`. It is called for an event on a term, if the query holds."""
        self._require_between_frames("Declare observers")
        terms, kinds = observing.checked(self._core, query, events)
        here = Origin.here()

        def register(callback: Callback) -> Callback:
            function, number = described(callback, "An observer", name, here), len(self._pipeline.declared)
            observer = Observer(*function, number, query, terms, kinds, "observer")
            observing.declare(self._pipeline, observer, yield_existing)
            return callback

        return register

    def hooks(
        self,
        component: Kind,
        on_add: Callable[[Iter], object] | None = None,
        on_set: Callable[[Iter], object] | None = None,
        on_remove: Callable[[Iter], object] | None = None,
    ) -> None:
        """Give a component functions that run when an entity gains it, has it set, or loses it."""
        self._require_between_frames("Declare hooks")
        given = {"on_add": on_add, "on_set": on_set, "on_remove": on_remove}
        observing.declare_hooks(
            self._pipeline, component, {key: one for key, one in given.items() if one is not None}
        )

    def event(self, name: str) -> EventKind:
        """Declare a custom event, for `entity.emit` and for an observer's `events`."""
        if not isinstance(name, str) or not name:
            raise EcsError(f"An event needs a name as text, not {name!r}.")
        if name in self._core.events:
            raise EcsError(f"The event {name} is already declared. Reuse it, or choose another name.")
        event = self._core.events[name] = EventKind(name)
        return event

    # Entities

    def entity(self, name: str | None = None) -> Entity:
        """Always a new entity: names may repeat. It is alive at once, even in a staged system."""
        if name is not None and not isinstance(name, str):
            raise EcsError(f"An entity's name is text, not {name!r}.")
        core = self._core
        core.require_may_create()
        if recorder := core.recorder:
            recorder.locate()
        return Entity(core, core.create(name))

    def prefab(self, name: str | None = None) -> Entity:
        """Return a new entity with the tag Prefab, which hides it from queries. See `Entity.is_a`."""
        return self.entity(name).add(self._core.registry.kinds[self._core.registry.prefab])

    def spawn(self, count: int, *ids: Kind | tuple[Kind, Entity]) -> Selection:
        """Create many unnamed entities with these components, tags and (relationship, target) pairs."""
        if not hasattr(count, "__index__") or not 0 <= index(count) < 2**31:
            raise EcsError(f"spawn() needs a whole number of entities from 0 to 2**31, not {count!r}.")
        core = self._core
        core.require_may_create()
        pairs: list[Any] = [id_ if isinstance(id_, tuple) and len(id_) == 2 else (id_, None) for id_ in ids]
        checked = [addable_id(core, kind, target) for kind, target in pairs]
        checked.sort(key=lambda id_: id_[0] != core.registry.is_a)  # so that the others start with its values
        core.require_alive(np.array([id_[1] for id_ in checked if id_[1]], ev.ENTITY))
        if recorder := core.recorder:
            recorder.locate()
        members, later = paths.spawn(core, index(count), checked)
        spawned = Selection(core, members)
        for id_ in later:
            spawned._add(id_)
        return spawned

    def lookup(self, name: str) -> Entity | None:
        """The living entity with this name or "Parent.Child" path, or None."""
        if not isinstance(name, str):
            raise EcsError(f"An entity's name is text, not {name!r}.")
        entity = self._core.names.lookup(name)
        return Entity(self._core, entity) if entity else None

    # Looking and running

    def __getitem__(self, name: str) -> Kind:
        """Return the component, tag or relationship of this name."""
        return self._core.registry.named(name)

    @property
    def time_step(self) -> float:
        """The dt of `progress()`. If the World was given one, assigning another has no effect."""
        return self._time_step

    @time_step.setter
    def time_step(self, seconds: float) -> None:
        seconds = _seconds("time_step", seconds)
        if not self._is_time_step_fixed:
            self._time_step = seconds

    def query(self, text: str, **unsupported: Never) -> Query:
        refuse_options(self.query, unsupported)
        core = self._core
        terms = parse(text, core.registry, core.names)
        if terms not in self._queries:
            self._queries[terms] = CachedQuery(f'the query "{text}"', terms, core.operations.hierarchy)
        return Query(core, self._queries[terms])

    def tables(self) -> list[TableView]:
        """All tables in creation order, empty ones included."""
        return [
            TableView(self._core, table)
            for table in self._core.storage.tables.values()
            if table.id != ev.ROOT
        ]

    @property
    def merge_count(self) -> int:
        return self._pipeline.merge_count

    def progress(self, dt: float | None = None) -> None:
        """Run one frame, of `time_step` seconds unless `dt` is given."""
        self._require_between_frames("Call progress()")
        self._pipeline.progress(self._time_step if dt is None else _seconds("dt", dt))

    def _require_between_frames(self, action: str) -> None:
        if self._core.stage.in_system:
            raise EcsError(f"{action} between frames, not inside a system or observer that is still running.")
