"""Which description of its type each id of a trace goes by."""

from collections.abc import Callable

from ....events.layouts import Layout


class Layouts:
    """A type is asked for when its id is first used, which is after the whole block has been decoded."""

    def __init__(self) -> None:
        self.symbols: dict[int, str] = {}  # flecs's symbol for the type of each id, by the id's number
        # Describes the type with a symbol and a size, for whatever its reflection leaves out.
        self.find: Callable[[str, int], Layout | None] = lambda symbol, size: None

    def described(self, id_number: int, size: int) -> Layout | None:
        symbol = self.symbols.get(id_number)
        return self.find(symbol, size) if symbol else None
