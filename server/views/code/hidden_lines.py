"""The lines that the code panel leaves out, which the page shows elsewhere or which give answers away."""

import ast
from functools import lru_cache
from itertools import takewhile

from ...sources.notes import scene_function

_DECLARATIONS = {"TOUR", "EXERCISE"}
_CONSTRUCTORS = {"Stop", "Exercise"}


@lru_cache(maxsize=32)
def hidden_lines(text: str) -> set[int]:
    """The leading imports, the docstring that the notes show, and all that builds a tour or exercise."""
    try:
        body = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    lines, hidden = text.split("\n"), set[int]()
    for node in _answers(body):
        span = _lines_of(node)
        above = range(span.start - 1, 0, -1)
        hidden.update(
            span, takewhile(lambda line: "".join(lines[line - 1 : line]).lstrip()[:1] == "#", above)
        )
    if function := scene_function(text):
        for node in takewhile(lambda node: isinstance(node, ast.Import | ast.ImportFrom), body):
            hidden.update(_lines_of(node))
        if ast.get_docstring(function) and function.body[0].lineno > function.lineno:
            hidden.update(_lines_of(function.body[0]))
    return hidden


def _lines_of(node: ast.stmt) -> range:
    first = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])
    return range(first, (node.end_lineno or first) + 1)


def _answers(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return the statements that build a tour or an exercise, and those that serve nothing else."""
    marks = _DECLARATIONS | _constructors(body)
    for_scene = _needed_by(body, {"scene"}, _DECLARATIONS)
    others = [
        node for node in body if node not in for_scene and not isinstance(node, ast.Import | ast.ImportFrom)
    ]
    building: list[ast.stmt] = []
    while found := [node for node in others if marks & _names_in(node) and node not in building]:
        building += found
        marks |= {node.name for node in found if isinstance(node, ast.FunctionDef)}  # so does a call of it
    serving = _needed_by(others, {name for node in building for name in _names_in(node)}, set())
    inside_scene = [
        node
        for outer in for_scene
        for node in ast.walk(outer)
        if isinstance(node, ast.Expr | ast.Assign | ast.AugAssign | ast.AnnAssign)
        and _DECLARATIONS & _defined_by(node)
    ]
    return [*building, *serving, *inside_scene]


def _constructors(body: list[ast.stmt]) -> set[str]:
    """What this file calls ecstep's Stop and Exercise. A system of its own may be called Stop too."""
    found = set()
    for node in body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "ecstep":
            found |= {one.asname or one.name for one in node.names if one.name in _CONSTRUCTORS}
            found |= _CONSTRUCTORS if node.names[0].name == "*" else set()
        elif isinstance(node, ast.Import):
            modules = [one.asname or one.name for one in node.names if one.name == "ecstep"]
            found |= {f"{module}.{name}" for module in modules for name in _CONSTRUCTORS}
    return found


def _needed_by(body: list[ast.stmt], names: set[str], never: set[str]) -> set[ast.stmt]:
    """Return the statements that define these names, those that define what they use, and so on."""
    definitions: dict[str, list[ast.stmt]] = {}
    for node in body:
        for name in _defined_by(node) - never:
            definitions.setdefault(name, []).append(node)
    needed, pending = set[ast.stmt](), list(names)
    while pending:
        for node in definitions.pop(pending.pop(), []):
            needed.add(node)
            pending += _names_in(node)
    return needed


def _names_in(node: ast.AST) -> set[str]:
    names = set()
    for one in ast.walk(node):
        if isinstance(one, ast.Name):
            names.add(one.id)
        elif isinstance(one, ast.Attribute) and isinstance(one.value, ast.Name):
            names.add(f"{one.value.id}.{one.attr}")
    return names


def _defined_by(node: ast.stmt) -> set[str]:
    """Return the names that a statement binds or changes: `a = 1`, `a[0] = 1`, `a.append(1)` or `def a`."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    targets: list[ast.expr] = []
    if isinstance(node, ast.Assign):
        targets = node.targets
    elif isinstance(node, ast.AugAssign | ast.AnnAssign):
        targets = [node.target]
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        targets = [node.value.func.value] if isinstance(node.value.func, ast.Attribute) else []
    inner = [one for one in ast.iter_child_nodes(node) if isinstance(one, ast.stmt)]
    return set[str]().union(*map(_names_in, targets), *map(_defined_by, inner))
