"""A trace in format 1 keeps opening. The file stands for what users have recorded: never write it again."""

import json
from pathlib import Path

from support.server import ecstep

TRACE = Path(__file__).parent / "trace-1" / "colony.trace"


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
