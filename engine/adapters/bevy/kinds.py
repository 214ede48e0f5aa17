"""Components and resources as the kinds of a recording."""

from collections.abc import Callable, Container, Iterator, Mapping

from msgspec.structs import replace

from ...events.ids import RAW_FIELD, Id, KindSpec
from ...events.layouts import MOST_VALUE_BYTES, Member, Members, Scalar, is_sound, leaf_layouts
from ...recording.checks import Damage, check_kind, require
from ..inferred.value_columns import TEXT_BYTES, KnownText, ValueColumns
from . import records as rec
from .names import distinct, is_of_engine

CHILD_OF = "bevy_ecs::hierarchy::ChildOf"
DISABLED = "bevy_ecs::entity_disabling::Disabled"
IS_RESOURCE = "bevy_ecs::resource::IsResource"
NAME = "bevy_ecs::name::Name"
OBSERVER = "bevy_ecs::observer::distributed_storage::Observer"
_MESSAGES = "bevy_ecs::message::messages::Messages<"
_STATE = "bevy_state::state::resources::State<"
_SCHEDULES = "bevy_ecs::schedule::schedule::Schedules"  # is marked whenever one is taken out to run
_OWN_TEXT_BYTES = 1024  # Bevy's own types have too many texts to give each as much
# A parent is the hierarchy's to show, and a RenderEntity lives in another world, which is not recorded.
_NO_LINKS = CHILD_OF, "bevy_render::sync_world::RenderEntity"
_NUMBER = Members(8, (Member("value", 0, Scalar("uint64")),))


class TracedKind:
    def __init__(
        self, record: rec.Kind, id_: Id, name: str, of_engine: bool, texts: Mapping[int, KnownText]
    ) -> None:
        self.record, self.path, self.id, self.name = record, record.path, id_, name
        self.holds_messages = record.path.startswith(_MESSAGES)
        self.is_state = record.path.startswith(_STATE)
        self.content = record.path.removeprefix(_MESSAGES).removeprefix(_STATE)  # starts with what is read
        layout = record.layout
        require(not layout or is_sound(layout, MOST_VALUE_BYTES), f"the layout of {name} cannot be")
        is_number = layout and record.path in _NO_LINKS and [*leaf_layouts(layout)] == [Scalar("entity")]
        is_parent = is_number and record.path == CHILD_OF
        self.values: ValueColumns | None = None
        if layout:
            described, room = _NUMBER if is_number else layout, TEXT_BYTES if of_engine else _OWN_TEXT_BYTES
            self.values = ValueColumns(layout.size, [described], texts=texts, text_bytes=room)
        self.size = layout.size if layout else 0  # of a packed value
        fields = dict(self.values.types or {RAW_FIELD: f"bytes{self.size}"}) if self.values else {}
        self.counter = ""  # the field that counts its changes, if its values do not show them all
        if record.size and not (layout and record.is_whole) and record.path != _SCHEDULES:
            self.counter = "changes"
            while self.counter in fields:
                self.counter += "_"
            fields[self.counter] = "uint32"
        self.has_data = bool(fields)
        self.spec = KindSpec(
            name,
            "component" if fields or record.size else "tag",
            tuple(fields.items()),
            path=record.path,
            layouts=self.values.layouts if self.values else (),
            counter=self.counter,
            is_resource=record.is_resource,
            holds_messages=self.holds_messages,
            of_engine=of_engine,
        )
        if is_parent or record.path == DISABLED:
            self.spec = replace(self.spec, built_in="Parent" if is_parent else "Disabled")
        check_kind(id_[0], self.spec)


class Kinds:
    def __init__(self, declare: Callable[[KindSpec], None]) -> None:
        self._declare = declare
        self._by_number: dict[int, TracedKind] = {}
        self._names: set[str] = set()
        self.by_path: dict[str, TracedKind] = {}
        self.texts: dict[int, KnownText] = {}

    def __getitem__(self, number: int) -> TracedKind:
        if number not in self._by_number:
            raise Damage(f"component {number} is never declared")
        return self._by_number[number]

    def __iter__(self) -> Iterator[TracedKind]:
        return iter(self._by_number.values())

    def add_text(self, text: rec.Text) -> None:
        require(0 < text.number < 2**64, f"a text has the number {text.number}")
        self.texts[text.number] = KnownText(text.start.encode(), text.is_cut)

    def declare(self, records: list[rec.Kind], own_crates: Container[str]) -> None:
        """The game's own come first, so they get the short names and the first colours."""
        new = {one.number: one for one in records if one.number not in self._by_number}.values()
        for of_engine in (False, True):
            group = [one for one in new if is_of_engine(one.path, own_crates) == of_engine]
            names = distinct([one.path for one in group], self._names)
            for record in group:
                name = names[record.path]
                if not name or name in self._names:  # two versions of a crate, or made at run time
                    name = f"{name}_{record.number}"
                kind = TracedKind(record, (len(self._by_number), 0), name, of_engine, self.texts)
                self._by_number[record.number] = self.by_path[record.path] = kind
                self._names.add(name)
                self._declare(kind.spec)
