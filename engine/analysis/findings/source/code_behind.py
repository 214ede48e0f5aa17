"""The part of a callback that decides whether some of its lines run, and what they compute."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from .component_use import ComponentUse, Named
from .syntax import Function, Syntax, line_of_call, lines_of, name_of

_LEAVES = ast.Continue | ast.Break | ast.Return


class CodeBehind(NamedTuple):
    reads: dict[tuple[Named, str], int]  # each field with the last line that reads it
    handed_on: set[Named]
    other_lines: set[int]  # whose calls have no part in it


def code_behind(syntax: Syntax, use: ComponentUse, lines: tuple[int, ...], field: str) -> CodeBehind:
    """Where the lines are not known, it is the whole callback. Of a `set`, only this field counts."""
    statements = [
        node
        for node in use.nodes
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.Lambda)
        if any(line in lines_of(node) for line in lines)
    ]
    if not statements:
        return CodeBehind(dict.fromkeys(use.reads, 0), use.handed_on, set())
    found, pending = set[ast.AST](), [part for one in statements for part in (one, *_conditions(syntax, one))]
    while pending:
        if (node := pending.pop()) in found:
            continue
        if field and isinstance(node, ast.keyword) and node.arg not in (None, field):
            call = syntax.parents[node]
            if isinstance(call, ast.Call) and name_of(call) == "set":
                continue
        found.add(node)
        pending += ast.iter_child_nodes(node)
        callee = syntax.callee(node) if isinstance(node, ast.Call) else None
        is_variable = isinstance(node, ast.Name | ast.Attribute) and not use.columns_at.get(node)
        variable = (callee, "") if callee else syntax.variable(node) if is_variable else None
        for binding in syntax.bindings.get(variable, ()) if variable else ():
            pending += [binding.value, *_conditions(syntax, binding.value)]
    reading = sorted(found & use.reading, key=lambda node: lines_of(node).start)
    calls = {line_of_call(node) for node in use.nodes if isinstance(node, ast.Call)}
    return CodeBehind(
        {read: lines_of(node).start for node in reading for read in use.columns_at[node]},
        use.handed_on,
        calls - {line for node in found if isinstance(node, ast.Call) for line in lines_of(node)},
    )


def _conditions(syntax: Syntax, node: ast.AST) -> Iterator[ast.AST]:
    """Yield the tests and loops around the node, and the tests of the exits before it."""
    for outer in syntax.around(node):
        if isinstance(outer, ast.If | ast.While):
            yield outer.test
        elif isinstance(outer, ast.For):
            yield outer.iter
        elif isinstance(outer, ast.Match):
            yield outer.subject
        for inner in ast.iter_child_nodes(outer):
            is_before = isinstance(inner, ast.If) and inner.lineno < lines_of(node).start
            if is_before and any(isinstance(one, _LEAVES) for one in ast.walk(inner)):
                yield from (one.test for one in ast.walk(inner) if isinstance(one, ast.If))
        if isinstance(outer, Function):
            for call in (one for calls in syntax.calls.values() for one in calls):
                if syntax.callee(call) is outer and outer not in syntax.around(call):
                    yield from (one.test for one in syntax.around(call) if isinstance(one, ast.If))
            return
