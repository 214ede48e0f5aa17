"""The ids for which flecs may answer a query otherwise than the imported world does, and why."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ....events.ids import KindSpec
from .. import vocabulary as flecs
from ..notes import Loss
from .kinds import Use
from .tree import Tree


class Doubt(NamedTuple):
    use: Use
    loss: Loss
    warning: str


def doubts_about(
    kinds: dict[Use, KindSpec], used: set[Use], with_data: Iterable[str], tree: Tree
) -> list[Doubt]:
    """`with_data` is what the entities list under "components": paths, and pairs as written."""
    return [
        *_derived(kinds, used, tree),
        *_toggled(kinds, used),
        *_unwritten(kinds, used),
        *_mislabelled(kinds, used, list(with_data)),
    ]


def bases_of(paths: Iterable[str], tree: Tree) -> set[str]:
    """The ids that these derive from by IsA, directly or not."""
    bases: set[str] = set()
    pending = list(paths)
    while pending:
        if entry := tree.find(pending.pop()):
            found = {base for base in entry.targets(flecs.IS_A) if base and not flecs.is_built_in(base)}
            pending += found - bases
            bases |= found
    return bases


def _derived(kinds: dict[Use, KindSpec], used: set[Use], tree: Tree) -> Iterator[Doubt]:
    bases = bases_of((use.path for use in used), tree)
    for use, kind in kinds.items():
        if use.path in bases:
            warning = f"flecs also matches the ids that derive from {kind.name}. These figures do not."
            yield Doubt(use, Loss.DERIVATION, warning)


def _toggled(kinds: dict[Use, KindSpec], used: set[Use]) -> Iterator[Doubt]:
    for use, kind in kinds.items():
        if Use(flecs.TOGGLE + use.path, False) in used:
            warning = f"flecs skips rows whose {kind.name} is toggled off. These figures do not."
            yield Doubt(use, Loss.TOGGLE, warning)


def _unwritten(kinds: dict[Use, KindSpec], used: set[Use]) -> Iterator[Doubt]:
    """The file does not name its release, but one DontFragment id on any entity shows that it writes them."""
    sparse = {use: kind for use, kind in kinds.items() if kind.dont_fragment}
    if used.isdisjoint(sparse):
        for use, kind in sparse.items():
            warning = f"No entity in the file has {kind.name}. flecs saves DontFragment ids only since 4.1.6."
            yield Doubt(use, Loss.UNWRITTEN, warning)


def _mislabelled(kinds: dict[Use, KindSpec], used: set[Use], with_data: Collection[str]) -> Iterator[Doubt]:
    """flecs 4.1.6 names a table's values after those of the first entity that has as many."""
    sparse = {use: kind for use, kind in kinds.items() if kind.dont_fragment and use in used}
    labels = {
        use: sum(text.startswith(f"({use.path},") if use.in_pair else text == use.path for text in with_data)
        for use in sparse
    }
    if sum(labels.values()) > 1:
        for use in filter(labels.get, labels):
            warning = (
                f"The figures for {sparse[use].name} may be off: where several DontFragment ids hold data, "
                "flecs 4.1.6 can save one under the name of another."
            )
            yield Doubt(use, Loss.MISLABELLED, warning)
