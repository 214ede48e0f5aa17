"""The solutions of the built-in exercises, and attempts that must not pass, as replacements in their text."""

import ast

from ecstep import World
from ecstep.server.teaching.curriculum import exercise_file
from ecstep.server.teaching.judging import judge

IMPORTS = "from ecstep import "
HEAL = "            it[Health].hp[row] += 40\n"
RECOVER = """\
    @world.system("Fighter")
    def Recover(it: Iter) -> None:
        for entity in it:
            entity.remove(Stunned)
"""
STUN = '    @world.system("Struck")\n'
COSMETIC = ("Selected", "Muddy", "Wet", "Waving")
LIVE = """\
    @world.system("Energy")
    def Live(it: Iter) -> None:
        for row, creature in enumerate(it):
            if creature.has(Hungry):
                it[Energy].level[row] += 4
            if creature.has(Sleepy):
                it[Energy].level[row] += 1
            if creature.has(Sick):
                it[Energy].level[row] -= 9
"""
CHARGE = """\
    @world.system("[in] Bill")
    def Charge(it: Iter) -> None:
        due = it[Bill].coins.sum()
        inn.set(Till, coins=inn.get(Till).coins + due)
"""
PRICE, SWEEP = '    @world.system("[in] Order, [out] Bill")\n', '    @world.system("[none] Bill")\n'
RUST = '    @world.system("Hull")\n'
PACE = "        it[Unit].pace += 1\n"
POISON = "        it[Health].hp -= 3\n"
SAIL = '    @world.system("Global, !Local")\n    def Sail(it: Iter) -> None:\n        it[Global].x += 2\n'
SAIL_FIRST = {SAIL: "", "    @world.system(\n": f"{SAIL}    @world.system(\n"}
OWN_HEALTH = {'hp=int, on_instantiate="inherit"': "hp=int"}
DEATH = """\
                if hp <= 0:
                    it[Score].points += 5
                    target.delete()
"""
DIE = """\
    @world.system("[in] Health, [inout] Score")
    def Die(it):
        dead = it.select(it[Health].hp <= 0)
        it[Score].points += 5 * len(dead)
        dead.delete()
"""


def sparse(*tags):
    return {f'tag("{tag}")': f'tag("{tag}", dont_fragment=True)' for tag in tags}


def system_for_each(**changes):
    return "".join(
        f'    @world.system("Energy, {state}")\n'
        f"    def On{state}(it):\n        it[Energy].level += {change}\n"
        for state, change in changes.items()
    )


# The first solution of each is the one that its hints lead to.
SOLUTIONS = {
    "missed-comet": [{"[in] Velocity, Crewed": "[in] Velocity"}],
    "wrong-row": [
        {
            '"Tanker").add(Fuel)': '"Tanker").add(Fuel).add(world.tag("Filling"))',
            'system("Fuel")': 'system("Fuel, Filling")',
            "litres[2] +=": "litres +=",
        },
        {"litres[2] +=": 'litres[[one.name == "Tanker" for one in it]] +='},
    ],
    "one-coin": [
        {
            'system("Purse")': 'system("Coin")',
            "for row in range(len(it)):": "for coin in it:",
            "if coin := ground.first():": 'if player := world.query("Purse").first():',
            "it[Purse].coins[row] += 1": "player.set(Purse, coins=player.get(Purse).coins + 1)",
        },
        {'system("Purse")': 'system("Purse", immediate=True)'},
    ],
    "lost-cure": [
        {'Hurt", immediate=True': 'Hurt, [out] Hurt()"'},
        {HEAL: "", "        for row, entity in": "        it[Health].hp += 40\n        for row, entity in"},
    ],
    "late-launch": [{'system("Docked")': 'system("Docked, [out] Velocity()")'}],
    "cancelled-stun": [
        {RECOVER: "", STUN: RECOVER + STUN},
        {'system("Fighter")': 'system("Stunned, !Struck")'},
    ],
    "archers": [{"exclusive=True": "exclusive=True, dont_fragment=True"}],
    "riders": [{IMPORTS: f"{IMPORTS}Parent, ", "child_of(horse)": "set(Parent, value=horse)"}],
    "too-many-tables": [sparse(*COSMETIC)],
    "flag-to-table": [
        {
            'component("Hunger", on=bool)': 'tag("Hungry")',
            "        creature.add(Hunger)\n": "",
            "Energy, [in] Hunger": "Energy, Hungry",
            "if it[Hunger].on[row]:": "if True:",
            "[in] Energy, Hunger": "[in] Energy",
            "it[Hunger].on = it[Energy].level < 50": (
                "low = it[Energy].level < 50; it.select(low).add(Hunger); it.select(~low).remove(Hunger)"
            ),
        }
    ],
    "split-the-loop": [{LIVE: system_for_each(Hungry=4, Sleepy=1, Sick=-9)}],
    "runaway-rumour": [{'"", immediate=True': '""'}, {"for house in knows:": "for house in list(knows):"}],
    "head-count": [
        {
            IMPORTS: f"{IMPORTS}OnRemove, ",
            RUST: '    @world.observer("Hull", [OnRemove])\n    def Leave(it):\n'
            f"        harbour.set(Count, ships=harbour.get(Count).ships - 1)\n{RUST}",
        }
    ],
    "empty-bar": [
        {
            IMPORTS: f"{IMPORTS}OnSet, ",
            "[OnAdd]": "[OnSet]",
            POISON: f"{POISON}        for one in it: one.modified(Health)\n",
        }
    ],
    "out-of-step": [{PACE: f'    @world.system("Unit")\n    def Hurry(it):\n{PACE}'}],
    "shared-wound": [OWN_HEALTH],
    "trailing-lantern": [{**SAIL_FIRST, "(up)": "(cascade)"}],
    "free-lunch": [{CHARGE: "", SWEEP: CHARGE + SWEEP}],
    "double-bounty": [{DEATH: DIE}, {"if hp <= 0:": "if hp <= 0 < hp + it[Shot].damage[row]:"}],
}

# Each hides the symptom, or mends only a part of it. With it stands what the check must answer.
ATTEMPTS = {
    "missed-comet": [
        ({"x=-1, y=-1)": "x=-1, y=-1).add(Crewed)"}, "A new rock"),
        ({"x=9, y=5": "x=6, y=2"}, "A new rock"),
    ],
    "wrong-row": [
        ({"    scout.delete()\n": ""}, "in another row"),
        ({"litres[2] +=": "litres +="}, "other ships have"),
    ],
    "one-coin": [
        ({'    world.entity("Bob").add(Purse)\n': ""}, "With a third player"),
        ({"it[Purse].coins[row] += 1": "it[Purse].coins[0] = 1"}, "With a third player"),
    ],
    "lost-cure": [
        ({'Hurt", immediate=True': 'Hurt"'}, "has 49 points"),
        ({"hp[row] += 40": "hp[:] = 50"}, "New patients"),
    ],
    "late-launch": [({"add(Position).add(Docked)": "add(Position).set(Velocity, x=5)"}, "moves by 0")],
    "cancelled-stun": [
        ({RECOVER: ""}, "still Stunned"),
        ({'system("Fighter")': 'system("Stunned")'}, "struck again"),
    ],
    "archers": [
        ({".add(Aims, target)": ""}, "does not aim"),
        ({"exclusive=True": "dont_fragment=True"}, "keeps the old one"),
    ],
    "riders": [({".child_of(horse)": ""}, "not the child")],
    "too-many-tables": [
        (sparse("Burning", *COSMETIC), "Burn has"),
        ({"enumerate(tags)": "enumerate(tags[:1])"}, "0 units are Selected"),
    ],
    "flag-to-table": [
        ({"def Forage": "def Eat"}, "Forage gets 0 rows"),
        ({"level < 50\n\n": "level < 500\n\n"}, "in a frame, not to"),
    ],
    "split-the-loop": [
        ({LIVE: system_for_each(Hungry=4, Sleepy=1)}, "Newcomer changes by 5"),
        ({'system("Energy")': 'system("Energy, Hungry || Sleepy || Sick")'}, "Live gets 5 rows"),
    ],
    "runaway-rumour": [({"knows.add(street[after])": "knows.add(street[1])"}, "After frame 2")],
    "head-count": [
        (
            {"it.select(": "harbour.set(Count, ships=(it[Hull].hp > 0).sum()); it.select("},
            "between two frames",
        ),
        ({"        it.select(it[Hull].hp <= 0).delete()\n": ""}, "between two frames"),
    ],
    "empty-bar": [
        ({IMPORTS: f"{IMPORTS}OnSet, ", "[OnAdd]": "[OnSet]"}, "the bar shows 20"),
        (
            {POISON: f"{POISON}        it.select(it[Health].hp > 0).set(Bar, width=it[Health].hp)\n"},
            "joining",
        ),
    ],
    "out-of-step": [
        ({"set_threads(3)": "set_threads(1)"}, "1 of the 3 workers"),
        ({"troop[0].get(Unit).pace": "it[Unit].pace"}, "changes its pace"),
        ({PACE: f'    @world.system("Unit", multi_threaded=True)\n    def Hurry(it):\n{PACE}'}, "by luck"),
    ],
    "shared-wound": [
        ({".add(Burning)": ".add(Burning).set(Health, hp=30)"}, "After a new orc has burned"),
        ({**OWN_HEALTH, 'points=int, on_instantiate="inherit"': "points=int"}, "stored once"),
    ],
    "trailing-lantern": [
        (SAIL_FIRST, "Lantern is at (4, 3)"),
        ({"(up)": "(cascade)"}, "Mast is at (4, 2)"),
        ({'system("Global, !Local")': 'system("Global")'}, "Flag is at"),
    ],
    "free-lunch": [
        ({CHARGE: "", PRICE: CHARGE + PRICE}, "holds 0 coins"),
        ({CHARGE: "", PRICE: CHARGE + PRICE, ".add(Bill)": ".set(Bill, coins=6)"}, "holds 30 coins"),
    ],
    "double-bounty": [
        ({'    world.entity("Right").set(Shot, at=scout, damage=4)\n': ""}, "the score is 30"),
        ({"points += 5": "points = 5"}, "the score is 5, not 15"),
    ],
}


def source_of(name, replacements=()):
    """Only the scene is changed, and never the check."""
    scene, mark, rest = exercise_file(name).read_text(encoding="utf-8").partition("def check(")
    for old, new in dict(replacements).items():
        assert scene.count(old) == 1, old
        scene = scene.replace(old, new)
    return scene + mark + rest


def without_each_system(source):
    """Yields the name of each system and observer, and the source without it."""
    lines = source.splitlines(keepends=True)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and node.decorator_list:
            yield node.name, "".join(lines[: node.decorator_list[0].lineno - 1] + lines[node.end_lineno :])


def verdict_of(source, folder, **switches):
    """As a worker would judge it, but in this process."""
    path, names = folder / "work.py", {}
    path.write_text(source, encoding="utf-8")
    exec(compile(source, path, "exec"), names)
    world = World(**switches)
    return judge(names["EXERCISE"], world, lambda: names["scene"](world))
