"""Make the records of a Bevy trace without Rust: a small world with Bevy's rules for rows and marks."""

import struct
from contextlib import contextmanager

from ecstep import events as ev
from ecstep.adapters.bevy import records as rec
from ecstep.adapters.bevy.frames import Frames
from ecstep.events.layouts import Member, Members, Scalar, Text
from ecstep.recording import codec
from support.storage import checked_recording

IS_RESOURCE, DISABLED, NAME, CHILD_OF, SPOT, SPEED, BALL, BRAIN, SCORE, HITS = range(1, 11)
SOURCE = "fn main() {}\n\nfn walk() {\n    // }\n}\n" + "\n" * 50


def _one(layout):
    return Members(layout.size, (Member("x", 0, layout),), True)


_NUMBER = _one(Scalar("float32"))
KINDS = [
    rec.Kind(IS_RESOURCE, "bevy_ecs::resource::IsResource", False, False, 8, None, False),
    rec.Kind(DISABLED, "bevy_ecs::entity_disabling::Disabled", False, False, 0, None, False),
    rec.Kind(NAME, "bevy_ecs::name::Name", False, False, 32, Text(8, True), True),
    rec.Kind(CHILD_OF, "bevy_ecs::hierarchy::ChildOf", False, False, 8, _one(Scalar("entity")), True),
    rec.Kind(SPOT, "game::Spot", False, False, 4, _NUMBER, True),
    rec.Kind(SPEED, "game::Speed", False, False, 4, _NUMBER, True),
    rec.Kind(BALL, "game::Ball", False, False, 0, None, False),
    rec.Kind(BRAIN, "game::Brain", False, False, 24, None, False),
    rec.Kind(SCORE, "game::Score", True, False, 4, _NUMBER, True),
    rec.Kind(HITS, "bevy_ecs::message::messages::Messages<game::Hit>", True, False, 72, None, False),
]
_PACKING = {NAME: "<Q", CHILD_OF: "<Q", SPOT: "<f", SPEED: "<f", SCORE: "<f"}


def query(reads=(), writes=(), has=(), lacks=()):
    return rec.Access([*reads, *writes], [*writes], "", [([*reads, *writes, *has], [*lacks, DISABLED])])


def resource(kind, writes=False):
    return rec.Access([kind], [kind] if writes else [], "", [([kind, IS_RESOURCE], [])])


class Game:
    """A place has the number of its line in src/main.rs."""

    def __init__(self):
        places = [rec.Place(line, "src/main.rs", line) for line in range(1, 50)]
        self.records = [rec.Source("src/main.rs", SOURCE, False), *places, *KINDS]
        self.blocks, self.numbers = [], {}
        self.cells = {}  # for each entity and kind, its value, tick and place
        self.rows = {}  # by the kinds of an archetype
        self._copies, self._tick = {}, 1

    def system(self, path, *access, role="plain", schedule="Update"):
        self.numbers[path] = number = len(self.numbers) + 1
        self.records.append(rec.System(number, path, schedule, role, [*access]))
        return number

    def build(self, order, edges=(), guards=(), schedule="Update"):
        self.records.append(rec.Built(schedule, [*order], [*edges], [*guards]))

    def put(self, entity, values, line=0):
        """Spawn, insert or write. The value None removes a component."""
        if entity not in self.cells:
            self.records.append(rec.Lives(line, struct.pack("<Q", entity)))
        old = self.cells.get(entity)
        new = (old or {}) | {kind: (value, self._tick, line) for kind, value in values.items()}
        self.cells[entity] = new = {kind: cell for kind, cell in new.items() if cell[0] is not None}
        if old is None or old.keys() != new.keys():
            self._leave(entity, old)
            self.rows.setdefault(frozenset(new), []).append(entity)

    def despawn(self, entity, line=0):
        self._leave(entity, self.cells.pop(entity))
        self.records.append(rec.Lives(line, struct.pack("<Q", entity)))

    def _leave(self, entity, cells):
        if cells is not None:
            rows = self.rows[frozenset(cells)]
            rows[rows.index(entity)] = rows[-1]
            rows.pop()

    def compare(self):
        self._tick += 1
        for number, (kinds, rows) in enumerate(self.rows.items()):
            if number not in self._copies:
                self.records.append(rec.Archetype(number, sorted(kinds)))
            old, new = self._copies.get(number, []), [(one, self.cells[one]) for one in rows]
            self._copies[number] = new
            if len(old) != len(new):
                self.records.append(rec.Rows(number, len(new)))
            for row, (entity, cells) in enumerate(new):
                held, had = old[row] if row < len(old) else (None, {})
                if held != entity:
                    self.records.append(rec.Entities(number, row, struct.pack("<Q", entity)))
                for kind, (value, *mark) in cells.items():
                    if kind not in had or [*had[kind][1:]] != mark:
                        self.records.append(rec.Marks(number, kind, row, 1, *mark))
                    if kind in _PACKING and (kind not in had or had[kind][0] != value):
                        self.records.append(rec.Cells(number, kind, row, struct.pack(_PACKING[kind], value)))

    @contextmanager
    def _between(self, first, last):
        self.compare()
        self.records.append(first)
        yield
        self.compare()
        self.records += last

    @contextmanager
    def frame(self, schedule="Update"):
        with self._between(rec.Frame(len(self.blocks) + 1, True), []), self.schedule(schedule):
            yield
        self.blocks.append(self.records)
        self.records = []

    def schedule(self, name):
        return self._between(rec.Entered(name), [rec.Left()])

    def running(self, system, outcome="", message=""):
        return self._between(rec.Started(system), [rec.Ended(1000, outcome, message)])

    def applying(self, system):
        return self._between(rec.Applying(system), [rec.Ended(1000, "", "")])

    def run(self, system, outcome="", message=""):
        with self.running(system, outcome, message):
            pass

    def recording(self, ending=None):
        """It passes the checks of a saved file. With an ending, the records so far are its last frame."""
        frames = Frames()
        steps = [step for block in self.blocks for step in frames.steps_of(block)]
        steps += frames.steps_of(self.records, ending) if ending else []
        self.notes = frames.notes
        return checked_recording(codec.decode(codec.encode(steps)))


def steps_in(recording, *types):
    return [one for one in recording.events(0, len(recording)) if isinstance(one, types or ev.Event)]
