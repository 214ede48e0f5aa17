"""Every step that Origin cites did what it says. The judge is a plain replay, step by step."""

import random
import re
from collections import Counter

import pytest

from ecstep import OnAdd, World
from ecstep import events as ev
from ecstep.analysis.history import is_same
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import Question
from ecstep.recording.touched import entities_of
from support import conformance
from support.folders import CASES
from support.storage import record_steps
from support.traces import NAMES, recorded

TOUCHES = ("made", "again", "earlier", "overwritten", "late")


def held(recording, asked, step):
    """Return its own value, or whether it has the id. None stands for a field that it lacks."""
    storage = recording.state_at(step).storage
    if not asked.field:
        return asked.holds(storage)
    return storage.read(asked.entity, asked.id)[asked.field] if asked.holds(storage) else None


def rows_of(recording, step):
    call = recording.event(step)
    if isinstance(call, ev.ObserverStarted):
        return [call.entity]
    return recording.state_at(step).storage.tables[call.table].entities[call.start : call.start + call.count]


class Judge:
    def __init__(self, recording, counts):
        self.recording, self.names, self.counts = recording, recording.catalog, counts
        self.origin = Origin(recording)

    def ask(self, chance):
        recording = self.recording
        step = chance.randrange(len(recording) // 3, len(recording))
        storage = recording.state_at(chance.choice([step, chance.randrange(len(recording))])).storage
        if not (living := storage.index.living().tolist()):
            return
        entity, other = chance.choice(living), chance.choice(living)
        id_ = chance.choice([*sorted(storage.ids_of(chance.choice([entity, entity, other]))), None])
        fields = [*self.names.registry.fields_of(id_)] if id_ else []
        asked = (
            Question(step, entity, id_, chance.choice([*fields, *fields, ""]))
            if id_
            else Question(step, entity)
        )
        entries = self.origin.answer(asked)
        made = entries[0]
        if made.role == "made":
            since = range(made.step, step + 1)
            now = held(recording, made.about, step)
            assert all(is_same(held(recording, made.about, at), now) for at in since), (asked, made)
        for _ in range(3):
            for entry in entries:
                self.check(entry)
            if openable := [entry for entry in entries if entry.leads]:
                entries = self.origin.under(chance.choice(openable))

    def check(self, entry):
        self.counts[entry.role] += 1
        if entry.role in TOUCHES:
            self.check_change(entry)
            self.check_author(entry)
        elif entry.role == "input" and entry.value is not None:
            self.check_read(entry)
        elif entry.role == "missed":
            self.check_miss(entry)

    def check_change(self, entry):
        about, text = entry.about, entry.text
        before, after = (held(self.recording, about, step) for step in (entry.step - 1, entry.step))
        if entry.value is not None:
            assert is_same(after, entry.value), entry
            assert entry.role != "again" or is_same(before, after), entry
            if change := re.search(r" changes .* from (.*) to (.*?) (later )?in ", text):
                assert not is_same(before, after), entry
                assert not isinstance(before, int) or change[1] == about.shown(self.names, before), entry
        elif "and nothing has given it" in text:
            assert about.entity in self.recording.event(entry.step).created and not after, entry
        else:
            had, has = (
                about.holds(self.recording.state_at(at).storage) for at in (entry.step - 1, entry.step)
            )
            is_gain = " adds " in text or " creates " in text
            assert (had, has) == (not is_gain, is_gain), entry

    def check_author(self, entry):
        """It is running at that step, or has queued a command that brings this about."""
        state, event, about = (
            self.recording.state_at(entry.step),
            self.recording.event(entry.step),
            entry.about,
        )
        if not entry.systems or {state.running, state.system} & {*entry.systems}:
            return
        self.counts["command"] += 1
        registry, own = (
            self.names.registry,
            [one for one in state.queue.entries if one.system in entry.systems],
        )
        is_taken_along = getattr(event, "cascade_from", 0) or getattr(event, "deleted_target", 0)
        kinds = (about.id[0],)
        if registry.is_hierarchy(about.id[0]):
            kinds = (registry.parent, registry.child_of)
        assert any(
            (one.id[0] in kinds and about.entity in entities_of(one))
            or one.id[0] == registry.is_a
            or (one.op in ("delete", "clear", "other") and entry.value is None and " adds " not in entry.text)
            or (is_taken_along or about.id[0] == registry.depth)
            for one in own
        ), entry

    def check_read(self, entry):
        about, system = entry.about, self.names.systems[entry.systems[0]]
        assert is_same(about.value(self.recording), entry.value), entry
        if entry.text.startswith(f"{system.name} reads "):
            self.counts["seen"] += 1
            reads = self.recording.event(entry.step).reads
            assert any((read.entity, read.id) == (about.entity, about.id) for read in reads), entry
        elif not self.names.holds("reads"):
            assert " may have read " in entry.text, entry

    def check_miss(self, entry):
        recording, system = self.recording, self.names.systems[entry.systems[0]]
        if " runs for " in entry.text and entry.about:
            assert recording.event(entry.step).system == system.system, entry
            assert system.role != "system" or entry.about.entity in rows_of(recording, entry.step), entry
        if system.role != "system":
            return
        section = recording.outline.section_at(entry.step)
        steps = range(section.first, section.stop)
        calls = [at for at, one in recording.scan(steps, {ev.CallbackStarted}) if one.system == system.system]
        if name := re.search(" does not get (.*?) in ", entry.text):
            given = {self.names.entity(int(one)) for at in calls for one in rows_of(recording, at)}
            assert name[1] not in given, entry
        elif " does not run" in entry.text:
            assert not calls, entry
        else:
            first, last = (held(recording, entry.about, at) for at in (steps[0], steps[-1]))
            assert is_same(first, last), entry


def judged(recordings, questions):
    counts, chance = Counter(), random.Random(1)
    for recording in recordings:
        judge = Judge(recording, counts)
        for _ in range(questions):
            judge.ask(chance)
    return counts


def played(case):
    recording = record_steps(world := World())
    conformance.play(case, world)
    return recording


@pytest.mark.slow
def test_in_the_conformance_programs():
    chance = random.Random(1)
    cases = [
        chance.choice(conformance.load(path)) for path in chance.sample(sorted(CASES.glob("*.jsonl*")), 6)
    ]
    counts = judged(map(played, cases), 10)
    assert counts["made"] and counts["earlier"] and counts["missed"]


def random_game(seed, crowd):
    """Its systems come in any order, and read what the others write, queue and delete."""
    recording, chance = record_steps(world := World()), random.Random(seed)
    A, B, Tag = world.component("A", v=int), world.component("B", v=int), world.tag("Tag")
    boss = world.entity("Boss").set(A, v=1).set(B, v=2)
    world.spawn(crowd, A)

    def Grow(it):
        it[A].v += boss.get(B).v % 3

    def Copy(it):
        it[B].v = it[A].v * 2

    def Mark(it):
        it.select(it[A].v % 2 == 0).add(Tag)

    def Reset(it):
        for one in it:
            one.remove(Tag).set(B, v=chance.randrange(4))

    def Churn(it):
        world.entity().set(A, v=chance.randrange(4))
        if (last := it.entity(len(it) - 1)) != boss:
            last.delete()

    def Echo(it):
        it.entity(0).set(A, v=boss.get(A).v)

    systems = [("A", Grow), ("[in] A, [out] B", Copy), ("[in] A, !Tag", Mark), ("Tag", Reset), ("B", Churn)]
    for query, system in chance.sample(systems, len(systems)):
        world.system(query, rate=chance.choice([1, 1, 2]))(system)
    if crowd < 10:
        world.observer("Tag", events=[OnAdd])(Echo)
    for _ in range(4):
        world.progress()
    return recording


@pytest.mark.slow
def test_in_random_games():
    counts = judged((random_game(seed, crowd) for seed, crowd in enumerate([3, 5, 8, 200])), 15)
    roles = ("made", "again", "overwritten", "input", "seen", "late", "missed", "command")
    assert [role for role in roles if not counts[role]] == []


@pytest.mark.slow
def test_in_traces():
    counts = judged(map(recorded, NAMES), 5)
    assert counts["made"] and counts["input"] and not counts["seen"]
