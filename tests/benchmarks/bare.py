"""Hand-written numpy: the same results with no checks, no generality and nothing allocated twice."""

from collections import deque

import numpy as np


def move(count, tables=1):
    columns = [[np.ones(count // tables) for _ in range(4)] for _ in range(tables)]

    def work():
        for x, y, vx, vy in columns:
            x += vx * 0.5
            y += vy * 0.5

    return work


class Tagging:
    """Two tables and an entity index. Rows end in the order that swap-removing one by one gives."""

    def __init__(self, luck):
        count = len(luck)
        self.plain = [np.arange(count), luck.copy(), np.zeros(count)]
        self.tagged = [np.zeros(count, column.dtype) for column in self.plain]
        self.table, self.row = np.zeros(count, np.int32), np.arange(count, dtype=np.int32)

    def __call__(self):
        rows = np.flatnonzero(self.plain[1] < 0.1)
        count, moved = len(self.row), len(rows)
        kept = count - moved
        for source, target in zip(self.plain, self.tagged, strict=True):
            source.take(rows, out=target[:moved], mode="wrap")
        entities = self.tagged[0][:moved]
        self.table[entities], self.row[entities] = 1, np.arange(moved, dtype=np.int32)

        hole_count = np.searchsorted(rows, kept)
        link = np.arange(moved)
        linked = count - 1 - rows[hole_count:]
        link[linked] = np.arange(hole_count, moved)
        for _ in range(moved.bit_length()):
            further = link[link[linked]]
            if (further == link[linked]).all():
                break
            link[linked] = further
        holes, fillers = rows[:hole_count], count - 1 - link[:hole_count]
        swapped = self.plain[0].take(fillers)
        self.plain[0][holes], self.row[swapped] = swapped, holes
        for column in self.plain[1:]:
            column[holes] = column.take(fillers)

        for source, target in zip(self.tagged, self.plain, strict=True):
            target[kept:] = source[:moved]
        self.table[entities], self.row[entities] = 0, np.arange(kept, count, dtype=np.int32)


def spawn(count):
    """Two zeroed columns, the entity column, and an index of table, row and generation."""
    columns = np.zeros(count), np.zeros(count), np.arange(count)
    return columns, np.full(count, 1, np.int32), np.arange(count, dtype=np.int32), np.zeros(count, np.int32)


def create_tables(count):
    return {(0, target): [np.zeros(2) for _ in range(3)] for target in range(count)}


def single_moves(count):
    """Each entity moves to a second table and back, a row at a time."""
    here, there = ([np.zeros(count) for _ in range(3)] for _ in range(2))

    def work():
        for source, target in ((here, there), (there, here)):
            for row in range(count):
                for old, new in zip(source, target, strict=True):
                    new[row], old[row] = old[row], old[count - 1 - row]

    return work


def move_and_keep(count, frames_kept=4):
    """Keeps a copy of each written column, for as many frames as a recording's budget would."""
    x, y, vx, vy = (np.ones(count) for _ in range(4))
    kept = deque(maxlen=frames_kept)

    def work():
        np.add(x, vx * 0.5, out=x)
        np.add(y, vy * 0.5, out=y)
        kept.append((x.copy(), y.copy()))

    return work
