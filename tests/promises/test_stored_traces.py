"""Traces that a release recorded, with the facts that it read from them. Never write these files again."""

import json
from pathlib import Path

import pytest

from support.server import ecstep
from support.steps import facts_of
from support.traces import blocks_in, read_trace, split_records

FILES = sorted(Path(__file__).parent.glob("trace-1/*.trace"))
TRACE = Path(__file__).parent / "trace-1" / "colony.trace"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_holds_every_fact_that_the_release_read_from_it(path):
    """A later reader may show more of a trace, and never less."""
    expected = path.with_suffix(".facts").read_text(encoding="utf-8").splitlines()
    assert expected and set(expected) - set(facts_of(read_trace(path))) == set()


def test_together_they_hold_all_17_records_of_format_1():
    blocks = [block for path in FILES for block in blocks_in(path.read_bytes())]
    assert {record[0] for block in blocks for record in split_records(block)} == set(range(1, 18))


def test_a_trace_in_format_1_opens_with_its_systems_values_and_effects():
    result = ecstep("trace", TRACE, "--format", "json")
    steps = json.loads(result.stdout)
    assert (result.returncode, result.stderr, steps[-1]["frame"]) == (0, "", 6)
    systems = {step["system"] for step in steps} - {None}
    assert systems == {"Walk", "Tire", "Hatch", "Gather", "Grow", "Rest", "Rank", "Kin"}
    assert {"EffectExpected", "ObserverStarted", "RowMoved", "Unexplained"} <= {
        step["kind"] for step in steps
    }
    assert any("Queen's Age.frames goes from 105 to 106" in step["text"] for step in steps)
