"""unobserved-write is a warning only if the observer is seen to read the field that changed."""

from textwrap import indent

import pytest

from ecstep import diagnose
from ecstep import events as ev
from support.findings import labels, played
from support.traces import recorded, steps_of

SCENE = """
from ecstep import OnSet
Road = world.component("Crossing", lanes=int, tickets=int)
Booth = world.component("Booth", tickets=int)
Dirty = world.tag("Dirty")
world.entity("Main").set(Road, lanes=2).add(Booth)
log = []

class Town:
    tickets = 0
    def show(self, what): pass
town = Town()

def lanes_of(road): return road.lanes[0]
def tickets_of(road): return road.tickets[0]
def draw(rows): log.append(rows[Road].tickets[0])

@world.system("Crossing")
def Reserve(it):
    it[Road].tickets += 1

@world.observer("Crossing, Booth", [OnSet])
def Build(it):
"""
READS = [
    "road = it[Road] if len(it) else None\nlog.append(road.tickets[0])",
    "log.append(it[Road].tickets[0])",
    "road = it[Road]\nlog.append(road.tickets[0])",
    "road, booth = it[Road], it[Booth]\nbooth.tickets[0] = road.tickets[0]",
    "log.append(it.field(0).tickets[0])",
    "for one in it:\n    log.append(one.get(Road).tickets)",
    "if road := it.entity(0).get(Road):\n    print(f'{road.tickets}')",
    "log.append(tickets_of(it[Road]))",
    "draw(it)",
    "town.show(it)\nit[Road].tickets[0] %= 10",
]
MAY_READ = [
    "it.entity(0).add(Dirty)",
    "town.show(it)",
    "log.append(it[Road].lanes[0])\ntown.show(it)",
    "log.append(it[Road].lanes[0])\ntown.show(it[Road])",
    "log.append(it[Road].lanes[0])\nlog.append(it.entity(0).get(Road))",
    "log.append(getattr(it[Road], 'tickets')[0])",
    "log.append(town.tickets)",
    "log.append(it[Booth].tickets[0])",
    "it[Road].tickets[0] = 0",
]
READ_OTHERS = [
    "log.append(it[Road].lanes[0])",
    "for row, one in enumerate(it):\n    log.append((one, it[Road].lanes[row]))",
    "log.append(lanes_of(it[Road]))",
    "log.append(it[Road].lanes[0] + it[Booth].tickets[0] + town.tickets)",
    "log.append(it.field(0).lanes[0] + it.field(1).tickets[0])",
    "road = it[Road]\nroad.tickets[0] = 0\nlog.append(road.lanes[0])",
    "road = it.entity(0).get(Road)\nif road is not None:\n    log.append(road.lanes)",
]


@pytest.mark.parametrize(
    ("body", "found"),
    [
        *((body, ["warning unobserved-write"]) for body in READS),
        *((body, ["note unobserved-write"]) for body in MAY_READ),
        *((body, []) for body in READ_OTHERS),
    ],
)
def test_the_severity_says_what_the_observer_reads(body, found, tmp_path):
    assert labels(played(tmp_path, SCENE + indent(body, "    "))[1]) == found


def test_a_note_says_what_modified_would_cost(tmp_path):
    _, (finding,) = played(tmp_path, SCENE + "    town.show(it)")
    assert finding.cure.startswith("If it needs only other fields, nothing is wrong, and announcing")
    assert "If it needs Crossing.tickets, then after the write call modified(Crossing)" in finding.cure


def test_a_warning_names_only_the_observers_that_read_the_field(tmp_path):
    hook = "\ndef Count(it):\n    log.append(it[Road].tickets[0])\nworld.observer('Crossing', [OnSet])(Count)"
    _, (finding,) = played(tmp_path, SCENE + "    town.show(it)" + hook)
    assert (finding.severity, finding.what.endswith("so Count does not run.")) == ("warning", True)


def test_an_observer_that_is_disabled_misses_nothing():
    recording = recorded("garrison")
    assert "note unobserved-write" in labels(diagnose(recording))
    for _, start in steps_of(recording, ev.FrameStarted):
        start.disabled = tuple(one.system for one in recording.catalog.systems if one.events)
    assert "note unobserved-write" not in labels(diagnose(recording))
