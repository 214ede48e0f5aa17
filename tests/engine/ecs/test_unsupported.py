"""What flecs has and ecstep lacks is refused by name."""

import pytest

import ecstep
from ecstep import EcsError, World
from ecstep.ecs import unsupported


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (
            lambda world: world.entity().slot_of,
            "Entity has no slot_of. ecstep does not support flecs's prefab slots",
        ),
        (lambda world: world.spawn(1).destruct(), r"Use delete\(\)"),
        (lambda world: world.entity().disable(world.tag("Lamp")), "toggled components"),
        (lambda world: world.tag("Lamp").add("Exclusive"), "Give its traits where it is declared"),
        (lambda world: world.spawn(3, world.prefab("Tank")), r"the pair \(IsA, Tank\)"),
        (lambda world: world.defer_begin(), "manual deferring"),
        (lambda world: world.query("").order_by(len), "flecs's order_by"),
        (lambda world: world.system("", group_by=len), "no option group_by.*cascade"),
        (lambda world: world.system("", intervall=1), r"no option intervall\. Did you mean interval\?"),
        (lambda world: world.component("Lamp", can_toggle=True), "toggled components"),
        (lambda world: world.tag("Lamp", can_toggle=True), "toggled components"),
        (lambda world: world.system("")(lambda it: it.delta_time) and world.progress(), "Use it.dt"),
        (lambda world: world.system("")(lambda it: it.targets) and world.progress(), r"Use it\.target\("),
        (lambda world: world.system("")(lambda it: it.entty) and world.progress(), r"Did you mean entity\?"),
        (lambda world: world.system("")(lambda it: None).run(), r"A system has no run\(\).*world\.query"),
        (lambda world: world.system("")(lambda it: None).disable(), "disabling of systems"),
    ],
)
def test_the_error_names_the_feature_or_the_spelling(misuse, message):
    with pytest.raises(EcsError, match=message):
        misuse(World())


def test_a_name_to_import_is_refused_too():
    with pytest.raises(ImportError, match="prefab slots"):
        from ecstep import SlotOf  # noqa: F401
    assert not hasattr(ecstep, "nothing") and not hasattr(World(), "timer")


def test_no_refusal_can_hide_a_real_member():
    class Clash:
        def each(self): ...

    with pytest.raises(TypeError, match="each"):
        unsupported.refusing("query")(Clash)
