"""Which of the many fields that a system was able to read are likeliest to lie behind one of its changes."""

import re

from ...narration.wording import source
from ...recording.catalog import Catalog
from .question import Act

UNNAMED = 2.0
_UPDATES = re.compile(r"[-+*/%|&^]=")


class FieldRanks:
    """It only orders what is listed, so the words of any language's source will do."""

    def __init__(self, names: Catalog, act: Act) -> None:
        system, self._written = names.systems[act.system], act.field
        self._line = "\n".join(source(names, site) for site in act.sites)
        self._body = f"{source(names, system.site, system.last_line)}\n{self._line}"

    def of(self, field: str) -> float:
        """A lower rank is likelier."""
        path, outer = re.escape(field), re.escape(field.partition(".")[0])
        clues = [
            (0.0, re.search(rf"\.{path}\b", self._line)),
            (0.25, field == self._written),
            (0.5, re.search(rf"\.{path}\b", self._body)),
            (1.0, re.search(rf"\.{outer}\b(?!\.\w+\b(?!\())", self._body)),  # whole, or through a method
        ]
        return next((rank for rank, is_so in clues if is_so), UNNAMED)

    def lacks(self, name: str) -> bool:
        """Say whether its source is known, and does not have this name."""
        return bool(self._body.strip()) and name not in self._body

    @property
    def goes_on_from_old_value(self) -> bool:
        return bool(_UPDATES.search(self._line))
