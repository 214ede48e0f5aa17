"""An error or a write is blamed on the user's line that made it, and on no other."""

import dataclasses
import importlib
import os
import random
import sys
from textwrap import dedent

import numpy as np
import pytest

from ecstep import EcsError
from ecstep import events as ev
from support.storage import dump, events, live, replayed

Frozen = dataclasses.make_dataclass("Frozen", ["x"], frozen=True)

FAILURES = {
    "standard library": lambda: random.choice([]),
    "frozen module": lambda: os.environ["NO SUCH VARIABLE"],
    "installed library": lambda: pytest.approx({1}),
    "numpy": lambda: np.stack([]),
    "compiled code": lambda: np.random.default_rng(0).choice([]),
    "generated code": lambda: setattr(Frozen(1), "x", 2),
}


@pytest.mark.parametrize("fail", FAILURES.values(), ids=FAILURES)
def test_an_error_inside_a_library_names_the_line_that_called_it(w, fail):
    with pytest.raises(EcsError) as caught:
        w.once(lambda it: fail())
    assert caught.value.origin == ("Once", __file__, fail.__code__.co_firstlineno)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts modules in a site-packages folder, and imports the first."""

    def put(sources):
        for name, source in sources.items():
            path = tmp_path / "site-packages" / f"{name.replace('.', '/')}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(source).lstrip(), encoding="utf-8")
        return importlib.import_module(next(iter(sources)))

    (tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    before = set(sys.modules)
    yield put
    for name in [name for name in sys.modules.keys() - before if name.startswith("installed_")]:
        del sys.modules[name]


def test_an_installed_game_is_the_users_code_but_the_library_beside_it_is_not(w, install):
    game = install(
        {
            "installed_game.systems": """
                from . import helpers
                def Think(it):
                    helpers.choose()
                def populate(world):
                    world.entity(5)
            """,
            "installed_game.helpers": """
                import installed_library
                def choose():
                    installed_library.fail()
            """,
            "installed_library": "def fail(): raise KeyError",
        }
    )
    with pytest.raises(EcsError, match=r"^Once \(helpers.py:3\)"):
        w.once(game.Think)
    with pytest.raises(EcsError, match=r"^systems.py:5: An entity's name is text"):
        game.populate(w.world)


def writes(w):
    """Each write's field, old and new values, and line."""
    return [
        (one.field, np.asarray(one.old).tolist(), np.asarray(one.new).tolist(), ev.split_site(one.site)[1])
        for one in events(w.recording, ev.CellWritten | ev.ColumnWritten)
    ]


def test_a_write_that_a_library_makes_names_the_line_that_called_it(w, install):
    library = install({"installed_library": "def zero(column): column[0] = 0"})

    def body(it):
        library.zero(it[w.Position].x)
        random.Random(1).shuffle(it[w.Position].y)

    w.once(body, "Position")
    first = body.__code__.co_firstlineno
    assert [(field, line - first) for field, _, _, line in writes(w)] == [("x", 1), ("y", 2), ("y", 2)]


NEXT_LINES = {
    "the same cell": lambda w, p: p.x.__setitem__(0, 7),
    "the whole column": lambda w, p: p.x.__iadd__(1),
    "a mask": lambda w, p: p.x.__setitem__(p.y < 3, 7),
    "a function": lambda w, p: np.copyto(p.x, 7),
    "a sort": lambda w, p: p.x.sort(),
    "another field": lambda w, p: p.y.__setitem__(0, 7),
    "another view": lambda w, p: next(iter(w.world.query("Position")))[w.Position].x.fill(7),
    "a set": lambda w, p: w.ship.set(w.Position, x=7),
    "a move": lambda w, p: w.ship.add(w.Moving),
    "a spawn": lambda w, p: w.world.spawn(20, w.Health),
}


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("next_line", NEXT_LINES.values(), ids=NEXT_LINES)
def test_a_write_through_asarray_gets_the_systems_line_and_not_the_next_one(make, commands, next_line):
    w = make(commands=commands)

    def body(it):
        np.asarray(it[w.Position].x)[0] = 50
        next_line(w, it[w.Position])

    w.once(body, "Position, !Moving")
    unnoticed = ("x", 1, 50, body.__code__.co_firstlineno)
    assert unnoticed in writes(w)
    assert {one[-1] for one in writes(w) if one != unnoticed} <= {next_line.__code__.co_firstlineno}
    assert dump(replayed(w.recording)) == dump(live(w.world))


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        (slice(1), 1, 2),
        (slice(None), [1, 3], [2, 4]),
        (slice(None, None, -1), [1, 3], [2, 4]),
        (..., [1, 3], [2, 4]),
        (1, 3, 4),
        ([1], 3, 4),
        (np.array([True, False]), 1, 2),
    ],
    ids=str,
)
def test_an_augmented_assignment_to_part_of_a_column_is_one_write(w, key, old, new):
    def body(it):
        it[w.Position].x[key] += 1

    w.once(body, "Position")
    assert writes(w) == [("x", old, new, body.__code__.co_firstlineno + 1)]


@pytest.mark.parametrize("key", [5, [5], np.array([True, False, True])], ids=str)
def test_a_write_outside_the_column_is_refused_in_numpys_words(w, key):
    with pytest.raises(EcsError, match=r"IndexError: (index 5 is out of bounds|boolean index did not match)"):
        w.once(lambda it: it[w.Position].x.__setitem__(key, 1), "Position")
