"""The kinds that one world or recording has declared, and what its built-in ones mean."""

from collections.abc import Callable, Iterable

from ..errors import EcsError, suggestion
from .fields import Field, Values
from .ids import EVERY, NO_ID, Id, IdPattern, Kind, KindSpec

_UNDECLARED = -2  # no id has this kind, not even NO_ID


class Registry:
    def __init__(self, built_in: Iterable[Kind] = ()) -> None:
        self.kinds: list[Kind] = []
        self.by_name: dict[str, Kind] = {}
        self.known: set[Kind] = set()  # those that a program may pass
        self.plain: set[Kind] = set()  # its own components and tags, which need no further check
        self.imported: dict[str, list[Kind]] = {}  # the kinds from another engine, by name and by path
        self.skipping: set[int] = set()  # the tags whose tables a query skips unless it names them
        self.uninherited: set[int] = set()  # the kinds that an instance neither copies nor shares
        self.parent = self.depth = self.child_of = self.is_a = self.prefab = self.disabled = _UNDECLARED
        self._own_count = 0
        for kind in built_in:
            self._enter(kind)

    def declare(self, spec: KindSpec) -> Kind:
        """A recording's own kind may have the name of a built-in one. A World refuses that beforehand."""
        if not spec.name:
            raise EcsError(f"A {spec.role} needs a name.")
        taken = self.by_name.get(spec.name)
        # On another engine, a tag may also be a relationship.
        if taken and not taken.spec.built_in and not spec.path:
            raise EcsError(f"{spec.name} is already declared. Reuse it, or choose another name.")
        return self._enter(Kind(len(self.kinds), spec, self._own_count))

    def _enter(self, kind: Kind) -> Kind:
        spec = kind.spec
        self.kinds.append(kind)
        self.by_name[spec.name] = kind
        match spec.built_in:
            case "Parent":
                self.parent = kind.index
            case "ParentDepth":
                self.depth = kind.index
            case "ChildOf":
                self.child_of = kind.index
            case "IsA":
                self.is_a = kind.index
            case "Prefab":
                self.prefab = kind.index
            case "Disabled":
                self.disabled = kind.index
            case _:
                self._own_count += 1
                if not (kind.is_relationship or spec.singleton or kind.holds_entities):
                    self.plain.add(kind)
        if kind.index in (self.prefab, self.disabled) or spec.skipped:
            self.skipping.add(kind.index)
        if spec.on_instantiate == "dont_inherit" or spec.singleton or self.is_hierarchy(kind.index):
            self.uninherited.add(kind.index)
        if kind.index != self.depth:
            self.known.add(kind)
        if spec.path:
            for spelling in {spec.name, spec.path.replace("\\.", ".")}:
                self.imported.setdefault(spelling, []).append(kind)
        return kind

    def is_hierarchy(self, kind: int) -> bool:
        return kind in (self.parent, self.depth, self.child_of)

    def check(self, kind: object) -> Kind:
        if not isinstance(kind, Kind):
            quotes = (
                f", not its name in quotes.{suggestion(kind, self.by_name)}" if isinstance(kind, str) else "."
            )
            raise EcsError(
                f"Expected a component, tag or relationship, not {kind!r}. Pass what world.component(), "
                f"world.tag() or world.relationship() returned{quotes}"
            )
        if kind not in self.known:
            raise EcsError(f"{kind.name} belongs to another world. Declare it in this one.")
        return kind

    def named(self, name: object) -> Kind:
        if not isinstance(name, str) or name not in self.by_name:
            hint = suggestion(str(name), self.by_name) or " For an entity, use world.lookup()."
            raise EcsError(f"{name!r} is no component, tag or relationship.{hint}")
        return self.by_name[name]

    @staticmethod
    def suggestion(text: str, kinds: dict[str, Kind]) -> str:
        """The game's own names come before its engine's. Hit may mean Messages<Hit>."""
        own = (name for name, kind in kinds.items() if not kind.spec.of_engine)
        if holders := [name for name, kind in kinds.items() if kind.spec.is_resource and f"<{text}>" in name]:
            return f" Did you mean {min(holders, key=len)}?"
        return suggestion(text, own) or suggestion(text, kinds)

    @property
    def has_resources(self) -> bool:
        return any(kind.spec.is_resource for kind in self.kinds)

    def sorts(self, usual: str) -> str:
        """What a name may stand for. An engine that has resources has no tags or pairs."""
        return "component or resource" if self.has_resources else usual

    @property
    def own(self) -> list[Kind]:
        return [kind for kind in self.kinds if not kind.spec.built_in]

    @property
    def editable(self) -> list[Kind]:
        """The kinds that a what-if edit can name: a program's own, and then IsA, Prefab and Disabled."""
        return self.own + [
            kind for kind in self.kinds if kind.index in (self.is_a, self.prefab, self.disabled)
        ]

    @property
    def parent_value(self) -> Field:
        return self.kinds[self.parent].fields["value"]

    def fields_of(self, id_: Id) -> dict[str, Field]:
        kind = self.kinds[id_[0]]
        return kind.fields_for(id_[1]) if id_[1] else kind.fields

    def targets_entity(self, id_: IdPattern) -> bool:
        """This is false for components, tags and wildcards, and for ParentDepth, whose target is a number."""
        return id_[1] > 0 and id_[0] != self.depth

    def target_of(self, id_: IdPattern, values: Values | None) -> int:
        """Return the entity that a pair or a Parent value points at, or 0."""
        if id_[0] == self.parent:
            return int(values["value"]) if values else 0
        return id_[1] if id_[1] > 0 and id_[0] != self.depth else 0

    def rank(self, id_: Id) -> tuple[bool, bool, Id]:
        """Sorts a type: components and tags as declared, then Parent, then pairs."""
        return id_[1] != 0, id_[0] == self.parent, id_

    def label(self, id_: IdPattern, entity_label: Callable[[int], str]) -> str:
        if id_ == NO_ID:
            return "*"
        name, target = self.kinds[id_[0]].name, id_[1]
        if target == 0:
            return name
        if target < 0:
            return f"({name}, {'*' if target == EVERY else '_'})"
        return f"({name}, @{target})" if id_[0] == self.depth else f"({name}, {entity_label(target)})"
