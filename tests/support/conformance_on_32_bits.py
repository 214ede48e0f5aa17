"""Play conformance cases, and print what differs as JSON. The Python of a site runs this file."""

import json
import sys
from pathlib import Path

import numpy as np

from ecstep import World, diagnose, record
from ecstep import events as ev
from ecstep.ecs.commands import paths
from ecstep.recording import codec

from .conformance import load, play
from .storage import assert_consistent, checked_recording, dump, events, live, replayed


def _check(case, is_exact):
    """Returns whether the case reached a vectorised merge."""
    recording = record(world := World())
    states = play(case, world)
    assert_consistent(live(world))
    if is_exact:
        assert states == case["expect"] == play(case, World())
    decoded = checked_recording(codec.decode(codec.encode([*recording.catalog.sources, *events(recording)])))
    assert dump(replayed(decoded)) == dump(live(world))
    kinds = sorted({finding.kind for finding in diagnose(recording)})
    assert paths.LONG_QUEUE == 1 or kinds == case.get("diagnoses", kinds)
    return bool(events(recording, ev.QueueSwept | ev.BulkApplied))


def main(every):
    result = {"bits": np.dtype(np.intp).itemsize * 8, "cases": 0, "vectorised": 0, "wrong": []}
    for is_vectorised in (False, True):
        if is_vectorised:
            paths.LOOP_LIMIT, paths.LONG_QUEUE, paths.SHORTEST_STRETCH = 0, 1, 1
        for file in sorted(Path("/cases").iterdir()):
            for case in load(file)[::every]:
                result["cases"] += not is_vectorised
                try:
                    result["vectorised"] += _check(case, "edge" not in file.name) and is_vectorised
                except Exception as error:
                    result["wrong"].append(f"{file.name} {case['name']} {is_vectorised=}: {error!r}"[:300])
            print(f"After {file.name}, {is_vectorised=}: {result}", file=sys.stderr, flush=True)
    print(json.dumps(result))
