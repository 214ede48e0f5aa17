"""Hunger as one bool a creature, in the obvious numpy forms and the fast ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ecstep.events.fields import Array

from .arrays import STEP, ArrayCreatures, field_bytes
from .creatures import Form
from .names import COLUMN, COLUMN_FASTEST, COLUMN_PACKED, COMPUTED


class BoolColumn(ArrayCreatures):
    name = COLUMN
    change_code = "hungry[leaving] = False; hungry[joining] = True"

    def forget(self) -> None:
        self.hungry = np.full(len(self.x), False)

    def classifier(self) -> Form[object]:
        return Form(
            COLUMN,
            "np.less(energy, limit, out=hungry)",
            len(self.energy),
            lambda: np.less(self.energy, self.population.limit, out=self.hungry),
        )

    def change(self, leaving: Array, joining: Array) -> None:
        self.hungry[leaving], self.hungry[joining] = False, True

    def drivers(self) -> list[Form[object]]:
        stored = self._masked_steps(COLUMN_FASTEST, "hungry", lambda: self.hungry)
        computed = self._masked_steps(COMPUTED, "energy < limit", lambda: self.energy < self.population.limit)
        return [stored[0]._replace(representation=COLUMN), *stored, *computed]

    def _masked_steps(self, representation: str, text: str, mask: Callable[[], Array]) -> list[Form[object]]:
        """The obvious form first. Which is fastest depends on the share and on the machine."""
        x = self.x
        forms: dict[str, Callable[[], object]] = {
            f"x[{text}] += 1": lambda: self.step(mask()),
            f"x += {text}": lambda: np.add(x, mask(), out=x),
            f"np.add(x, 1, out=x, where={text})": lambda: np.add(x, STEP, out=x, where=mask()),
            f"np.add.at(x, np.flatnonzero({text}), 1)": lambda: np.add.at(x, np.flatnonzero(mask()), STEP),
        }
        return [Form(representation, code, len(x), run) for code, run in forms.items()]

    def counters(self) -> list[Form[int]]:
        hungry = self.hungry
        return [
            Form(COLUMN, "hungry.sum()", len(hungry), lambda: int(hungry.sum())),
            Form(
                COLUMN_FASTEST, "np.count_nonzero(hungry)", len(hungry), lambda: int(np.count_nonzero(hungry))
            ),
        ]

    def askers(self, ids: list[int]) -> list[Form[list[bool]]]:
        hungry = self.hungry
        cells: Any = hungry.data
        return [
            Form(COLUMN, "hungry[id]", 1, lambda: [hungry[id_] for id_ in ids]),
            Form(COLUMN_FASTEST, "memoryview(hungry)[id]", 1, lambda: [cells[id_] for id_ in ids]),
        ]

    def savers(self) -> list[Form[bytes]]:
        hungry = self.hungry
        return [
            Form(COLUMN, "hungry.tobytes()", len(hungry), hungry.tobytes),
            Form(COLUMN_PACKED, "np.packbits(hungry)", len(hungry), lambda: np.packbits(hungry).tobytes()),
        ]

    @staticmethod
    def bytes_with(energy: Array, states: list[Array]) -> int:
        return field_bytes(energy) + sum(mask.copy().nbytes for mask in states)
