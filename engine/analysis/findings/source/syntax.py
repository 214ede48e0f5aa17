"""One Python file as a syntax tree, with its nodes by line and its variables' assignments."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Loop = ast.For | ast.While | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Variable: TypeAlias = tuple[ast.AST, str]  # a scope, and a name or a path such as `state.total`

_FILLS_ITS_OBJECT = ("append", "extend", "add", "update", "setdefault")


class Binding(NamedTuple):
    target: ast.AST
    value: ast.expr
    is_update: bool  # it builds on what the variable held, as `+=` and `append` do


@lru_cache(maxsize=32)
def parse(text: str) -> "Syntax | None":
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when the file was run
            return Syntax(ast.parse(text)) if text else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def path_of(node: ast.AST) -> str:
    """Return `a.b` for `a[i].b[j]`, or "" if the expression does not start with a name."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def lines_of(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 0), (getattr(node, "end_lineno", 0) or 0) + 1)


def line_of_call(call: ast.Call) -> int:
    """Return the line that Python reports while the call runs."""
    return call.func.end_lineno or call.lineno


def name_of(call: ast.Call) -> str:
    """Return `f` for `f()` and for `a.b().f()`."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def is_get(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get"


def parameters(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


class Syntax:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.calls: dict[int, list[ast.Call]] = {}
        self.on_line: dict[int, list[ast.AST]] = {}  # outer nodes come before inner ones
        for node in self.nodes:
            self.on_line.setdefault(getattr(node, "lineno", 0), []).append(node)
            if isinstance(node, ast.Call):
                self.calls.setdefault(line_of_call(node), []).append(node)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the nodes that hold this one, innermost first."""
        while node in self.parents:
            yield (node := self.parents[node])

    def function_of(self, node: ast.AST) -> ast.AST:
        return next((one for one in self.around(node) if isinstance(one, Function)), self.tree)

    def block_of(self, node: ast.AST) -> ast.AST:
        """Return the innermost loop or function around the node."""
        return next((one for one in self.around(node) if isinstance(one, Loop | Function)), self.tree)

    def loops_at(self, line: int) -> list[ast.AST]:
        """Return the loops that a line is part of, innermost first, and last the function that holds them."""
        found: list[ast.AST] = []
        for node in self.around(self.on_line[line][-1]) if line and line in self.on_line else ():
            if isinstance(node, Loop | Function | ast.Module):
                found.append(node)
                if not isinstance(node, Loop):
                    break
        return found

    def variable(self, node: ast.AST) -> Variable | None:
        path = node.arg if isinstance(node, ast.arg) else path_of(node)
        name = path.partition(".")[0]
        scopes = (one for one in self.around(node) if (one, name) in self._locals)
        return (next(scopes, self.tree), path) if path else None

    @cached_property
    def _locals(self) -> set[Variable]:
        bound, outer = set(), set()
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                bound.add((self.function_of(node), node.id))
            elif isinstance(node, ast.arg):
                bound.add((self.function_of(node), node.arg))
            elif isinstance(node, ast.Nonlocal | ast.Global):
                outer |= {(self.function_of(node), name) for name in node.names}
        return bound - outer

    @cached_property
    def _functions(self) -> dict[str, ast.FunctionDef]:
        return {node.name: node for node in self.nodes if isinstance(node, ast.FunctionDef)}

    def callee(self, call: ast.Call) -> ast.FunctionDef | None:
        return self._functions.get(call.func.id) if isinstance(call.func, ast.Name) else None

    @cached_property
    def bindings(self) -> dict[Variable, list[Binding]]:
        """All that is ever assigned to each variable. A function's own node stands for its results."""
        found: dict[Variable, list[Binding]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Return) and node.value:
                found.setdefault((self.function_of(node), ""), []).append(Binding(node, node.value, False))
            for target, value in self._assignments(node):
                if variable := self.variable(target):
                    is_update = isinstance(node, ast.AugAssign) or (
                        not isinstance(target, ast.arg)
                        and (isinstance(node, ast.Call) or variable[1] in map(path_of, ast.walk(value)))
                    )
                    found.setdefault(variable, []).append(Binding(target, value, is_update))
        return found

    def _assignments(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.expr]]:
        match node:
            case ast.Assign():
                for target in node.targets:
                    yield from _unpacked(target, node.value)
            case ast.AugAssign() | ast.AnnAssign() | ast.NamedExpr() if node.value:
                yield node.target, node.value
            case ast.For() | ast.comprehension():
                yield from _unpacked(node.target, node.iter)
            case ast.Call(func=ast.Attribute(attr=method, value=owner)) if method in _FILLS_ITS_OBJECT:
                yield from ((owner, argument) for argument in node.args)
            case ast.Call() if outputs := [one.value for one in node.keywords if one.arg == "out"]:
                yield outputs[0], node
            case ast.Call() if function := self.callee(node):
                yield from zip(parameters(function), node.args, strict=False)
                named = {parameter.arg: parameter for parameter in parameters(function)}
                yield from ((named[one.arg], one.value) for one in node.keywords if one.arg in named)


def _unpacked(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    if not isinstance(target, ast.Tuple | ast.List):
        yield target, value
        return
    if isinstance(value, ast.Call) and path_of(value.func) == "enumerate" and len(target.elts) == 2:
        for inner, part in zip(target.elts, [value, *value.args], strict=False):
            yield from _unpacked(inner, part)
        return
    is_zip = isinstance(value, ast.Call) and path_of(value.func) == "zip"
    parts = value.elts if isinstance(value, ast.Tuple) else value.args if is_zip else []  # type: ignore[attr-defined]
    for at, inner in enumerate(target.elts):
        yield from _unpacked(inner, parts[at] if len(parts) == len(target.elts) else value)
