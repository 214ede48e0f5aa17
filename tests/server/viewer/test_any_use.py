"""Whatever a viewer does, in any order, the action has its effect or is refused for a known reason."""

import json
import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from ecstep.server.views.panels.tool import TOOLS
from support.folders import TESTS
from support.server import open_tab, panels_in, serving

pytestmark = pytest.mark.slow

SAVED = TESTS / "promises" / "format-1" / "version-1.ecstep"
NAMES = ["Ship", "Probe", "Cat", "U2", "PartyB", "T2", "#1", "#5", "#700", "#3v1", "#999999", "", "nobody"]
KINDS = ["Position", "Health", "Moving", "Faction", "Owner", "ChildOf", "Parent", "ParentDepth", "nothing"]
SETTINGS = {
    "commands": ["staged", "immediate"] * 2,
    "hierarchy": ["childof", "parent"] * 2,
    "show-tool": list(TOOLS),
    "fold-tables": ["", "true", "false"],
    "pin-entities": ["", '["#1", "Ship", "nobody"]'],
    "pin-tables": ["", '["Position", "nothing"]'],
    "compare": ["", "", "", "commands=immediate", "hierarchy=parent", "edits=", "x"],
    "find-entity": NAMES,
    "inspect-entity": NAMES,
    "inspect-field": ["", "Position.x"],
    "open-table": ["", "0", "2", "99999"],
    "open-row": ["1:3", "0:5", "-4:1", "Moving:1", "2:99999"],
    "ask-query": [*KINDS, "(ChildOf, *)", "!Position", "(Owner, Probe)", "Position, (", "Position.x > 0"],
}
UNITS = ["event"] * 5 + ["system", "sync", "frame"]


def shuffled_actions(rng):
    """Every kind of action and every value of SETTINGS, in a random order."""
    actions = [
        *({"do": "set", "name": name, "value": value} for name in SETTINGS for value in SETTINGS[name]),
        *({"do": "step", "unit": unit, "forward": rng.random() < 0.7} for unit in UNITS * 7),
        *({"do": "goto", "step": rng.randrange(most)} for most in (100, 3000) * 6),
        *({"do": "break", "on": "entity", "name": rng.choice(NAMES)} for _ in range(2)),
        {"do": "break", "on": "component", "name": rng.choice(KINDS)},
        {"do": "break", "on": "finding", "name": "any"},
        *({"do": "tour", "move": move} for move in ("toggle", "here") * 2),
        *({"do": "continue", "forward": forward} for forward in (True, False)),
        {"do": "change", "verb": "create", "entity": "Newcomer"},
        {"do": "change", "verb": "delete", "entity": "nobody"},
        {"do": "undo", "position": 0},
        {"do": "restart"},
    ]
    return [*rng.sample(actions, len(actions)), {"do": "undo", "position": 0}]


class View:
    """What a page would show after a reply. A reply holds only the panels that have changed."""

    def __init__(self, reply, before=None):
        self.address = reply["address"]
        self.query = dict(parse_qsl(urlsplit(self.address).query))
        self.panels = (before.panels if before else {}) | panels_in(reply)
        self.step = int(re.search(r'data-step="(\d+)"', "".join(self.panels.values()))[1])
        self.edits = json.loads(self.query.get("edits", "[]"))
        self.has_ended = reply["ended"]


def reason_to_refuse(action, view, is_saved):
    """Words that the refusal must hold, or None if the action must succeed."""
    match action:
        case {"name": "compare", "value": "x"}:
            return "“x”"
        case {"name": "compare", "value": value} if is_saved and value.endswith(("immediate", "parent")):
            return "saved recording"
        case {"do": "set", "value": "immediate" | "parent"} | {"do": "change"} if is_saved:
            return "saved recording"
        case {"do": "change", "entity": "nobody"}:
            return "“nobody”"
        case {"do": "undo"} if not view.edits:
            return "no such edit"
        case {"do": "continue"} if "break-on" not in view.query:
            return "no breakpoint"
    return None


def has_its_effect(action, before, after):
    match action:
        case {"do": "set", "name": name, "value": value}:
            return after.query.get(name, "") == value
        case {"do": "step", "unit": "event", "forward": forward} if "compare" not in before.query:
            is_at_end = before.has_ended if forward else before.step == 0
            return after.step == before.step + (0 if is_at_end else 1 if forward else -1)
        case {"do": "step", "unit": "system" | "sync" | "frame", "forward": forward}:
            return (
                after.step > before.step or after.has_ended
                if forward
                else after.step < before.step or not after.step
            )
        case {"do": "step" | "continue", "forward": forward}:
            return after.step >= before.step if forward else after.step <= before.step
        case {"do": "goto", "step": step}:  # it goes only as far as the frames that have run
            return after.step == step or before.step <= after.step < step
        case {"do": "break", "name": name}:
            return not name or name in before.query.get("break-on", "") + after.query.get("break-on", "")
        case {"do": "tour", "move": move}:
            ends = move == "toggle" and "tour-stop" in before.query
            return ("tour-stop" in after.query) == ("Tour" in after.panels["tour-switch"] and not ends)
        case {"do": "change"}:
            return len(after.edits) == len(before.edits) + 1
        case {"do": "undo"}:
            return after.edits == before.edits[1:]
        case {"do": "restart"}:
            return after.query["at"] == "1.start.0"


@pytest.mark.parametrize(
    ("seed", "scene"), list(enumerate(["batching", "hierarchy", "factions?DontFragment=true", "version-1"]))
)
def test_random_use(seed, scene, monkeypatch):
    # Each view finishes its own search, or two tabs would differ by what their idle search has reached.
    monkeypatch.setattr("ecstep.server.viewer.trail.seconds_for", lambda *_: 60)
    with serving(SAVED) as server, open_tab(server, f"/scene/{scene}") as tab:
        view = View(tab.opened)
        for number, action in enumerate(shuffled_actions(random.Random(seed))):
            reply = tab.raw(json.dumps({"actions": [action]}))
            before, view = view, View(reply, view)
            context = f"{action} at {before.address}"
            if reason := reason_to_refuse(action, before, is_saved=scene == "version-1"):
                assert reason in reply.get("error", ""), context
                assert (view.step, view.edits) == (before.step, before.edits), context
            else:
                assert reply.get("error") is None, context
                assert has_its_effect(action, before, view), f"{context} gave {view.address}"
            if number % 10 == 0:
                with open_tab(server, view.address) as fresh:
                    assert View(fresh.opened).panels == view.panels, context
