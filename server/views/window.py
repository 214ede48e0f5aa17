"""Long lists are shown through a window around the action."""


def window(count: int, focus: int | None, size: int) -> range:
    """It moves by half its size at a time, so that rows do not shift at every step."""
    stride = max(1, size // 2)
    start = max(0, ((focus or 0) - stride // 2) // stride * stride)
    start = max(0, min(start, count - size))
    return range(start, min(count, start + size))
