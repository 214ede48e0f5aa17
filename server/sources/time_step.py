"""The time step as a viewer types it: a number of seconds, or a fraction such as 1/30."""

import math
from fractions import Fraction

from ..problems import Problem, quoted

TIME_STEP = "time-step"  # a name with a hyphen can never be a scene's own parameter
MOST_SECONDS = 86_400
_LARGEST_DIVISOR = 10_000
_SHORT_DECIMAL = len("0.0125")


def seconds_in(text: str) -> float | None:
    """Return None for an empty text, which leaves the time step to the scene."""
    if not text.strip():
        return None
    dividend, slash, divisor = text.partition("/")
    try:
        seconds = float(dividend) / (float(divisor) if slash else 1)
    except (ValueError, ZeroDivisionError):
        seconds = math.nan
    if not 0 < seconds <= MOST_SECONDS:
        raise Problem(
            f"{TIME_STEP} must be a number of seconds above 0 and up to a day, such as 0.05 or 1/30, "
            f"not {quoted(text)}."
        )
    return seconds


def spelled(seconds: float | None) -> str:
    """Return a short text from which `seconds_in` gets this very number."""
    if seconds is None:
        return ""
    decimal = repr(seconds).removesuffix(".0")
    if len(decimal) <= _SHORT_DECIMAL or not math.isfinite(seconds):
        return decimal
    fraction = Fraction(seconds).limit_denominator(_LARGEST_DIVISOR)
    return min(decimal, str(fraction), key=len) if float(fraction) == seconds else decimal
