"""The column views handed out while recording. They report each access with the user's line."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ...events.fields import Array
from ..recorder.watch import Watch, as_array

Written: TypeAlias = Array | range | int | None  # positions in a watch; None if only comparing can tell
Reach: TypeAlias = Callable[[int, bool], None]  # a position, and whether a read of it is reported next

_ALL = slice(None)
_PLAIN = np.ndarray
_item_of = np.ndarray.__getitem__


class TracedColumn(np.ndarray[Any, Any]):
    watch: Watch | None = None
    positions: range | None = None  # of its elements in the watch; None after a reshape or the like
    reach: Reach | None = None

    @classmethod
    def of(cls, watch: Watch, reach: Reach | None, writable: bool) -> "TracedColumn":
        column = watch.lend().view(cls)
        column.watch, column.positions, column.reach = watch, range(len(column)), reach
        if writable:
            watch.open()
        else:
            column.setflags(write=False)
        return column

    def __array_finalize__(self, source: Any) -> None:
        watch = getattr(source, "watch", None)
        if watch is not None and self.base is not None and np.may_share_memory(self, watch.view):
            self.watch = watch

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice and self.positions is not None:
            part: Any = super().__getitem__(key)
            part.watch, part.positions, part.reach = self.watch, self.positions[key], self.reach
            return part
        value, watch = _item_of(self, key), self.watch
        if type(key) is int and watch and self.positions and not watch.traces_reads:  # the usual `p.x[row]`
            if self.reach:
                self.reach(self.positions[key], False)
            return value
        traces_reads = self._traces_reads
        self._reach(key, traces_reads)
        if traces_reads:
            report_reads(key)
            self._read(key)
        return value.view(np.ndarray) if isinstance(value, TracedColumn) and not value.watch else value

    def __iter__(self) -> Any:
        report_reads(self)
        return iter(self.view(np.ndarray))  # sum(p.x) reads a column; it does not walk entities

    def __setitem__(self, key: Any, value: Any) -> None:
        plain = self.view(_PLAIN)
        if isinstance(value, np.ndarray) and self.flags.writeable and _is_that_part(value, plain, key):
            return  # the end of `p.x[:2] += 1`, which has already written
        if value is not self and (type(key) is TracedColumn or type(value) is TracedColumn):
            report_reads(key, value)
        positions = self._before_write(key)
        self._reach(key, False)
        plain[key] = value
        self._after_write(positions)

    def assign(self, values: Array) -> None:
        """Do what `self[:] = values` does, given a plain array and a whole, writable column."""
        watch, positions = self.watch, self.positions
        assert watch and positions is not None
        if values.base is not None and _is_that_part(values, watch.view, _ALL):
            return
        watch.before_write(positions)
        watch.view[...] = values
        watch.emitter.locate(2)
        watch.report_rows(positions)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """The usual forms, `p.x * 2` and `p.x += 2`, are written for speed."""
        is_in_place = options and len(options) == len(out := options.get("out", ())) == 1 and out[0] is self
        if method != "__call__" or (options and not is_in_place):
            return self._any_ufunc(ufunc, method, inputs, options)
        operands = []
        for value in inputs:
            if type(value) is TracedColumn:
                if (watch := value.watch) and watch.traces_reads and not (is_in_place and value is self):
                    value._read(_ALL)
                operands.append(value.view(_PLAIN))
            else:
                operands.append(value)
        if not is_in_place:
            return ufunc(*operands)
        positions = self._before_write(_ALL)
        ufunc(*operands, out=operands[0] if inputs[0] is self else self.view(_PLAIN))
        self._after_write(positions)
        return self

    def _any_ufunc(
        self, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        outputs = options.get("out", ())
        written = [a for a in (inputs[:1] if method == "at" else outputs) if isinstance(a, TracedColumn)]
        report_reads(*(a for a in inputs if not any(a is column for column in written)), options.get("where"))
        key = None if method == "at" or "where" in options else _ALL
        writes = [(column, column._before_write(key)) for column in written]
        result = getattr(ufunc, method)(*_plain(inputs), **{name: _plain(a) for name, a in options.items()})
        for column, positions in writes:
            column._after_write(positions)
        return outputs[0] if len(outputs) == 1 else result

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        target = args[0] if function in _WRITE_FIRST_ARGUMENT and args else options.get("out")
        if self.watch and self._traces_reads:
            watches = self.watch.watches
            if function not in _READ_NO_VALUE:
                report_reads(*(a for a in (*args, *options.values()) if a is not target))
            watches.in_function = True  # or what the function does inside would count again
            try:
                return self.__array_function__(function, types, args, options)
            finally:
                watches.in_function = False
        if not isinstance(target, TracedColumn):
            return super().__array_function__(function, types, args, options)
        target._before_write(None)
        result = function(*_plain(args), **{name: _plain(a) for name, a in options.items()})
        target._after_write(None)
        return target if "out" in options else result

    def fill(self, value: Any) -> None:
        self[...] = value

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))

    def _reach(self, key: Any, is_read: bool) -> None:
        if self.reach and self.positions and _is_row(key) and -len(self) <= key < len(self):
            self.reach(self.positions[key], is_read)

    @property
    def _traces_reads(self) -> bool:
        return self.watch is not None and self.watch.traces_reads

    def _read(self, key: Any) -> None:
        if self.watch and self.positions is not None:
            self.watch.report_read(_picked(self.positions, key))

    def _before_write(self, key: Any) -> Written:
        watch, own = self.watch, self.positions
        if watch is None or not self.flags.writeable:
            return None
        positions: Written = None
        if key is not None and own is not None:
            if key is _ALL and own.step > 0:
                positions = own
            elif not _is_row(key):
                positions = _picked(own, key)
            elif -len(own) <= key < len(own):  # else numpy is about to refuse it in its own words
                positions = own[key]
        watch.before_write(positions)
        return positions

    def _after_write(self, positions: Written) -> None:
        watch = self.watch
        if watch is None or watch.known is None:
            return
        watch.emitter.locate(2)
        if isinstance(positions, int):
            watch.report_cell(positions)
        else:
            watch.report_rows(watch.changes() if positions is None else positions)


def report_reads(*values: Any) -> None:
    """Report those that are columns as read in full."""
    for value in values:
        if isinstance(value, TracedColumn) and value._traces_reads:
            value._read(_ALL)


def _reading(name: str) -> Callable[..., Any]:
    def method(self: TracedColumn, *args: Any, **options: Any) -> Any:
        report_reads(self)
        return getattr(np.ndarray, name)(self, *args, **options)

    return method


# These go past both of numpy's hooks.
for _name in ("argmax", "argmin", "argsort", "astype", "copy", "nonzero", "tolist"):
    setattr(TracedColumn, _name, _reading(_name))


def _writing(name: str) -> Callable[..., None]:
    def method(self: TracedColumn, *args: Any, **options: Any) -> None:
        self._before_write(None)
        getattr(np.ndarray, name)(self, *args, **options)
        self._after_write(None)

    return method


for _name in ("partition", "put", "sort"):
    setattr(TracedColumn, _name, _writing(_name))


_WRITE_FIRST_ARGUMENT = {np.copyto, np.put, np.putmask, np.place, np.put_along_axis}
_READ_NO_VALUE = {np.shape, np.size, np.ndim, np.zeros_like, np.ones_like, np.empty_like, np.full_like}


def _is_row(key: Any) -> bool:
    return type(key) is int or (isinstance(key, (int, np.integer)) and not isinstance(key, bool))


def _is_that_part(value: Array, column: Array, key: Any) -> bool:
    """Say whether `value` is the very memory of `column[key]`."""
    if value.base is None or not np.may_share_memory(value, column):
        return False
    part = column[key]
    return isinstance(part, np.ndarray) and all(
        part.__array_interface__[fact] == value.__array_interface__[fact]
        for fact in ("data", "shape", "strides", "typestr")
    )


def _picked(positions: range, key: Any) -> Array | range:
    """Return the positions that a key picks, rising and with no repeats."""
    if _is_row(key):
        return np.array([positions[key]])
    if key is Ellipsis or isinstance(key, slice):
        picked = positions if key is Ellipsis else positions[key]
        return picked if picked.step > 0 else picked[::-1]
    key = _plain(key)
    if (
        isinstance(key, np.ndarray)
        and key.dtype == bool
        and key.shape == (len(positions),)
        and positions.step > 0
    ):
        return np.flatnonzero(key) * positions.step + positions.start
    return np.unique(as_array(positions)[key])


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_plain(item) for item in value)
    return value.view(np.ndarray) if isinstance(value, TracedColumn) else value
