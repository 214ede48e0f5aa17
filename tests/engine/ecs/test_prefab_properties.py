"""Random programs with prefabs and hierarchies. Queries are checked against a search by the public API."""

from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep import (
    ChildOf,
    Disabled,
    EcsError,
    IsA,
    OnAdd,
    OnRemove,
    OnSet,
    Parent,
    Prefab,
    Wildcard,
    World,
)
from ecstep.ecs.commands import paths
from support.storage import assert_consistent, checked_recording, dump, events, live, record_steps, replayed

VERBS = ["is_a", "is_a", "unbase", "child_of", "child_of", "parent", "orphan", "set", "set", "set", "add"]
VERBS += ["remove", "remove", "eat", "spit", "disable", "enable", "delete", "clear", "spawn"]
SCRIPTS = st.lists(st.tuples(st.sampled_from(VERBS), st.integers(0, 9999)), min_size=1, max_size=7)
SEARCHES = ["Shared", "Shared(self)", "Shared(up IsA)", "Shared(up)", "Copied(self|up)", "Copied(cascade)"]


class Program:
    def __init__(self, by_row, observed, **switches):
        self.world = world = World(**switches)
        self.by_row, self.script, self.log = by_row, [], []
        self.Shared = world.component("Shared", on_instantiate="inherit", v=int)
        self.Copied = world.component("Copied", v=int)
        self.Private = world.component("Private", on_instantiate="dont_inherit", v=int)
        self.Eats, self.Thing = world.relationship("Eats", v=int), world.tag("Thing")
        self.bases = [
            world.prefab().set(self.Shared, v=n).set(self.Copied, v=-n).add(self.Thing) for n in (1, 2, 3)
        ]
        self.all = world.spawn(9, self.Thing)
        self.checked = 0
        for query in observed:
            world.observer(query, [OnAdd, OnSet, OnRemove])(
                lambda it: self.log.append((it.event, it.entity(0).id))
            )
        self.searches = [] if by_row else SEARCHES
        for search in self.searches:
            for operator in ("", "?", "!"):
                self.watch(operator, search)
        world.system("")(lambda it: self.run(self.script))

    def watch(self, operator, search):
        """The systems run before the script, so the world stands still for them all."""
        seen = []

        def note(it):
            columns = it.field(1)
            values = np.broadcast_to(columns.v, len(it)).tolist() if columns else [None] * len(it)
            seen.extend(
                (one, it.src(1) or (columns and one), value) for one, value in zip(it, values, strict=True)
            )

        def compare(it):
            everyone = [one for table in self.world.tables() for one in table.entities]
            things = [
                one for one in everyone if one.has(self.Thing) and not (one.has(Prefab) or one.has(Disabled))
            ]
            component = self.world[search.partition("(")[0]]
            found = [(one, self.source_of(one, component, search)) for one in things]
            wanted = {
                (one, source, source and source.get(component).v)
                for one, source in found
                if operator == "?" or bool(source) != (operator == "!")
            }
            assert (set(seen), len(seen)) == (wanted, len(wanted)), operator + search
            if "cascade" in search:
                depths = [len(ancestors(one)) for one, _, _ in seen]
                assert depths == sorted(depths)
            self.checked += 1
            seen.clear()

        self.world.system(f"Thing, {operator}{search}")(note)
        self.world.system("")(compare)

    def source_of(self, entity, component, search):
        def with_bases(one):
            return [one, *(more for base in one.targets(IsA) for more in with_bases(base))]

        def with_shared(one):
            return with_bases(one) if component is self.Shared else [one]

        above = [one for ancestor in ancestors(entity) for one in with_shared(ancestor)]
        places = {"": with_shared(entity), "self)": [entity], "up IsA)": with_bases(entity)[1:]}
        places |= {"up)": above, "cascade)": above, "self|up)": [entity, *above]}
        return next((one for one in places[search.partition("(")[2]] if one.owns(component)), None)

    def frame(self, script):
        self.script, before = script, self.checked
        with patch.object(paths, "LONG_QUEUE", 10**9 if self.by_row else 1):
            try:
                self.world.progress()
            except EcsError as error:
                assert "cycle" in str(error) or "itself" in str(error)
        assert self.checked == before + 3 * len(self.searches)

    def run(self, script):
        for verb, seed in script:
            rng = np.random.default_rng(seed)
            alive = np.flatnonzero([entity.is_alive() for entity in self.all])
            bases = [base for base in self.bases if base.is_alive()]
            if not (len(alive) and bases):
                return
            rows = rng.permutation(alive)[: 1 if verb == "delete" else rng.choice([1, 3, 9])]
            is_base = rng.random() < (0.8 if verb == "is_a" else 0.3)
            target = bases[rng.integers(len(bases))] if is_base else self.all[int(rng.choice(alive))]
            component = [self.Shared, self.Shared, self.Copied, self.Copied, self.Private][rng.integers(5)]
            with suppress(EcsError):  # a cycle
                if verb == "spawn":
                    self.world.spawn(2, self.Thing, (IsA, target))
                elif rng.random() < 0.25:
                    self.change(bases[rng.integers(len(bases))], verb, component, target, seed)
                elif not self.by_row and rng.random() < 0.6:
                    self.change(self.all[rows], verb, component, target, seed)
                else:
                    for entity in self.all[rows]:
                        self.change(entity, verb, component, target, seed)

    def change(self, subject, verb, component, target, value):
        {
            "is_a": lambda: subject.is_a(target),
            "unbase": lambda: subject.remove(IsA, Wildcard if value % 2 else target),
            "child_of": lambda: subject.child_of(target),
            "parent": lambda: subject.set(Parent, value=target),
            "orphan": lambda: subject.remove(ChildOf, Wildcard),
            "set": lambda: subject.set(component, v=value),
            "add": lambda: subject.add(component),
            "remove": lambda: subject.remove(component),
            "eat": lambda: subject.set((self.Eats, target), v=value),
            "spit": lambda: subject.remove(self.Eats, Wildcard if value % 2 else target),
        }.get(verb, lambda: getattr(subject, verb)())()


def ancestors(entity):
    return [parent, *ancestors(parent)] if (parent := entity.parent()) else []


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(paths, "LOOP_LIMIT", 1)
    monkeypatch.setattr(paths, "SHORTEST_STRETCH", 1)


@pytest.mark.slow
@pytest.mark.usefixtures("small_limits")
@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.booleans(), SCRIPTS), min_size=3, max_size=6),
    st.sampled_from(["childof", "parent"]),
    st.sampled_from([(), (), (), ("Shared",), ("Copied",)]),
    st.sampled_from([(), (), ("Shared",), ("Copied, (IsA, *)",)]),
)
def test_searches_follow_the_links_and_both_paths_agree(turns, hierarchy, dont_fragment, observed):
    programs = [
        Program(by_row, observed, hierarchy=hierarchy, dont_fragment=dont_fragment)
        for by_row in (True, False, False)
    ]
    recording = record_steps(programs[-1].world)
    for is_between_frames, script in [*turns, (False, [])]:
        for program in programs:
            if is_between_frames:
                program.run(script)
            program.frame([] if is_between_frames else script)
        by_row, vectorised, recorded = (dump(live(program.world)) for program in programs)
        assert vectorised == by_row == recorded == dump(replayed(recording))
        assert programs[0].log == programs[1].log == programs[2].log
        assert_consistent(live(programs[0].world))
    checked_recording([*recording.catalog.sources, *events(recording)])
