"""What to call an entity that has no name, and a table whose type is long."""

import re
from collections import Counter
from functools import cached_property
from itertools import islice, takewhile
from weakref import WeakKeyDictionary, proxy

from ecstep.events.ids import Id, Kind
from ecstep.events.registry import Registry
from ecstep.recording.catalog import Catalog
from ecstep.storage.names import numbered, unnamed_label

from ..viewer.engine_parts import engine_parts
from ..viewer.moment import Moment

_MOST_TAGS = 2
_FEW_TABLES, _MOST_TABLES_READ = 8, 1_000
_NUMBER = re.compile(r"(?<![^\s(\[=])#[0-9]+(?:v[0-9]+)?(?![\w?]|\.\w)")
_NAMESPACE = re.compile(r"\w+(?:\.|::)")


def _telling(registry: Registry, type_: tuple[Id, ...]) -> list[Kind]:
    """The engine's own modules, such as its geometry, say less than the game's."""
    kinds = [registry.kinds[kind] for kind, target in sorted(type_) if not target]
    own = [kind for kind in kinds if not kind.spec.built_in]
    engine = {kind.spec.path.partition(".")[0] for kind in registry.kinds if kind.spec.built_in} - {""}
    return [kind for kind in own if kind.spec.path.lstrip("(").partition(".")[0] not in engine]


def _origin(catalog: Catalog, type_: tuple[Id, ...]) -> str:
    """Return its prefab, or what it is part of."""
    registry, names = catalog.registry, catalog.names
    if bases := [names[target] for kind, target in type_ if kind == registry.is_a and target in names]:
        return bases[0]
    parents = [catalog.name(target) for kind, target in type_ if kind == registry.child_of and target]
    is_part = parents and catalog.bearers[parents[0]] > 2  # a rare name may be that of a folder
    return f"{parents[0]} part" if is_part else ""


def thing_of(catalog: Catalog, type_: tuple[Id, ...]) -> str:
    """Return its prefab, what it is part of, its tags, or else the component that was declared last."""
    if origin := _origin(catalog, type_):
        return origin
    if type_ and engine_parts(catalog).exist:
        return engine_parts(catalog).most_telling(type_).name
    registry = catalog.registry
    own = [registry.kinds[kind] for kind, target in sorted(type_) if not target]
    own = [kind for kind in own if not kind.spec.built_in]
    telling = _telling(registry, type_) or own
    if tags := [kind.name for kind in telling if kind.spec.role == "tag"]:
        return ", ".join(tags[:_MOST_TAGS])
    is_child = any(kind in (registry.child_of, registry.parent) for kind, _ in type_)
    name = telling[-1].name if own else "Entity"
    return f"{name} (child)" if is_child and len(own) < 2 else name


class Things:
    """The words for one step. A lesson keeps its plain numbers and its whole types."""

    def __init__(self, moment: Moment) -> None:
        self._moment = moment
        self._catalog = catalog = moment.catalog
        self._parts = engine_parts(catalog)
        self._is_plain = moment.run.scene.is_lesson
        self._short_names = moment.remember(
            "short names", len(catalog.registry.kinds), lambda: _short_names(catalog.registry)
        )

    @cached_property
    def common(self) -> tuple[Id, ...]:
        """The ids that most tables share, the most common first."""
        tables = tuple(islice(self._moment.state.storage.tables, _MOST_TABLES_READ))
        if self._is_plain or self._parts.exist or len(tables) <= _FEW_TABLES:
            return ()
        return self._moment.remember("common ids", tables, lambda: _common(self._catalog, tables))

    def of_table(self, table: int) -> str:
        known: dict[int, str] = self._moment.remember(
            "things", (self.common, len(self._catalog.sources)), dict
        )
        if table not in known:
            known[table] = "" if self._is_plain else self._of_type(self._catalog.types[table])
        return known[table]

    def _of_type(self, type_: tuple[Id, ...]) -> str:
        if origin := _origin(self._catalog, type_):
            return origin
        if type_ and self._parts.exist:
            return self._parts.most_telling(type_).name
        telling = _telling(self._catalog.registry, type_)
        tags = sorted(
            (one for one in telling if one.spec.role == "tag"), key=lambda one: one.id in self.common
        )
        # A game's own component stands out among its engine's, as no component of a scene does.
        kinds = tags or [one for one in reversed(telling) if one.spec.path and one.id not in self.common]
        return self._short_names[kinds[0].name] if kinds else ""

    def of(self, entity: int) -> str:
        """Its noun, its prefab or its most telling tag. It is empty if the entity has a name."""
        if self._is_plain or entity in self._catalog.names:
            return ""
        if noun := self._catalog.nouns.get(entity):
            return noun
        storage = self._moment.state.storage
        return self.of_table(storage.table_of(entity).id) if storage.index.is_alive(entity) else ""

    def label(self, entity: int) -> str:
        thing = self.of(entity)
        return f"{thing} {unnamed_label(entity)}" if thing else self._catalog.entity(entity)

    def named_in(self, text: str, is_now: bool = False) -> str:
        """Put its prefab before the number of each entity in a sentence.

        A tag may come and go, so it serves only in a sentence about this step that is not about that tag.
        """

        def named(number: re.Match[str]) -> str:
            thing = self.of(entity := numbered(number[0]))
            if not thing or text.endswith(f"{thing} ", 0, number.start()):
                return number[0]
            is_lasting = entity in self._catalog.nouns or _origin(
                self._catalog, self._moment.state.storage.table_of(entity).type
            )
            return f"{thing} {number[0]}" if is_lasting or (is_now and thing not in text) else number[0]

        return _NUMBER.sub(named, text)

    def short_id(self, id_: Id) -> str:
        name, label = self._catalog.kind(id_[0]), self._catalog.registry.label(id_, self.label)
        return label.replace(name, self._short_names[name], 1)

    def telling_ids(self, type_: tuple[Id, ...]) -> list[Id]:
        """It leaves out the first few common ids. So with their count, types that differ still differ."""
        if self._moment.folds_engine and type_:
            return self._parts.ids_that_matter(type_) or [self._parts.most_telling(type_).id]
        folded = {*takewhile({*type_}.__contains__, self.common)}
        return [id_ for id_ in type_ if id_ not in folded] if 1 < len(folded) < len(type_) else [*type_]

    def short_type(self, table: int) -> str:
        type_ = self._catalog.types[table]
        labels = [*map(self.short_id, self.telling_ids(type_))]
        return ", ".join(labels if len(labels) == len(type_) else [*labels, f"+{len(type_) - len(labels)}"])


def things_at(moment: Moment) -> Things:
    if moment not in _OF_MOMENT:
        _OF_MOMENT[moment] = Things(proxy(moment))  # a cycle would keep a whole world in memory
    return _OF_MOMENT[moment]


_OF_MOMENT = WeakKeyDictionary[Moment, Things]()


def _short_names(registry: Registry) -> dict[str, str]:
    """Each name keeps as few of its namespaces as tell it from all others."""

    def endings(name: str) -> list[str]:
        starts = [one.end() for one in _NAMESPACE.finditer(re.split(r"[<(|]", name)[0])]
        return [*dict.fromkeys([_NAMESPACE.sub("", name), *(name[at:] for at in reversed(starts)), name])]

    uses = Counter(ending for name in registry.by_name for ending in endings(name))
    return {name: next((one for one in endings(name) if uses[one] == 1), name) for name in registry.by_name}


def _common(catalog: Catalog, tables: tuple[int, ...]) -> tuple[Id, ...]:
    sharing, common = [catalog.types[table] for table in tables], []
    for id_, count in Counter(id_ for type_ in sharing for id_ in type_).most_common():
        if 2 * count <= len(tables):
            break
        if 2 * len(having := [type_ for type_ in sharing if id_ in type_]) > len(tables):
            sharing = having
            common.append(id_)
    return tuple(common)
