"""A scene with a tour shows each decorator as it ran: `Global(up)`, where the file says `Global({term})`."""

import ast
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ecstep import events as ev
from ecstep.events import split_site


def as_declared(text: str, systems: Sequence[ev.SystemDeclared]) -> str:
    """Write out the queries and events that the file works out. Each line keeps its number."""
    lines, decorators = text.split("\n"), _decorators(text)
    uses = Counter(system.site for system in systems)  # one in a loop stands for several queries
    for system in systems:
        call = decorators.get(split_site(system.site)[1])
        if call is None or uses[system.site] > 1:
            continue
        for node, words in sorted(_worked_out(call, system), key=lambda pair: -pair[0].col_offset):
            if node.lineno == node.end_lineno:
                line = lines[node.lineno - 1].encode()  # ast counts columns in bytes
                start, end = line[: node.col_offset].decode(), line[node.end_col_offset :].decode()
                lines[node.lineno - 1] = start + words + end
    return "\n".join(lines)


def _worked_out(call: ast.Call, system: ev.SystemDeclared) -> Iterator[tuple[ast.expr, str]]:
    arguments = dict(zip(("query", "events"), call.args, strict=False))
    arguments |= {one.arg: one.value for one in call.keywords if one.arg}
    if (query := arguments.get("query")) and not isinstance(query, ast.Constant | ast.Starred):
        yield query, json.dumps(system.query, ensure_ascii=False)
    if (events := arguments.get("events")) and system.events:
        yield events, f"[{', '.join(system.events)}]"


@lru_cache(maxsize=32)
def _decorators(text: str) -> dict[int, ast.Call]:
    """Each `@world.system(...)` and `@world.observer(...)`, by its first line."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {
        call.lineno: call
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for call in function.decorator_list
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("system", "observer")
    }
