"""Local variables and output in a recording."""

import collections
import dataclasses
import enum
import io
import re
import sys
import weakref
from contextlib import redirect_stdout
from fractions import Fraction
from importlib import import_module

import numpy as np
import pytest

from ecstep import EcsError, Entity, OnAdd, World, load, record
from ecstep import events as ev
from ecstep.analysis.output import last_output
from ecstep.analysis.variables import variables_at
from ecstep.ecs.capture.output import MOST_CHARACTERS
from ecstep.ecs.capture.value_text import text_of
from ecstep.ecs.capture.variables import MOST_STEPS, MOST_VARIABLES
from ecstep.ecs.record import attach
from ecstep.recording.recording import Recording


class Fleet:
    def __init__(self, ships=2, **switches):
        self.world = World(**switches)
        self.recording = record(self.world)
        self.Position = self.world.component("Position", x=float)
        self.Moving = self.world.tag("Moving")
        self.ships = [self.world.entity(f"Ship{n}").set(self.Position, x=n) for n in range(ships)]

    def run(self, callback, query="Position"):
        self.world.system(query)(callback)
        self.world.progress()

    def steps(self, kind):
        return [
            at for at, one in enumerate(self.recording.events(0, len(self.recording))) if type(one) is kind
        ]

    def at(self, kind):
        return [variables_at(self.recording, step) for step in self.steps(kind)]

    def printed(self):
        found = last_output(self.recording, len(self.recording) - 1, 100)
        return [(step, one) for step, output in found for one in output]


def test_each_step_has_the_values_of_its_moment_and_marks_those_that_changed():
    fleet = Fleet()

    def Move(it):
        p, speed = it[fleet.Position], 2
        for i, ship in enumerate(it):  # noqa: B007
            p.x[i] += speed

    fleet.run(Move)
    first, second = (one.functions[0] for one in fleet.at(ev.CellWritten))
    assert first.name == "Move"
    assert first.values.items() >= {"p": "Position(x=[2, 1])", "speed": "2", "i": "0", "ship": "#1"}.items()
    assert second.values.items() >= {"p": "Position(x=[2, 3])", "i": "1", "ship": "#2"}.items()
    assert second.changed == {"p", "i", "ship"}
    assert fleet.at(ev.SyncPoint) == [None]


def test_a_change_is_seen_in_place_beyond_the_shown_items_and_between_equal_numbers():
    fleet = Fleet(1)

    def Work(it):
        ship, long, items, number, gone = it.entity(0), np.zeros(100), [], 1, ()
        ship.add(fleet.Moving)
        long[50], number = 1, True  # noqa: F841
        items.append(1)
        del gone
        ship.add(fleet.Moving)

    fleet.run(Work)
    before, after = (one.functions[0] for one in fleet.at(ev.Enqueued))
    assert before.values["gone"] == "()"
    assert after.changed == {"long", "items", "number", "gone"}
    assert after.values.keys() == before.values.keys() - {"gone"}


def test_a_called_function_has_its_own_variables_until_it_returns():
    fleet = Fleet(1)

    def launch(ship, fuel):
        ship.add(fleet.Moving)

    def Work(it):
        for fuel in (5, 6):
            launch(it.entity(0), fuel * 10)
        it.entity(0).remove(fleet.Moving)

    fleet.run(Work)
    stacks = [[(f.name, f.values["fuel"]) for f in one.functions] for one in fleet.at(ev.Enqueued)]
    assert stacks == [[("Work", "5"), ("launch", "50")], [("Work", "6"), ("launch", "60")], [("Work", "6")]]


def test_an_observer_that_interrupts_a_system_leaves_the_systems_variables_as_they_were():
    fleet = Fleet(1, commands="immediate")

    @fleet.world.observer("Moving, Position", [OnAdd])
    def Notice(it):
        whose = "observer"  # noqa: F841
        it[fleet.Position].x[0] = 7

    def Work(it):
        whose = "system"  # noqa: F841
        fleet.ships[0].add(fleet.Moving).has(fleet.Moving)
        fleet.ships[0].remove(fleet.Moving)

    fleet.run(Work, "")
    assert [one.functions[0].values["whose"] for one in fleet.at(ev.CellWritten)] == ["'observer'"]
    assert [one.functions[0].values["whose"] for one in fleet.at(ev.RowMoved)[-2:]] == ["'system'"] * 2


def test_a_callback_that_takes_no_step_still_shows_how_it_ended():
    fleet = Fleet()

    def Look(it):
        nearest = it[fleet.Position].x.max()  # noqa: F841

    fleet.run(Look)
    assert fleet.at(ev.CallbackStarted)[0].at_end["nearest"] == "1.0"


def test_an_errors_step_has_the_variables_of_the_line_that_raised_it():
    fleet = Fleet()

    def share(total, among):
        return total / among

    def Pay(it):
        share(10, len(it) - 2)

    with pytest.raises(EcsError, match="ZeroDivisionError"):
        fleet.run(Pay)
    assert fleet.at(ev.Failed)[0].functions[-1].values == {"total": "10", "among": "0"}


@dataclasses.dataclass
class Wave:
    size: int
    _secret: int = 0


class Slotted:
    __slots__ = ("set", "unset")

    def __init__(self):
        self.set = 1


class Colour(enum.Enum):
    RED = 1


def _endless_list():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.float64(0.5), "0.5"),
        (np.float32(0.1), "0.1"),
        (np.True_, "True"),
        (float("nan"), "nan"),
        (Fraction(1, 3), "1/3"),
        (range(2, 9), "range(2, 9)"),
        pytest.param(10**5000, "<int of 16610 bits>", id="huge"),
        ("it's\n\ud800", '"it\'s\\n\\ud800"'),
        ("x" * 99, f"'{'x' * 80}'..."),
        ((1,), "(1,)"),
        (list(range(40)), "[0, 1, 2, 3, 4, ..., 38, 39; 40 in all]"),
        (np.arange(40) / 2, "[0, 0.5, 1, 1.5, 2, ..., 19, 19.5; 40 in all]"),
        (np.eye(2), "[[1, 0], [0, 1]]"),
        (np.array(3), "3"),
        ({10, 9, 1}, "{1, 9, 10}"),
        ({"a": [1]}, "{'a': [1]}"),
        (collections.Counter("aa"), "Counter({'a': 2})"),
        (collections.deque([1, 2]), "deque([1, 2])"),
        (collections.namedtuple("Point", "x y")(1, 2), "Point(x=1, y=2)"),
        (Wave(3), "Wave(size=3)"),
        (Slotted(), "Slotted(set=1)"),
        (Colour.RED, "Colour.RED"),
        (KeyError("hp"), "KeyError('hp')"),
        (object(), "<object>"),
        (Wave, "<class Wave>"),
        (_endless_list(), "[[[[...]]]]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_text_of_a_value(value, text):
    assert text_of(value) == text


def test_a_huge_value_has_a_short_text():
    assert len(text_of([[["x" * 1000] * 1000] * 1000] * 1000)) < 600


def test_handles_and_fields_that_hold_entities_are_written_as_entities():
    fleet = Fleet()
    Aim = fleet.world.component("Aim", at=Entity)
    fleet.ships[0].set(Aim, at=fleet.ships[1])

    def Look(it):
        aim, copy, chosen = it[Aim], fleet.ships[0].get(Aim), it.select([True])  # noqa: F841
        column = aim.at  # noqa: F841

    fleet.run(Look, "Aim")
    wanted = {"aim": "Aim(at=[#2])", "copy": "Aim(at=#2)", "chosen": "Selection[#1]", "column": "[#2]"}
    assert fleet.at(ev.CallbackStarted)[0].at_end.items() >= wanted.items()


@pytest.mark.parametrize("rows", [1, 8, 9, 5_000])
def test_columns_read_the_same_by_themselves_and_in_a_list(rows):
    """The two take different paths."""
    fleet = Fleet(1)
    Mixed = fleet.world.component("Mixed", on=bool, at=Entity, small=np.float16, n=np.int8)
    fleet.world.spawn(rows, Mixed).set(Mixed, at=fleet.ships[0], small=0.5, n=np.arange(rows) % 100)

    def Look(it):
        columns, n = it[Mixed], it[Mixed].n
        first, second = [columns], [n]  # noqa: F841

    fleet.run(Look, "Mixed")
    values = fleet.at(ev.CallbackStarted)[0].at_end
    assert (values["first"], values["second"]) == (f"[{values['columns']}]", f"[{values['n']}]")
    assert re.match(r".*\(on=\[False.*at=\[#1.*small=\[0.5.*n=\[0", values["columns"])


def _spies(calls):
    """Values of every kind that note each call of their own code."""

    def spy(name):
        return lambda *_, **__: calls.append(name)

    names = [
        "repr",
        "str",
        "format",
        "len",
        "iter",
        "reversed",
        "getitem",
        "eq",
        "ne",
        "bool",
        "int",
        "float",
        "index",
        "getattr",
        "getattribute",
    ]
    hooks = {f"__{name}__": spy(name) for name in names} | {"__hash__": lambda _: calls.append("hash") or 1}
    hooks |= {
        name: spy(name) for name in ("items", "keys", "tolist", "tobytes", "view", "__array_finalize__")
    }
    hooks |= {
        name: property(spy(name)) for name in ("__class__", "__dict__", "size", "dtype", "_fields", "args")
    }
    meta = type(
        "Meta", (type,), {**hooks, "__name__": property(spy("name")), "__mro__": property(spy("mro"))}
    )
    bases = (object, list, tuple, dict, set, frozenset, str, int, float, bytes, collections.deque, Exception)
    classes = [meta("Spy", (base,), dict(hooks)) for base in bases]
    values = [cls() for cls in classes]
    values.append(np.arange(3).view(type("Spy", (np.ndarray,), dict(hooks))))
    boxed = np.empty(1, object)
    boxed[0] = values[0]
    return [*values, classes[0], boxed, {values[0]: values[1]}, {values[0]}, Wave(values[0])]


def test_none_of_the_programs_own_code_is_run():
    calls, fleet = [], Fleet(1)
    spies = _spies(calls)

    def Work(it):
        for value in spies:
            nested = [value]  # noqa: F841
            fleet.ships[0].add(fleet.Moving)
            fleet.ships[0].add(fleet.Moving)

    calls.clear()
    fleet.run(Work)
    assert calls == []
    texts = [one.functions[0].values["value"] for one in fleet.at(ev.Enqueued)]
    assert len(texts) == 2 * len(spies)
    assert "..." not in texts
    assert "Spy([0, 1, 2])" in texts


def test_objects_are_freed_at_the_same_line_and_generators_stand_still():
    fleet, seen = Fleet(1), []

    def Work(it):
        wave, array, numbers = Wave(1), np.zeros(3), (n for n in range(3))
        references = [weakref.ref(wave), weakref.ref(array)]
        it.entity(0).add(fleet.Moving)
        del wave, array
        seen.extend([*(reference() for reference in references), next(numbers)])
        last = Wave(2)
        weakref.finalize(last, seen.append, "freed")
        it.entity(0).add(fleet.Moving)

    fleet.world.system("Position")(Work)
    fleet.run(lambda it: seen.append("next system"))
    assert seen == [None, None, 0, "freed", "next system"]


def test_the_dict_of_locals_is_left_alone():
    fleet, seen = Fleet(1), []

    def Work(it):
        count = 1
        snapshot = locals()
        count = 2
        it.entity(0).add(fleet.Moving)
        seen.append(snapshot["count"])

    fleet.run(Work)
    assert seen == [1]
    function = fleet.at(ev.Enqueued)[0].functions[0]
    if sys.version_info < (3, 13):
        assert function.left_out == "namespace"
    else:
        assert function.values["count"] == "2"


def test_variables_keep_their_values_under_a_tracer_such_as_a_debugger():
    fleet, seen = Fleet(1), []

    def Work(it):
        count = 1
        it.entity(0).add(fleet.Moving)
        count += 1
        seen.append(count)

    def tracer(*_):
        return tracer

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        fleet.run(Work)
    finally:
        sys.settrace(before)
    assert seen == [2]


@pytest.mark.parametrize("lesson", ["presence", "observer_traps", "stale_rows"])
def test_the_steps_are_the_same_without_them(lesson):
    """These lessons trace reads, read unset values, and keep old arrays."""
    scene = import_module(f"ecstep.server.teaching.lessons.{lesson}").scene
    plain, plain_world, world = Recording(), World("immediate"), World("immediate")
    attach(plain_world, plain.append)
    recording = record(world)
    for one in (plain_world, world):
        scene(one)
        one.progress()
    steps = [[(type(e), e.site, e.cause) for e in r.events(0, len(r))] for r in (plain, recording)]
    assert steps[0] == steps[1]
    assert recording.nbytes > plain.nbytes


def test_past_the_limits_a_step_says_what_is_left_out_and_the_next_frame_starts_afresh():
    fleet = Fleet(MOST_STEPS)
    names = " = ".join(f"v{n}" for n in range(MOST_VARIABLES + 5))
    namespace = {"Moving": fleet.Moving}
    exec(f"def Work(it):\n {names} = 0\n for ship in it: ship.add(Moving)", namespace)
    fleet.run(namespace["Work"])
    fleet.world.progress()
    steps = fleet.steps(ev.Enqueued)
    first, last, again = (variables_at(fleet.recording, steps[n]) for n in (0, MOST_STEPS - 1, MOST_STEPS))
    assert (len(first.functions[0].values), first.functions[0].left_out) == (MOST_VARIABLES, "variables")
    assert (last.is_cut, last.functions) == (True, [])
    assert again.functions


def test_output_is_carried_by_the_next_step_and_still_reaches_the_stream(capsys):
    fleet, streams = Fleet(1), (sys.stdout, sys.stderr)

    def Work(it):
        print("before", 1)
        it.entity(0).add(fleet.Moving)
        print("oops", file=sys.stderr)
        with redirect_stdout(io.StringIO()):
            print("kept from both")

    fleet.run(Work)
    assert tuple(capsys.readouterr()) == ("before 1\n", "oops\n")
    assert (sys.stdout, sys.stderr) == streams
    assert [(step, one.text, one.is_error) for step, one in fleet.printed()] == [
        (fleet.steps(ev.RowReached)[0], "before 1\n", False),
        (fleet.steps(ev.SyncPoint)[0], "oops\n", True),
    ]
    assert ev.split_site(fleet.printed()[0][1].site)[1] == Work.__code__.co_firstlineno + 1


def test_output_is_cut_at_its_limit_in_each_frame(capsys):
    fleet = Fleet(1)
    fleet.run(lambda it: print("x" * 3 * MOST_CHARACTERS))
    fleet.world.progress()
    assert [(len(one.text), one.is_cut) for _, one in fleet.printed()] == [(MOST_CHARACTERS, True)] * 2
    assert capsys.readouterr().out.count("x") == 6 * MOST_CHARACTERS
    assert fleet.recording.nbytes > 2 * MOST_CHARACTERS


def test_a_saved_recording_holds_both(tmp_path):
    fleet = Fleet(1)

    def Work(it):
        name = "\ud800"
        print(name)
        it.entity(0).add(fleet.Moving)

    with redirect_stdout(io.StringIO()):
        fleet.run(Work)
    fleet.recording.save(tmp_path / "run.ecstep")
    fleet.recording = load(tmp_path / "run.ecstep")
    assert fleet.at(ev.Enqueued)[0].functions[0].values["name"] == "'\\ud800'"
    assert [one.text for _, one in fleet.printed()] == ["\\ud800\n"]


@pytest.mark.parametrize("shape", [(0, 3), (2, 0), (3, 2), (9, 3), (3, 9), (40, 40)])
def test_a_grid_reads_like_the_list_of_its_rows(shape):
    grid = np.arange(shape[0] * shape[1]).reshape(shape) / 7
    assert text_of(grid) == text_of(list(grid))


def test_a_callback_that_only_reads_has_its_variables_in_every_frame():
    fleet = Fleet()

    def Count(it):
        total = int(it[fleet.Position].x.sum())  # noqa: F841

    fleet.run(Count, "[in] Position")
    fleet.world.progress()
    steps = fleet.recording.events(0, len(fleet.recording))
    assert [scope.values["total"] for event in steps for scope in event.locals] == ["1", "1"]
