"""`check` has another process read a long trace, and says the same as without one."""

import multiprocessing
import os
import sys

import pytest

from ecstep.server import cli
from ecstep.server.cli import check as command
from ecstep.server.sources import trace as trace_source
from support.traces import block, record, trace

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


@pytest.fixture
def check(monkeypatch, capsys):
    """Any trace counts as long here, and is read a frame at a time."""
    for name in ("_SECONDS_AT_START", "_SECONDS_IF_AWAITED", "_SECONDS_AHEAD", "_SECONDS_APART"):
        monkeypatch.setattr(trace_source, name, 0)
    monkeypatch.setattr(trace_source, "_MOST_BYTES_A_STEP_APART", 10**9)
    forks, forked = [], command.Forked
    monkeypatch.setattr(command, "Forked", lambda items: forks.append(items) or forked(items))

    def run(*arguments, forks_it):
        forks.clear()
        monkeypatch.setattr(command, "can_fork_to_another_core", lambda: forks_it)
        code = cli.run(["check", *map(str, arguments)])
        assert bool(forks) == forks_it
        assert not multiprocessing.active_children()
        return code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("options", [(), ("--frames", "5")])
def test_the_findings_are_the_same(check, options):
    apart = check(trace("colony"), *options, forks_it=True)
    assert apart == check(trace("colony"), *options, forks_it=False)


def test_the_frames_before_a_damaged_one_are_checked(check, tmp_path):
    data = trace("colony").read_bytes()
    (path := tmp_path / "bad.trace").write_bytes(
        data.removesuffix(block(b"")) + block(record(8, "IIId", 999, 1, 1, 1)) + block(b"")
    )
    apart = check(path, forks_it=True)
    assert apart == check(path, forks_it=False)
    assert apart[0] == 2


def test_a_trace_that_is_cut_short_says_so(check, tmp_path):
    (path := tmp_path / "cut.trace").write_bytes(trace("colony").read_bytes()[:-40])
    apart = check(path, forks_it=True)
    assert apart == check(path, forks_it=False)
    assert "cut.trace" in apart[2]


def test_a_reader_that_dies_is_no_pass(check, monkeypatch):
    monkeypatch.setattr(trace_source.TraceRun, "_read_pieces", lambda _: map(os._exit, [1]))
    code, _, error = check(trace("colony"), forks_it=True)
    assert code == 2
    assert "The process that reads colony.trace has ended early." in error
