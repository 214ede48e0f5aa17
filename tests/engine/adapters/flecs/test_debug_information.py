"""The source, lines and layouts that a trace gets from its program, and keeps."""

import os
import random
import shutil
import struct

import pytest
from elftools.elf.elffile import ELFFile

from ecstep import events as ev
from ecstep.adapters.flecs.trace.program import kept, source_files
from ecstep.adapters.flecs.trace.program.elf import DebugInfo, value_of
from ecstep.adapters.flecs.trace.program.line_table import LineTable
from ecstep.adapters.flecs.trace.reader import TraceReader, reading_of
from ecstep.errors import EcsError
from ecstep.events.layouts import Part, read_one
from ecstep.narration import narrate
from ecstep.narration.wording import place
from ecstep.recording import index_cache
from ecstep.recording.recording import DEFAULT_BUDGET, Recording
from ecstep.server import cli
from support.games import SOURCES, Game, line_of
from support.storage import checked_recording
from support.traces import HEADER_SIZE, block, blocks_in, steps_of

pytestmark = pytest.mark.slow
ROUNDS = int(os.environ.get("ECSTEP_FUZZ_ROUNDS", 30))
BUILDS = ["g++ -g", "g++ -g -O2 -gz", "g++ -gdwarf-4 -O1 -no-pie", "clang++ -g", "clang++ -g -O2"]


@pytest.fixture(scope="module", params=BUILDS)
def any_build(request, tmp_path_factory):
    return Game(tmp_path_factory.mktemp("game"), request.param)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    """Its paths are relative, so that each test can have a copy of its own."""
    folder = tmp_path_factory.mktemp("game")
    return Game(folder, f"g++ -g -ffile-prefix-map={folder}=.")


@pytest.fixture
def trace(game, tmp_path):
    folder = shutil.copytree(game.folder, tmp_path / "game")
    return game.trace(folder / "game.trace", folder / "game")


class Opened:
    def __init__(self, path, spare_folder=None, calls=()):
        reader, self.recording = TraceReader(path, spare_folder=spare_folder), Recording()
        self.program = reader.program
        while events := reader.next_frame():
            self.recording.extend(events)
            self.sites = [self.program.site_of_call(one) for one in calls]
        self.recording.extend(self.program.with_sources([], ()))
        self.catalog, self.missing = self.recording.catalog, " ".join(self.program.facts.missing)
        self.texts = {one.name: one.text for one in self.catalog.sources}
        self.calls = [place(self.catalog, site) for site in self.sites]
        self.all = self.catalog.systems, self.texts, self.catalog.registry.by_name["Unit"].spec, self.calls


def test_each_system_has_its_function_and_each_call_its_line(any_build, tmp_path):
    opened = Opened(any_build.trace(tmp_path / "game.trace"), calls=any_build.calls)
    at = {mark: f"main.cpp:{line_of(mark)}" for mark in ("Move", "Aim", "lambda", "pointer")}
    systems = opened.catalog.systems
    assert [(one.name, place(opened.catalog, one.site)) for one in systems] == [
        ("Move", at["Move"]),
        ("Move (2)", at["Move"]),
        ("Aim", at["Aim"]),
        (at["lambda"], at["lambda"]),
        (at["pointer"], at["pointer"]),
        ("Steer", f"steer.c:{line_of('Steer', 'steer.c')}"),
    ]
    ends = ["end of Move", "end of Move", "Aim", "end of lambda", "pointer"]
    assert [one.last_line for one in systems[:5]] == [*map(line_of, ends)]
    assert opened.calls == [f"main.cpp:{line_of(f'call of {one}')}" for one in ("Move", "Move", "lambda")]
    assert opened.texts == {name: (SOURCES / name).read_text() for name in ("main.cpp", "steer.c")}
    calls = steps_of(opened.recording, ev.CallbackStarted)
    assert [event.site for _, event in calls] == [one.site for one in systems] and not opened.missing


def test_a_layout_reads_the_values_that_the_program_stored(any_build, tmp_path):
    opened, data = Opened(any_build.trace(tmp_path / "game.trace")), any_build.values[0]
    parts = {
        one.path: one for one in Part.of("", 0, opened.program.layout_of("game.Unit", len(data))).leaves()
    }
    assert {path: read_one(data, one.offset, one.layout) for path, one in parts.items()} == {
        ".health": 7,
        **{".path[0].x": 1, ".path[0].y": 2, ".path[1].x": 3, ".path[1].y": 4},
        **{".grid[0][0]": 5, ".grid[0][1]": 6, ".grid[1][0]": 7, ".grid[1][1]": 8},
        **{".mood": -1, ".target": 1000, ".home": 9, ".name": b"Ada\0\0\0\0\0", ".level": 5, ".debt": -3},
        **{".is_seen": True, ".weights[0]": 0, ".weights[1]": 0.5, ".pointer": bytes(8)},
    }
    assert parts[".mood"].layout.constants == (("Sad", -1), ("Calm", 0), ("Wild", 100))
    fields = dict(opened.catalog.registry.by_name["Unit"].spec.fields)
    assert (fields["health"], fields["target"], fields["home"]) == ("int32", "entity", "entity")


def test_a_type_is_found_by_any_spelling_of_its_symbol_but_never_guessed(any_build, tmp_path):
    find = Opened(any_build.trace(tmp_path / "game.trace")).program.layout_of
    for member, symbols in {
        "in_class": ["game.Outer.Inner", "game::Outer::Inner"],
        "boxed": ["game.Box<char16_t>", "game.Box<char16_t, 2>"],
        "anonymous": ["game.{anonymous}.Hidden", "game::(anonymous namespace)::Hidden"],
        "in_function": ["main().Local", "Local"],
        "angle": ["Heading"],
    }.items():
        assert [find(symbol, 4).members[0].name for symbol in symbols] == [member] * len(symbols)
    assert [find("Inner", 4), find("Heading", 8), find("Vec", 8)] == [None] * 3  # two files define Vec


def test_the_line_table_is_that_of_pyelftools(any_build):
    with any_build.program.open("rb") as file:
        info = DebugInfo(file, any_build.records[0][-20:].hex())
    for unit in info.dwarf.iter_CUs():
        table = LineTable(info.skim.sections, value_of(unit.get_top_DIE(), "stmt_list"))
        states = [one.state for one in info.dwarf.line_program_for_CU(unit).get_entries()]
        rows = {one.address: (one.file, one.line) for one in states if one and not one.end_sequence}
        assert rows and rows == {address: table.at(address) for address in rows}


def rebuild(folder):
    program = folder / "game"
    data = bytearray(program.read_bytes())
    with program.open("rb") as file:
        data[ELFFile(file).get_section_by_name(".note.gnu.build-id")["sh_offset"] + 16] ^= 1
    program.write_bytes(data)
    (folder / "main.cpp").write_text("int main() {}")


def test_a_trace_opens_the_same_after_a_rebuild_and_on_another_machine(game, trace, tmp_path):
    first = Opened(trace, calls=game.calls).all
    rebuild(trace.parent)
    assert Opened(trace, calls=game.calls).all == first
    for file in (trace, kept.kept_beside(trace)):
        shutil.copy(file, tmp_path)
    shutil.rmtree(trace.parent)
    elsewhere = Opened(tmp_path / trace.name, calls=game.calls)
    assert elsewhere.all == first and not elsewhere.missing


def test_a_frame_that_is_read_after_a_rebuild_still_gets_its_lines(game, trace):
    reader = TraceReader(trace)
    reader.next_frame()
    rebuild(trace.parent)
    assert ev.split_site(reader.program.site_of_call(game.calls[0]))[1] == line_of("call of Move")


def test_a_new_run_of_another_build_never_shows_the_old_source(trace):
    Opened(trace)
    (trace.parent / "other").mkdir()
    Game(trace.parent / "other", "g++ -g0").trace(trace)
    opened = Opened(trace)
    assert not opened.texts and "game has no debug information. Build it with -g" in opened.missing
    assert opened.catalog.systems[0].name == "System of Unit"


def test_systems_in_files_without_debug_information_are_counted(tmp_path):
    opened = Opened(Game(tmp_path, "g++ -g", c_flags="-g0").trace(tmp_path / "game.trace"))
    assert [*opened.texts] == [
        "main.cpp"
    ] and "no function for 1 of the systems and observers" in opened.missing


def test_a_program_of_another_build_is_not_read_but_one_beside_the_trace_is(game, trace, tmp_path):
    rebuild(trace.parent)
    opened = Opened(trace)
    assert (
        not opened.texts and opened.missing == "game has been rebuilt since. Record again to see its source."
    )
    moved = shutil.move(trace, shutil.copytree(game.folder, tmp_path / "moved") / trace.name)
    assert len(Opened(moved).texts["main.cpp"]) > 1_000


def test_what_cannot_be_kept_beside_the_trace_is_kept_in_the_cache(trace, tmp_path):
    kept.kept_beside(trace).write_text("my own notes")
    first = Opened(trace, tmp_path / "cache")
    assert "game.trace.source cannot be written (another file has that name)" in first.missing
    assert kept.kept_beside(trace).read_text() == "my own notes"
    rebuild(trace.parent)
    assert Opened(trace.rename(tmp_path / "bug.trace"), tmp_path / "cache").all == first.all
    assert Opened(tmp_path / "bug.trace").all == first.all


def test_an_index_is_not_used_once_the_missing_program_is_there(trace, tmp_path, monkeypatch):
    def read():
        reading = reading_of(trace, False, DEFAULT_BUDGET, tmp_path / "cache")
        is_from_index = reading.is_at_end
        while events := reading.next_frame():
            reading.recording.extend(events)
        list(reading.keep_index())
        return is_from_index, len(reading.recording.catalog.sources), reading.facts.program.missing

    monkeypatch.setattr(index_cache, "LEAST_BYTES", 0)
    away = (trace.parent / "game").rename(tmp_path / "away")
    missing = ["game was not found. Put it beside the trace, or copy game.trace.source along with the trace."]
    assert [read(), read()] == [(False, 0, missing), (True, 0, missing)]
    away.rename(trace.parent / "game")
    assert [read(), read()] == [(False, 2, []), (True, 2, [])]


def test_a_source_file_that_is_newer_than_the_program_is_named(trace):
    os.utime(trace.parent / "steer.c", (0, (trace.parent / "game").stat().st_mtime + 1))
    assert Opened(trace).program.facts.newer == Opened(trace).program.facts.newer == ["steer.c"]
    os.utime(
        trace.parent / "game", (0, (trace.parent / "steer.c").stat().st_mtime + 1)
    )  # the same build again
    assert Opened(trace).program.facts.newer == []
    (trace.parent / "game").unlink()
    assert Opened(trace).program.facts.newer == []


def test_source_as_windows_saves_it_has_the_same_lines(trace):
    text = (SOURCES / "main.cpp").read_text()
    (trace.parent / "main.cpp").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Opened(trace).texts["main.cpp"] == text


UNREAD = {
    "no such file": lambda path: None,
    "no regular file": os.mkfifo if hasattr(os, "mkfifo") else None,
    "not named like a file of C": lambda path: path.symlink_to(path.with_name("game.trace")),
    "larger than 2 MB": lambda path: path.write_bytes(bytes(source_files.MOST_BYTES + 1)),
}


@pytest.mark.parametrize("why", UNREAD)
def test_only_a_small_regular_file_of_c_is_read_and_its_lines_are_still_named(trace, why):
    (path := trace.parent / "steer.c").unlink()
    UNREAD[why](path)
    opened = Opened(trace)
    assert opened.texts["steer.c"] == "" and why in opened.missing
    assert place(opened.catalog, opened.catalog.systems[-1].site) == f"steer.c:{line_of('Steer', 'steer.c')}"
    path.unlink(missing_ok=True)
    shutil.copy(SOURCES / "steer.c", path)
    assert "Heading" in Opened(trace).texts["steer.c"]


def test_a_pipe_in_place_of_the_program_is_not_opened(trace):
    (trace.parent / "game").unlink()
    os.mkfifo(trace.parent / "game")
    assert "game was not found" in Opened(trace).missing


def test_a_path_in_what_was_kept_is_never_opened(trace, tmp_path):
    Opened(trace)
    (secret := tmp_path / "secret.c").write_text("the secret")
    builds = kept.load(kept.kept_beside(trace))
    for build in builds.values():
        build.callbacks = dict.fromkeys(build.callbacks, kept.Place(str(secret), 1))
    for _ in ("with the program", "without"):
        kept.save(kept.kept_beside(trace), builds)
        assert "the secret" not in Opened(trace).texts.values()
        (trace.parent / "game").unlink(missing_ok=True)


def survives(trace, calls):
    """Return what is missing. Whatever the damage, the trace gives a sound recording."""
    opened = Opened(trace, calls=calls)
    events = opened.recording.excerpt(0, len(opened.recording))
    checked_recording(events)
    assert all(narrate(one, opened.catalog).caption for one in events if not isinstance(one, ev.SourceRead))
    return opened.missing


def test_damaged_debug_information_costs_only_the_source(game, trace):
    sound, rng, outcomes = game.program.read_bytes(), random.Random(1), set()
    with game.program.open("rb") as file:
        parts = [
            (one["sh_offset"], one["sh_size"]) for one in ELFFile(file).iter_sections() if "debug" in one.name
        ]
    headers = struct.unpack_from("<Q", sound, 40)[0]
    for _ in range(ROUNDS):
        data, (start, size) = bytearray(sound), rng.choice([*parts, (0, 64), (headers, len(sound) - headers)])
        for _ in range(rng.choice([1, 4, 40])):
            data[start + rng.randrange(size)] = rng.choice([0, 1, 128, 255, rng.randrange(256)])
        (trace.parent / "game").write_bytes(data)
        kept.kept_beside(trace).unlink(missing_ok=True)
        outcomes.add("cannot read" in survives(trace, game.calls))
    assert outcomes == {True, False}


def test_links_that_lead_in_a_circle_are_not_followed(game, trace):
    data = bytearray(game.program.read_bytes())
    with game.program.open("rb") as file:
        dwarf = ELFFile(file).get_dwarf_info()
    for entry in next(dwarf.iter_CUs()).iter_DIEs():
        if link := entry.attributes.get("DW_AT_sibling"):
            struct.pack_into("<I", data, dwarf.debug_info_sec.global_offset + link.offset, entry.offset)
    (trace.parent / "game").write_bytes(data)
    assert (
        Opened(trace, calls=game.calls).all
        == Opened(game.trace(trace.with_name("sound.trace")), calls=game.calls).all
    )


def test_damage_to_what_was_kept_costs_only_the_source(game, trace):
    Opened(trace, calls=game.calls)
    (trace.parent / "game").unlink()
    sound, rng, outcomes = kept.kept_beside(trace).read_bytes(), random.Random(2), set()
    digits = [at for at in range(sound.index(b'"sources"')) if sound[at : at + 1].isdigit()]
    for _ in range(ROUNDS):
        data = bytearray(sound)
        for at in sorted(rng.sample(digits, rng.choice([1, 3])), reverse=True):
            data[at : at + 1] = rng.choice([b"0", b"7", b"99", b"-1", b"9" * 9, b"9" * 30, b"", b"["])
        kept.kept_beside(trace).write_bytes(data)
        outcomes.add("cannot be used" in survives(trace, game.calls))
    assert outcomes == {True, False}


def test_a_command_warns_of_a_kept_file_that_is_damaged(trace, capsys):
    trace.with_name("game").unlink()
    kept.kept_beside(trace).write_text('{"format":"ecstep source 1","bui')
    assert cli.run(["trace", str(trace)]) == 0
    assert "warning: game.trace.source cannot be used: it is damaged" in capsys.readouterr().err


def test_a_kept_place_without_a_line_is_replaced_from_the_program(trace):
    first, file = Opened(trace).all, kept.kept_beside(trace)
    file.write_text(sound := file.read_text().replace(f'"line":{line_of("Move")},', ""))
    assert Opened(trace).all == first and file.read_text() != sound


def test_damage_to_the_records_of_the_program_is_refused_or_harmless(game, trace):
    sound, rng, outcomes = trace.read_bytes(), random.Random(3), set()
    own = blocks_in(sound)[0].index(b"game.Unit") + len("game.Unit")
    for _ in range(ROUNDS):
        body = bytearray(blocks_in(sound)[0])
        for _ in range(4):
            body[rng.randrange(own)] = rng.choice([0, 255, ord("/"), rng.randrange(256)])
        trace.write_bytes(sound[:HEADER_SIZE] + block(body))
        try:
            outcomes.add(type(survives(trace, game.calls)))
        except EcsError as error:
            assert error.problem.startswith("game.trace is damaged: ")
            outcomes.add(EcsError)
    assert outcomes == {str, EcsError}
