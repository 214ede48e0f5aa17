"""Warn where the options that a file was saved with have cost it entities or traits."""

from collections import Counter
from collections.abc import Iterable

from ....narration.wording import listed
from .. import vocabulary as flecs
from .tree import Tree


def warnings_for(tree: Tree, id_paths: Iterable[str]) -> list[str]:
    if tree.find("flecs.core"):  # which only both options together write
        return []
    warnings = []
    if _lost_parent_children(tree):
        warnings.append(
            "Children stored with Parent are probably missing, so the figures are too low: with its default "
            f"options, flecs 4.1.6 writes only one entity of each Parent table. {flecs.SAVE_ALL}"
        )
    outside = (
        path for path in id_paths if not flecs.is_built_in(path) and "|" not in path and path[0] != "("
    )
    if absent := sorted(path for path in outside if "." in path.replace("\\.", "") and not tree.find(path)):
        warnings.append(
            f"The file lacks the modules that declare {listed(absent)}. So it "
            f"lacks the entities inside them, and traits such as DontFragment. {flecs.SAVE_ALL}"
        )
    return warnings


def _lost_parent_children(tree: Tree) -> bool:
    """Whether no Parent table has a second entity, apart from those written for their children's sake."""
    stored = [entry for entry in tree.entries if flecs.PARENT in entry.components]
    parents = set(tree.parents.values())
    tables = Counter(
        (
            entry.is_named,
            frozenset([*entry.tags, *entry.components]),
            frozenset((relationship, entry.targets(relationship)) for relationship in entry.pairs),
        )
        for entry in stored
        if entry not in parents
    )
    return bool(stored) and max(tables.values(), default=1) == 1
