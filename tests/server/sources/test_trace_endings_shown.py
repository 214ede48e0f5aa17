"""The commands and the page say why a trace ends, and open it at its crash."""

import asyncio

import httpx
import pytest

from ecstep.recording.locks import hold
from ecstep.server import cli
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from support.server import open_tab, serving, text_of
from support.traces import HEAD_SIZE, open_head, trace, write_flock


def test_check_fails_on_a_crash_and_says_that_the_start_was_dropped(capsys):
    assert cli.run(["check", str(trace("mishap_last"))]) == 2
    said = capsys.readouterr().err
    assert "The program crashed in frame 18, while Howl was running." in said
    assert "The start of the run was dropped on request: ECSTEP_LAST=5" in said
    assert cli.run(["check", str(trace("mishap_last")), "--frames", "4"]) == 0
    assert "ends with a crash" in capsys.readouterr().err


@pytest.mark.parametrize(("note", "code", "words"), [(4, 0, "the program exited"), (5, 2, "limit of 8 GB")])
def test_check_passes_only_if_no_frames_were_lost(tmp_path, capsys, note, code, words):
    path = write_flock(tmp_path / "game.trace", 2, 2)
    path.write_bytes(path.read_bytes()[:-HEAD_SIZE] + open_head(note))
    assert cli.run(["check", str(path)]) == code
    said = capsys.readouterr().err
    assert words in said and "crash" not in said


def test_the_last_frames_of_a_running_program_are_read_anew_only_when_it_has_stopped(tmp_path):
    async def watch(file):
        def write(note):
            file.seek(0)
            file.write(trace("mishap_last").read_bytes().replace(open_head(3, 1), open_head(note)))

        write(note=0)
        scene, runs, seen = Library(tmp_path / "game.trace").own[0], Runs(keep_spare=False), []
        for note in 0, 0, 2:
            write(note)
            run = await runs.open(scene, {}, 0)
            seen.append((run.version, run.writer))
        return seen

    with (tmp_path / "game.trace").open("wb", buffering=0) as file:
        hold(file)
        first, second, third = asyncio.run(watch(file))
    assert first == second == (first[0], "running") and third == (first[0] + 1, "waiting")


@pytest.mark.slow
def test_the_page_opens_at_the_crash_unless_a_link_names_a_step():
    with serving(trace("mishap_last")) as server:
        page = httpx.get(f"{server}/scene/mishap_last", trust_env=False).text
        assert "at=18.Howl.1" in page and "The program stopped here" in text_of(page)
        assert "The start of the run was dropped on request" in text_of(page)
        with open_tab(server, "/scene/mishap_last?at=15") as tab:
            assert "The program stops in frame 18" in text_of(tab.opened["content"])
