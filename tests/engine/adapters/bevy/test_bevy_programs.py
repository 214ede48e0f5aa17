"""Real Bevy programs print their world as they run, and the replay of their traces must agree."""

import struct

import pytest

from ecstep import events as ev
from ecstep.narration import narrate, wording
from support import bevy
from support.bevy_files import read_trace

needs_cargo = pytest.mark.skipif(not bevy.CARGO, reason=bevy.WITHOUT_CARGO)
RUNS = [line.split() for line in (bevy.TRACES / "runs.txt").read_text().splitlines()]


def _text(value):
    return bytes(value).rstrip(b"\0").decode()


def _mood(value):
    feeling = f"Angry({value['feeling.Angry.0']})" if value["feeling.variant"] else "Calm"
    return f"Mood {feeling} '{_text(value['motto'])}' {value['friend']}"


def _padded(value):
    on, pair = str(value["inner.on"]).lower(), [value["inner.pair[0]"], value["inner.pair[1]"]]
    return f"Padded {value['small']} {on} {pair} {value['large']}"


AS_PRINTED = {
    "Ours": lambda _: "Ours",
    "Bonus": lambda value: f"Bonus {value['0']}",
    "ChildOf": lambda value: f"ChildOf {next(iter(value.values()))}",
    "Disabled": lambda _: "Disabled",
    "Flag": lambda _: "Flag",
    "Loose": lambda value: f"Loose {value['0']}",
    "Mood": _mood,
    "Padded": _padded,
}


def _archetypes_at(recording, step):
    """The lines that random.rs prints for each archetype."""
    storage = recording.state_at(step).storage
    for table in storage.tables.values():
        ids = {recording.catalog.id(id_): id_ for id_ in table.type}
        if (shown := [name for name in AS_PRINTED if name in ids]) and table.count:
            yield [
                f"{one} " + "; ".join(AS_PRINTED[name](storage.read(one, ids[name])) for name in shown)
                for one in table.entities[: table.count].tolist()
            ]


def assert_replay_is_as_printed(trace, printed):
    recording = read_trace(trace)
    events = [recording.event(step) for step in range(len(recording))]
    assert not [one for one in events if isinstance(one, ev.Unexplained)]
    points = [
        step
        for step, one in enumerate(events)
        if isinstance(one, ev.SystemStarted) and recording.catalog.system(one.system).startswith("print")
    ]
    dumps = [one.splitlines()[1:] for one in printed.split("point ")[1:]][-len(points) :]
    assert len(points) >= 18 and max(map(len, dumps)) > 5
    for step, lines in zip(points, dumps, strict=True):
        place = {line: at for at, line in enumerate(lines)}
        archetypes = sorted(_archetypes_at(recording, step), key=lambda rows: place.get(rows[0], -1))
        assert [line for rows in archetypes for line in rows] == lines, step


def test_the_committed_random_trace_replays_as_its_program_printed():
    printed = (bevy.TRACES / "random.txt").read_text(encoding="utf-8")
    assert_replay_is_as_printed(bevy.TRACES / "random.trace", printed)


@needs_cargo
@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "settings"), [*((seed, {}) for seed in range(4, 10)), (2, {"FIRST": 11}), (3, {"LAST": 4})]
)
def test_a_random_program_is_unchanged_and_replays_as_it_printed(tmp_path, seed, settings):
    recorded = bevy.run("random", 15, seed, trace=tmp_path / "a.trace", **settings)
    assert (recorded.returncode, recorded.stdout) == (0, bevy.run("random", 15, seed).stdout)
    assert_replay_is_as_printed(tmp_path / "a.trace", recorded.stdout)


def test_unusual_types_and_late_systems_are_recorded():
    recording = read_trace(bevy.TRACES / "assorted.trace")
    names, storage = recording.catalog, recording.state_at(len(recording) - 1).storage
    named = {name: entity for entity, name in names.names.items()}

    def value(entity, kind):
        (id_,) = (one for one in storage.ids_of(named[entity]) if names.id(one) == kind)
        fields = storage.read(named[entity], id_)
        return {
            name: _text(one) if len(str(one)) > 128 else one
            for name, one in fields.items()
            if name != "story"
        }

    chest = value("Chest", "Assorted")
    assert chest.pop("grid") == struct.pack("<6h", 1, 2, 3, 4, 5, -6)
    assert chest == {
        **{"letter": "'ß'", "huge": str(-(2**127)), "wait": 1.5, "nobody": 0, "changes": 3},
        **{"maybe.variant": 1, "maybe.Some.0": 0.5, "pair.0": 7, "pair.1": -2.25},
        **{"stock.len": 3, "stock.items": '{"axe": 1, "map": 3, "rope": 2}'},
        **{"slots.len": 100, "slots.items": str([10] * 98 + [13, 10])},
        **{"crew.len": 1, "crew.items": f"[#{named['Mate']}]"},
    }
    assert value("Mate", "Secretive") == {"changes": 3}
    assert value("State<Light>", "State<Light>") == {"variant": 1}
    assert value("Runs", "Runs") == {"late": 3, "nested": 6}
    keys = value("ButtonInput<KeyCode>", "ButtonInput<KeyCode>")
    assert (keys["pressed.items"], keys["just_pressed.items"]) == ("{Space}", "{}")
    writes = [recording.event(step) for step in range(len(recording))]
    slots = [one for one in writes if isinstance(one, ev.CellWritten) and one.field == "slots.items"]
    assert "10, 12, 10] to …" in (caption := narrate(slots[-1], names).caption)
    assert caption.endswith("10, 13, 10].")
    started = [names.system(one.system) for one in writes if isinstance(one, ev.SystemStarted)]
    assert sum("count_nested" in name for name in started) == 2 + 3  # its first run is before it is known
    fields = [one.field for one in writes if isinstance(one, ev.CellWritten)]
    assert (fields.count("story"), fields.count("late")) == (3, 3)


@needs_cargo
@pytest.mark.slow
def test_the_source_is_found_though_the_game_marks_nothing(tmp_path):
    bevy.run("idle", 1, trace=tmp_path / "a.trace")
    names = read_trace(tmp_path / "a.trace").catalog
    assert wording.source(names, names.labelled_systems()["wait"].site) == "fn wait() {}"


def _outline(trace):
    """Each step's kind and line, which a clock does not change."""
    recording = read_trace(trace)
    return [(type(one), one.site) for one in map(recording.event, range(len(recording)))]


@needs_cargo
@pytest.mark.slow
@pytest.mark.parametrize("run", RUNS, ids=lambda run: run[0])
def test_a_committed_trace_is_what_the_plugin_records_today(tmp_path, run):
    name, *arguments = run
    printed = (bevy.TRACES / f"{name}.txt").read_text(encoding="utf-8")
    assert bevy.run(*arguments, trace=tmp_path / "a.trace").stdout == printed
    assert bevy.run(*arguments).stdout == printed
    assert _outline(tmp_path / "a.trace") == _outline(bevy.TRACES / f"{name}.trace")


@needs_cargo
@pytest.mark.slow
def test_the_crates_own_tests_pass():
    # With the programs' features, Bevy need not be built a second time.
    result = bevy.cargo("test", "--workspace", "--lib", "--quiet", capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "test result: ok" in result.stdout and "ok. 0 passed" not in result.stdout
