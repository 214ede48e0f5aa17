"""Play a conformance case through the public API. docs/flecs.md describes the cases."""

import gzip
import json
from itertools import groupby
from operator import itemgetter

import numpy as np

import ecstep


class Run:
    """One case, built in a fresh world."""

    def __init__(self, case, world):
        self.case = case
        self.world = world
        self.ids = {"ChildOf": ecstep.ChildOf, "Parent": ecstep.Parent, "IsA": ecstep.IsA}
        self.entities = {}
        self.frame = 0
        self.calls = []
        self.last_merge = None
        for name, spec in case["ids"].items():
            traits = {key: value for key, value in spec.items() if key not in ("kind", "data")}
            if spec["kind"] == "component" or "data" in spec:
                traits["v"] = int
            self.ids[name] = getattr(self.world, spec["kind"])(name, **traits)
        if "threads" in case:
            world.set_threads(case["threads"])
        for name, hooks in case.get("hooks", {}).items():
            world.hooks(self.ids[name], **{hook: self.hook(name, hook) for hook in hooks})
        self.holders = {name: world.singleton(id_) for name, id_ in self.ids.items() if id_.spec.singleton}
        self.entities |= {name: world.prefab(name) for name in case.get("prefabs", ())}
        for name in case["entities"]:
            self.entities[name] = self.world.entity(name)
        for observer in case.get("observers", ()):
            self.add_observer(observer)
        for system in case["systems"]:
            self.add_system(system)
        for who, *op in case["setup"]:
            self.apply(self.named(who), op)

    def named(self, name):
        return self.holders.get(name) or self.entities[name]

    def path(self, entity):
        """A copy of a prefab's child has the name of the original, so it goes by its parent."""
        is_original = entity.name in self.holders or self.entities.get(entity.name) == entity
        return entity.name if is_original else f"{self.path(entity.parent())}.{entity.name}"

    def steps_now(self, spec):
        return [step for step in spec["body"] if self.frame in step.get("frames", [self.frame])]

    def log(self, it, call, component):
        """An OnAdd sees no value, so none is logged for it."""
        call["rows"] = [entity.name for entity in it]
        if component and it.event is not ecstep.OnAdd:
            call["value"] = int(it[self.ids[component]].v[0])
        self.calls.append(call)
        return call

    def hook(self, component, name):
        return lambda it: self.log(it, {"hook": f"{component}.{name}"}, component)

    def add_observer(self, spec):
        def callback(it):
            call = self.log(it, {"observer": spec["name"], "event": it.event.name}, spec.get("value"))
            self.run_rows(it, self.steps_now(spec), call)

        events = [getattr(ecstep, name) for name in spec["events"]]
        self.world.observer(spec["query"], events, name=spec["name"])(callback)

    def add_system(self, spec):
        def callback(it):
            if self.world.merge_count != self.last_merge and self.calls:
                self.calls.append("sync")
            self.last_merge = self.world.merge_count
            rows = [it.entity(i) for i in range(len(it))]
            call = {"system": spec["name"], "rows": [self.path(e) for e in rows]}
            if spec.get("multi_threaded"):
                call["thread"] = it.thread
            if "fields" in spec:
                call["fields"] = [self.source_and_values(it, term) for term in spec["fields"]]
            self.calls.append(call)
            steps = self.steps_now(spec)
            if spec.get("bulk"):
                self.run_bulk(it, rows, steps)
            else:
                self.run_rows(it, steps, call)

        phase = getattr(ecstep, spec.get("phase", "OnUpdate"))
        options = {
            key: spec[key] for key in ("immediate", "multi_threaded", "interval", "rate") if key in spec
        }
        self.world.system(spec["query"], name=spec["name"], phase=phase, **options)(callback)

    def source_and_values(self, it, term):
        columns, source = it.field(term), it.src(term)
        return columns and [self.path(source) if source else "self", *columns.v.tolist()]

    def run_rows(self, it, steps, call):
        for row in range(len(it)):
            me = it.entity(row)
            new = None
            for step in steps:
                if "for" in step and me.name not in step["for"]:
                    continue
                who, *op = step["do"]
                if op[0] == "spawn":
                    name = f"n{len(self.entities)}"
                    new = self.entities[name] = self.world.entity(name)
                elif op[0] == "inc":
                    it[self.ids[op[1]]].v[row] += op[2]
                elif op[0] == "sum":
                    into, *terms = [(it.field(term), 0 if it.src(term) else row) for term in op[1:]]
                    into[0].v[into[1]] = sum(columns.v[at] for columns, at in terms if columns)
                else:
                    subject = me if who == "self" else new if who == "new" else self.named(who)
                    seen = self.apply(subject, op, me)
                    if op[0] == "read":
                        call.setdefault("reads", []).append(seen)

    def run_bulk(self, it, rows, steps):
        for step in steps:
            mask = np.array([e.name in step.get("for", [e.name]) for e in rows], dtype=bool)
            _, *op = step["do"]
            if op[0] == "inc":
                it[self.ids[op[1]]].v[mask] += op[2]
            else:
                self.command(it.select(mask), op)

    def apply(self, entity, op, me=None):
        if entity is None or not entity.is_alive():
            return "dead"
        if op[0] == "read":
            return self.read(entity, op[1])
        self.command(entity, op, me)
        return None

    def command(self, subject, op, me=None):
        verb, *args = op
        if verb in ("clear", "delete", "enable", "disable"):
            getattr(subject, verb)()
        elif verb == "set" and len(args) == 3:
            if (target := self.entities[args[1]]).is_alive():
                subject.set((self.ids[args[0]], target), v=args[2] + self.frame)
        elif verb == "set":
            subject.set(self.ids[args[0]], v=args[1] + self.frame)
        elif verb == "parent":
            parent = me if args[0] == "self" else self.entities[args[0]]
            if parent.is_alive():
                subject.set(ecstep.Parent, value=parent)
        elif len(args) == 1:
            getattr(subject, verb)(self.ids[args[0]])
        elif args[1] == "*":
            subject.remove(self.ids[args[0]], ecstep.Wildcard)
        else:
            target = me if args[1] == "self" else self.entities[args[1]]
            if target.is_alive():
                getattr(subject, verb)(self.ids[args[0]], target)

    def read(self, entity, name):
        if not entity.has(self.ids[name]):
            return None
        if self.case["ids"][name]["kind"] == "tag":
            return True
        return int(entity.get(self.ids[name]).v)

    def describe(self, entity):
        """What the entity's table does not show: values, sparse ids and its parent."""
        facts = {}
        for name, spec in self.case["ids"].items():
            if "data" in spec:
                id_ = self.ids[name]
                facts[name] = {one.name: entity.get((id_, one)).v for one in entity.targets(id_)} or None
            elif spec["kind"] == "relationship":
                if spec.get("dont_fragment"):
                    facts[name] = sorted(t.name for t in entity.targets(self.ids[name])) or None
            elif spec["kind"] == "component" or spec.get("dont_fragment") or "on_instantiate" in spec:
                facts[name] = self.read(entity, name)
        parent = entity.parent()
        facts["parent"] = None if parent is None else self.path(parent)
        return {key: value for key, value in facts.items() if value is not None}

    def sorting_key(self, call):
        """Where flecs has no order of its own, the cases list the calls by worker or by their rows."""
        if call == "sync":
            return None
        is_unordered = any(
            one.get("unordered") for one in self.case["systems"] if one["name"] == call.get("system")
        )
        return ("thread",) if "thread" in call else ("rows", call["system"]) if is_unordered else None

    def observe(self):
        filled = [one for one in self.world.tables() if len(one) and self.holders.keys().isdisjoint(one.type)]
        tables = {", ".join(sorted(table.type)): list(map(self.path, table.entities)) for table in filled}
        living = [*self.entities.values(), *(entity for table in filled for entity in table.entities)]
        alive = {self.path(entity): self.describe(entity) for entity in living if entity.is_alive()}
        alive |= {name: self.read(holder, name) for name, holder in self.holders.items()}
        calls = [
            call
            for key, run in groupby(self.calls, self.sorting_key)
            for call in (sorted(run, key=itemgetter(key[0])) if key else run)
        ]
        self.calls = []
        return {"calls": calls, "tables": dict(sorted(tables.items())), "alive": alive}


def play(case, world):
    """Return the state after set-up, then after each frame."""
    run = Run(case, world)
    states = [run.observe()]
    for frame in range(1, case["frames"] + 1):
        run.frame = frame
        run.world.progress(1.0)
        states.append(run.observe())
    return states


def load(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
