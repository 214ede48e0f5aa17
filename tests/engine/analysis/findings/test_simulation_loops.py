"""late-value has no note where what the reader writes goes into the later write."""

import pytest

from support.findings import labels, played

SCENE = """
Pos, Vel, Force, Aim = (world.component(name, x=float, y=float) for name in ("Pos", "Vel", "Force", "Aim"))
Centre = world.component("Centre", singleton=True, x=float)
Hound, Hare, Running = world.tag("Hound"), world.tag("Hare"), world.tag("Running")
world.singleton(Centre).add(Centre)
hare = world.entity("Prey").set(Pos, x=10).set(Vel, x=1).add(Hare).add(Running)
hound = world.entity("Hunter").add(Pos).add(Vel).add(Force).add(Aim).add(Hound)
everyone = world.query("[in] Pos")
"""
SYSTEMS = {
    "Steer": ("[in] Pos, Vel, Hound", "it[Vel].x = hare.get(Pos).x - it[Pos].x"),
    "SteerBySet": ("Hound", "for one in it: one.set(Vel, x=hare.get(Pos).x)"),
    "SteerWhenNear": ("Vel, Hound", "if hare.get(Pos).x > 11: it[Vel].x[0] = 1"),
    "SetWhenNear": ("Vel, Hound", "if hare.get(Pos).x > 11: it.entity(0).set(Vel, x=1)"),
    "AliasWhenNear": ("Vel, Hound", "speed = it[Vel].x\n    if hare.get(Pos).x > 11: speed[0] = 1"),
    "Pull": ("Force", "it[Force].x = sum(part[Pos].x.sum() for part in everyone)"),
    "Separate": ("Pos, Hound", "it[Pos].x -= 1 / hare.get(Pos).x"),
    "Drift": ("Pos", "it[Pos].x += 1"),
    "Average": ("[inout] Centre", "it[Centre].x = sum(part[Pos].x.sum() for part in everyone)"),
    "Rouse": ("Hound, [out] Running()", "if hare.get(Pos).x: it.entity(0).add(Running)"),
    "RouseLater": ("Hound", "if hare.get(Pos).x: it.entity(0).add(Running)"),
    "Look": ("Aim, Vel, Pos", "it[Aim].x = hare.get(Pos).x + it[Vel].x"),
    "Follow": ("Pos, Hound", "it[Pos].x = hare.get(Pos).x"),
    "Hop": ("Vel, Hound", "it[Vel].y = hare.get(Pos).x"),
    "Print": ("Pos, Vel, Hound", "print(hare.get(Pos).x)"),
    "Gather": ("Vel, Centre", "it[Vel].x = it[Centre].x / 100"),
    "Accelerate": ("Vel, [in] Force", "it[Vel].x += it[Force].x"),
    "Brake": ("[out] Vel, Hound", "it[Vel].x = 0.5"),
    "Move": ("Pos, [in] Vel", "it[Pos].x += it[Vel].x"),
    "MoveWithAim": ("Pos, Vel, ?Aim", "it[Pos].x += it[Vel].x"),
    "MoveBySet": ("Vel", "for one in it: one.set(Pos, x=one.get(Pos).x + one.get(Vel).x)"),
    "MoveHare": ("Pos, [in] Vel, Hare", "it[Pos].x += it[Vel].x"),
    "MoveHound": ("Pos, [in] Vel, Hound", "it[Pos].x += it[Vel].x"),
    "Run": ("Pos, Running", "it[Pos].x += 1"),
    "Wrap": ("Pos", "it[Pos].x %= 12"),
}


def findings_of(order, folder):
    systems = (
        f"@world.system({SYSTEMS[name][0]!r})\ndef {name}(it):\n    {SYSTEMS[name][1]}\n"
        for name in order.split()
    )
    found = played(folder, SCENE + "".join(systems), frames=4)[1]
    return [one for one in found if one.kind == "late-value"]


@pytest.mark.parametrize(
    "order",
    [
        "Steer Move",
        "Steer MoveBySet",
        "Steer Move Wrap",
        "SteerBySet Move",
        "SteerWhenNear Move",
        "SetWhenNear Move",
        "AliasWhenNear Move",
        "Pull Accelerate Move",
        "Average Gather Move",
        "Rouse Run",
        "Separate Drift",
    ],
)
def test_a_loop_is_quiet(order, tmp_path):
    assert labels(findings_of(order, tmp_path)) == []


@pytest.mark.parametrize(
    "order",
    [
        "Print Move",  # it writes nothing
        "Look Move",  # what it writes is not used
        "Look MoveWithAim",
        "Hop Move",  # only another field is used
        "Pull Move",  # nothing passes it on
        "Pull Move Accelerate",  # it is passed on too late
        "RouseLater Run",  # it is merged too late
        "Steer Brake Move",  # it is overwritten on the way
        "Steer MoveHare",  # the writer has other entities
        "Steer MoveHound MoveHare",
        "Follow MoveHare",
        "Follow Move",  # the writer leaves the follower where it is
    ],
)
def test_a_reader_that_does_not_feed_the_writer_is_noted(order, tmp_path):
    (finding,) = findings_of(order, tmp_path)
    assert finding.severity == "note" and f"run {order.split()[0]} after" in finding.cure
