"""The questions that checks ask of source lines. Each has an answer for a line whose text is not known."""

import ast
import re
from functools import cache

from .... import events as ev
from ....narration import wording
from ....recording.catalog import Catalog
from .code_behind import CodeBehind, code_behind
from .comments import silenced
from .component_use import ComponentUse, component_use
from .field_use import attributes_in, attributes_in_system, callback_at, fields_used, only_assigned
from .syntax import Syntax, parse
from .value_flow import ValueFlow, flow_at

_NAME = re.compile(r"[^\W\d]\w*")


class Sources:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._files = catalog, catalog.sources
        # The same few lines are asked about in every row of every frame.
        self.ignores = cache(self._ignores)
        self.flow = cache(self._flow)
        self.fields_used = cache(self._fields_used)
        self.attributes_in_system = cache(self._attributes_in_system)
        self.component_use = cache(self._component_use)
        self.code_behind = cache(self._code_behind)
        self.attributes_near = cache(self._attributes_near)
        self.only_assigned = cache(self._only_assigned)
        self.words_in = cache(self._words_in)
        self._loops = cache(self._loops_at)

    def _syntax(self, site: int) -> tuple[Syntax | None, int]:
        file, line = ev.split_site(site)
        return parse(self._files[file].text) if site else None, line

    def _ignores(self, site: int, kind: str) -> bool:
        file, line = ev.split_site(site)
        return bool(site) and (line, kind) in silenced(self._files[file].text)

    def _words_in(self, site: int, last_line: int = 0) -> frozenset[str]:
        """Return the names on some lines in any language, without those in a comment that starts with //."""
        lines = wording.source(self._catalog, site, last_line).split("\n")
        return frozenset(word for one in lines for word in _NAME.findall(one.partition("//")[0]))

    def _flow(self, site: int, field: str) -> ValueFlow | None:
        syntax, line = self._syntax(site)
        return flow_at(syntax, line, field) if syntax else None

    def _fields_used(self, site: int) -> set[str] | None:
        syntax, line = self._syntax(site)
        return fields_used(syntax, line) if syntax else None

    def _attributes_in_system(self, site: int) -> set[str] | None:
        syntax, line = self._syntax(site)
        return attributes_in_system(syntax, line) if syntax else None

    def _component_use(self, site: int) -> ComponentUse | None:
        syntax, line = self._syntax(site)
        return component_use(syntax, line) if syntax else None

    def _code_behind(self, site: int, lines: tuple[int, ...], field: str) -> CodeBehind | None:
        """Ask this of some lines of the callback that starts at the site."""
        syntax, use = self._syntax(site)[0], self.component_use(site)
        return code_behind(syntax, use, lines, field) if syntax and use else None

    def _attributes_near(self, site: int) -> set[str] | None:
        """Return the attributes that the function around this line names."""
        around = self._loops(site)[-1:]
        return attributes_in(around[0]) if around else None

    def _only_assigned(self, site: int) -> set[str]:
        """Ask this of the callback that starts at the line, or else of the function around it."""
        syntax, line = self._syntax(site)
        code = syntax and (callback_at(syntax, line) or next(reversed(self._loops(site)), None))
        return only_assigned(syntax, code) if syntax and code else set()

    def _loops_at(self, site: int) -> list[ast.AST]:
        syntax, line = self._syntax(site)
        return syntax.loops_at(line) if syntax else []

    def is_in_inner_loop(self, site: int, outer_site: int) -> bool:
        outer = self._loops(outer_site)
        return len(outer) > 1 and outer[0] in self._loops(site)[1:]

    def is_after_loop(self, site: int, loop_site: int) -> bool:
        """Say whether the line is in the same function as the loop at `loop_site`, but outside that loop."""
        loops, others = self._loops(site), self._loops(loop_site)
        return len(others) > 1 and loops[-1:] == others[-1:] and others[0] not in loops


def line_in_file_of(site: int, other_site: int) -> int:
    """Return the line of `site`, or 0 if it is in another file than `other_site`."""
    file, line = ev.split_site(site)
    return line if file == ev.split_site(other_site)[0] else 0
