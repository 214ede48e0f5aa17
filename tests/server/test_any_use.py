"""Whatever a viewer does, in any order, the answer is a view or a message."""

import json
import random
from pathlib import Path

import pytest

from ecstep.server.viewer.view_options import TOOLS
from support.server import open_tab, serving

SAVED = Path(__file__).parents[1] / "promises" / "format-1" / "version-1.ecstep"
NAMES = ["Ship", "Probe", "Cat", "U2", "PartyB", "T2", "#1", "#5", "#700", "#3v1", "#999999", "", "nobody"]
KINDS = ["Position", "Health", "Moving", "Faction", "Owner", "ChildOf", "Parent", "ParentDepth", "nothing"]
SETTINGS = {
    "commands": ["staged", "immediate"],
    "hierarchy": ["childof", "parent"],
    "show-tool": list(TOOLS),
    "compare": ["", "", "commands=immediate", "hierarchy=parent", "edits=", "x"],
    "find-entity": NAMES,
    "inspect-entity": NAMES,
    "inspect-field": ["", "Position.x"],
    "open-table": ["", "0", "2", "99999"],
    "open-row": ["1:3", "0:5", "-4:1", "2:99999"],
    "ask-query": [*KINDS, "(ChildOf, *)", "!Position", "(Owner, Probe)", "Position, ("],
}


def random_action(rng):
    name = rng.choice(list(SETTINGS))
    verb = rng.choice(["create", "delete", "add", "remove", "set", "reparent"])
    kinds = [
        (
            30,
            {
                "do": "step",
                "unit": rng.choice(["event"] * 5 + ["system", "sync", "frame"]),
                "forward": rng.random() < 0.7,
            },
        ),
        (10, {"do": "goto", "step": rng.randrange(rng.choice([100, 3000]))}),
        (25, {"do": "set", "name": name, "value": rng.choice(SETTINGS[name])}),
        (
            3,
            {
                "do": "break",
                "on": rng.choice(["entity", "component", "finding"]),
                "name": rng.choice([*NAMES, *KINDS, "any"]),
            },
        ),
        (3, {"do": "tour", "move": rng.choice(["toggle", "here"])}),
        (1, {"do": "continue", "forward": rng.random() < 0.5}),
        (
            1,
            {
                "do": "change",
                "verb": verb,
                "entity": rng.choice(NAMES),
                "id": rng.choice(KINDS),
                "value": rng.choice([*NAMES, "x=1"]),
            },
        ),
        (1, {"do": "undo", "position": 0}),
        (1, {"do": "restart"}),
    ]
    return rng.choices([action for _, action in kinds], [weight for weight, _ in kinds])[0]


def wander(server, scene, seed, actions):
    rng = random.Random(seed)
    with open_tab(server, f"/scene/{scene}") as tab:
        for _ in range(actions):
            action = random_action(rng)
            assert "address" in tab.raw(json.dumps({"actions": [action]})), action


@pytest.mark.parametrize("scene", ["batching", "hierarchy", "factions?DontFragment=true", "version-1"])
def test_random_use(scene):
    with serving(SAVED) as server:
        wander(server, scene, seed=1, actions=150)
