"""Figures as people read them."""

import math


def _figure(value: float, digits: int = 3) -> str:
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def _scaled(value: float, *units: str) -> str:
    while abs(value) >= 999.5 and len(units) > 1:
        value, units = value / 1000, units[1:]
    return f"{_figure(value)}\N{NO-BREAK SPACE}{units[0]}"


def duration(microseconds: float) -> str:
    return _scaled(microseconds * 1000, "ns", "µs", "ms", "s")


def size(count: float) -> str:
    return _scaled(count, "B", "kB", "MB", "GB")


def percent(share: float) -> str:
    return f"{_figure(100 * share, 2)}%"


def frames(count: float | None) -> str:
    if count is None:
        return "unclear"
    return "never" if count == math.inf else f"{count:,}"


def factor(ratio: float) -> str:
    return f"{_figure(ratio, 2)}×"
