"""Put each representation through every task, and check its answers."""

import gc
import platform
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from msgspec import structs

from ecstep.events.fields import Array

from . import names
from .column import BoolColumn
from .creatures import Creatures, Form
from .ids import IdsAndMap
from .objects import Objects
from .population import SHARES, USUAL_SHARE, Population
from .results import Measurement, Report
from .table import OwnTable
from .timing import measure
from .units import percent

REPRESENTATIONS: tuple[type[Creatures], ...] = (Objects, BoolColumn, IdsAndMap, OwnTable)
QUESTIONS = 200  # creatures asked about in one call of a membership test


class LabFailure(Exception):
    """The run cannot finish. The message is for the user."""


def _timed(
    task: str,
    form: Form[object],
    population: Population,
    prepare: Callable[[], object] | None = None,
    calls: int = 1,
) -> Measurement:
    *times, repeats = measure(form.run, prepare)
    low, median, high = (float(f"{time / calls:.4g}") for time in times)
    return Measurement(
        task=task,
        representation=form.representation,
        share=population.share,
        rows_visited=form.rows_visited,
        median_us=median,
        q1_us=low,
        q3_us=high,
        repeats=int(repeats),
        creatures=population.count,
        hungry=population.limit,
        code=form.code,
    )


def _require(is_right: bool, form: Form[object]) -> None:
    if not is_right:
        raise LabFailure(
            f"`{form.code}` gave a wrong answer for {form.representation}, so nothing is reported."
        )


def _check_drive(creatures: Creatures, form: Form[object]) -> None:
    before = creatures.positions()
    form.run()
    _require(np.array_equal(creatures.positions() - before, creatures.population.is_hungry()), form)


def _drive(creatures: Creatures) -> Iterator[Measurement]:
    fastest: dict[str, Measurement] = {}
    for form in creatures.drivers():
        _check_drive(creatures, form)
        timed = _timed(names.DRIVE, form, creatures.population)
        best = fastest.get(form.representation, timed)
        fastest[form.representation] = timed if timed.median_us < best.median_us else best
    yield from fastest.values()


def _look_up(creatures: Creatures) -> Iterator[Measurement]:
    population = creatures.population
    for counter in creatures.counters():
        _require(counter.run() == population.limit, counter)
        yield _timed(names.COUNT, counter, population)
    ids = population.pick(QUESTIONS)
    for asker in creatures.askers(ids):
        _require(asker.run() == population.is_hungry()[ids].tolist(), asker)
        yield _timed(names.MEMBERSHIP, asker, population, calls=QUESTIONS)


def _compressed(save: Callable[[], bytes]) -> bytes:
    return zlib.compress(save())


def _save(creatures: Creatures) -> Iterator[Measurement]:
    for plain in creatures.savers():
        compressed = plain._replace(code=f"{plain.code}, then zlib", run=partial(_compressed, plain.run))
        for task, form in (names.SAVE_PLAIN, plain), (names.SAVE_COMPRESSED, compressed):
            yield structs.replace(_timed(task, form, creatures.population), bytes=len(form.run()))


def _keep_current(creatures: Creatures) -> Iterator[Measurement]:
    population = creatures.population
    turnover: list[Array] = []

    def next_frame() -> None:
        turnover[:] = population.turn_over()
        creatures.take_energy(np.concatenate(turnover))

    change = Form(
        creatures.name, creatures.change_code, 2 * population.replaced, lambda: creatures.change(*turnover)
    )
    for task, form in (names.CHANGE, change), (names.RESCAN, creatures.classifier()):
        timed = _timed(task, form, population, next_frame)
        _check_drive(creatures, creatures.drivers()[0])  # the right creatures are hungry now
        yield timed


def _work(kind: type[Creatures], population: Population) -> Iterator[Measurement]:
    creatures = kind(population)
    yield _timed(names.CLASSIFY, creatures.classifier(), population, creatures.forget)
    yield from _drive(creatures)
    if population.share == USUAL_SHARE:
        yield from _look_up(creatures)
        yield from _save(creatures)
    yield from _keep_current(creatures)


def _hold(task: str, kind: type[Creatures], population: Population, states: int) -> Measurement:
    masks, sizes = population.states(states), []

    def build() -> None:
        sizes.append(kind.bytes_with(population.energy, masks))

    form = Form(kind.name, "build the creatures and their states", population.count, build)
    return structs.replace(_timed(task, form, population, prepare=gc.collect), bytes=sizes[-1])


def _memory(kind: type[Creatures], population: Population) -> Iterator[Measurement]:
    stateless = kind.bytes_with(population.energy, [])
    for task, states in (names.MEMORY_ONE, 1), (names.MEMORY_EIGHT, 8):
        held = _hold(task, kind, population, states)
        yield structs.replace(held, state_bytes=(held.bytes or 0) - stateless)


def _in_reading_order(measurements: Sequence[Measurement]) -> list[Measurement]:
    return sorted(measurements, key=lambda m: (names.TASKS.index(m.task), m.share))


def run_suite(creatures: int, on_progress: Callable[[int, int, str], object]) -> Report:
    """`on_progress` is told the steps done, the steps in all, and what comes next."""
    jobs = [
        *((_work, share, f"{percent(share)} hungry") for share in SHARES),
        (_memory, USUAL_SHARE, "memory"),
    ]
    # One representation is in memory at a time. Rivals at one share follow each other, so that a
    # busy spell on the machine tends to slow them alike.
    steps = [(kind, *job) for job in jobs for kind in REPRESENTATIONS]
    started = time.perf_counter()
    measurements: list[Measurement] = []
    gc.disable()  # a collection would land in somebody's sample
    gc.freeze()  # and those between samples need not search what was there before
    try:
        for done, (kind, job, share, label) in enumerate(steps):
            on_progress(done, len(steps), f"{kind.name}, {label}")
            measurements += job(kind, Population(min(creatures, kind.most), share))
            gc.collect()
    except MemoryError:
        raise LabFailure(
            f"This machine has too little memory for {creatures:,} creatures. Try fewer."
        ) from None
    finally:
        gc.unfreeze()
        gc.enable()
    versions = f"Python {platform.python_version()}, numpy {np.__version__}"
    machine = f"{platform.system()} {platform.machine()}, {versions}"
    return Report(creatures, time.perf_counter() - started, machine, _in_reading_order(measurements))
