"""Adding and removing DontFragment ids, which moves no row."""

from ...events.ids import EVERY, Id
from ...storage.storage import Storage


class SparseIds:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.pointing_at: dict[int, dict[tuple[int, int], None]] = {}  # target -> (entity, relationship)
        for kind, sparse in storage.sparse.items():
            for entity, targets in sparse.targets.items():
                for target in targets:
                    self.pointing_at.setdefault(target, {})[entity, kind] = None

    def add(self, entity: int, id_: Id) -> None:
        kind, target = id_
        if self.storage.sparse[kind].has(entity, id_):
            return
        if replaced := self.storage.sparse_insert(entity, id_):
            self._unpoint(entity, kind, replaced)
        if target:
            self.pointing_at.setdefault(target, {})[entity, kind] = None

    def remove(self, entity: int, id_: Id) -> None:
        kind, target = id_
        sparse = self.storage.sparse[kind]
        if sparse.has(entity, id_):
            for gone in sparse.targets.get(entity, (0,)) if target == EVERY else (target,):
                self.storage.sparse_remove(entity, (kind, gone))
                if gone:
                    self._unpoint(entity, kind, gone)

    def remove_all(self, entity: int) -> None:
        for kind in self.storage.sparse:
            self.remove(entity, (kind, EVERY))

    def _unpoint(self, entity: int, kind: int, target: int) -> None:
        del self.pointing_at[target][entity, kind]
        if not self.pointing_at[target]:
            del self.pointing_at[target]
