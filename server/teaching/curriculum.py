"""The built-in lessons in their order, grouped by theme, and the exercises that practise them."""

from pathlib import Path
from typing import NamedTuple


class Theme(NamedTuple):
    title: str
    summary: str
    lessons: tuple[str, ...]


THEMES = (
    Theme("First steps", "What an ECS is made of, and where it keeps its entities.", ("basics", "tables")),
    Theme(
        "Changes that wait",
        "Why a system queues its changes, and when they are made.",
        ("commands", "stale-rows", "sync-points", "batching"),
    ),
    Theme(
        "Relationships",
        "How entities point at each other, and what that does to the tables.",
        ("factions", "hierarchy", "fragmentation"),
    ),
    Theme(
        "Ways to keep a state",
        "A flag on every entity, or a table for those that are in the state.",
        ("presence", "dispatch"),
    ),
    Theme(
        "Observers and threads",
        "Code that reacts to a change, and code that runs side by side.",
        ("observers", "observer-traps", "threads"),
    ),
    Theme(
        "Building a game",
        "Templates, moving parts, the order of systems, and a whole game.",
        ("prefabs", "transforms", "order", "game"),
    ),
)


def lesson_file(name: str) -> Path:
    return Path(__file__).parent / "lessons" / f"{name.replace('-', '_')}.py"


def exercise_file(name: str) -> Path:
    return Path(__file__).parent / "exercises" / f"{name.replace('-', '_')}.py"


LESSON_ORDER = tuple(name for theme in THEMES for name in theme.lessons)

# Each exercise, and the lesson that it practises.
EXERCISES = {
    "missed-comet": "basics",
    "wrong-row": "tables",
    "one-coin": "commands",
    "lost-cure": "stale-rows",
    "late-launch": "sync-points",
    "cancelled-stun": "batching",
    "archers": "factions",
    "riders": "hierarchy",
    "too-many-tables": "fragmentation",
    "flag-to-table": "presence",
    "split-the-loop": "dispatch",
    "runaway-rumour": "dispatch",
    "head-count": "observers",
    "empty-bar": "observer-traps",
    "out-of-step": "threads",
    "shared-wound": "prefabs",
    "trailing-lantern": "transforms",
    "free-lunch": "order",
    "double-bounty": "game",
}
