import sys

import pytest

from ecstep.server import cli
from ecstep.server.cli import console
from support.server import write_scene
from support.siege import SIEGE

COMMANDS = {
    "check {scene} --frames 8": "of 8 frames",
    "check {folder}": "of 1 files",
    "diff {scene} {scene} --frames 8": "of 8 frames",
    "trace {scene} --frames 8": "of 8 frames",
    "export {scene} --frames 1 --set hierarchy=childof --set commands=staged -o {folder}/out.html": "Drawing",
}


@pytest.fixture
def errors_of(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(console, "_QUIET_SECONDS", 0)
    scene = write_scene(tmp_path, SIEGE)

    def errors_of(command, is_terminal):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
        assert cli.run([word.format(scene=scene, folder=tmp_path) for word in command.split()]) == 0
        return capsys.readouterr().err

    return errors_of


@pytest.mark.parametrize("command", COMMANDS)
def test_a_terminal_gets_a_bar_that_is_cleared_at_last(errors_of, command):
    shown = errors_of(command, True)
    assert COMMANDS[command] in shown and "%|" in shown
    assert not shown.rstrip("\r").rpartition("\r")[2].strip()


def test_a_pipe_gets_none(errors_of):
    assert errors_of("check {scene} --frames 8", False) == ""
