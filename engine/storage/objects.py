"""An object list keeps all fields of one object side by side, as an array of C structs does."""

import numpy as np

from ..events.fields import Array, Field
from ..events.ids import Kind
from .sparse import SparseSet


def record_type(kind: Kind) -> np.dtype[np.void]:
    return np.dtype([(name, field.dtype) for name, field in kind.fields.items()], align=True)


class ObjectRecords(SparseSet):
    """Its columns are strided views of one array of records."""

    @property
    def row_bytes(self) -> int:
        return self.entities.itemsize + record_type(self.kind).itemsize

    def adopt(self, entities: Array, columns: dict[Field, Array]) -> None:
        records = np.zeros(len(entities), record_type(self.kind))
        for field, column in columns.items():
            records[field.name] = column
        super().adopt(entities, {field: records[field.name] for field in columns})
