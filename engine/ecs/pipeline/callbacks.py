"""The name and the source lines of a function that a program hands to the engine."""

from ...errors import EcsError, Origin


def describe_callback(
    callback: object, role: str, name: str | None, fallback: Origin
) -> tuple[str, Origin, int]:
    """Return its name, where its source begins, and its last line."""
    if not callable(callback):
        raise EcsError(f"{role} is a function that takes `it`, not {callback!r}.")
    label = str(name or getattr(callback, "__name__", type(callback).__name__))
    code = getattr(callback, "__code__", None)
    if code is None:
        return label, fallback._replace(system=label), fallback.line
    last_line = max((end for _, end, _, _ in code.co_positions() if end), default=code.co_firstlineno)
    return label, Origin(label, code.co_filename, code.co_firstlineno), last_line
