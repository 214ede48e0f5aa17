"""Where the value that a line writes comes from, as far as the assignments in its file show.

Steps alone cannot tell `set(gold=old.gold + bounty)` in a loop, which loses gold, from a running total.
"""

import ast
from collections.abc import Callable
from functools import cached_property

from .syntax import Function, Loop, Syntax, Variable, is_get, line_of_call, lines_of, path_of

_SPELLS_INFINITY = {"inf", "infinity"}


def flow_at(syntax: Syntax, line: int, field: str) -> "ValueFlow | None":
    """Return None if the line is no assignment, and no call that names the field."""
    keywords = [keyword for call in syntax.calls.get(line, ()) for keyword in call.keywords]
    for name in (field, None):  # None is **values
        if values := [keyword.value for keyword in keywords if keyword.arg == name]:
            return ValueFlow(syntax, values[0], field)
    for node in syntax.on_line.get(line, ()):
        if isinstance(node, ast.Assign | ast.AugAssign):
            return ValueFlow(syntax, node.value, field, isinstance(node, ast.AugAssign))
    return None


class ValueFlow:
    def __init__(self, syntax: Syntax, value: ast.expr, field: str, is_update: bool = False) -> None:
        self.syntax = syntax
        self.value = value
        self._field = field
        self.is_update = is_update  # `+=` on a column, which starts from what is there now
        self._nodes = self.inputs(value)
        loops = (lines_of(node) for node in syntax.around(value) if isinstance(node, Loop | Function))
        self.innermost_loop = next(loops, range(0))  # or else its function

    def inputs(self, *starts: ast.AST, stop_at: Callable[[ast.AST], bool] | None = None) -> set[ast.AST]:
        """Return the expressions that these are computed from. An index only picks, so it is left out."""
        syntax, found, pending = self.syntax, set(), list(starts)
        while pending:
            if (node := pending.pop()) in found or (stop_at and stop_at(node)):
                continue
            found.add(node)
            callee = syntax.callee(node) if isinstance(node, ast.Call) else None
            is_named = isinstance(node, ast.Name | ast.Attribute)
            variable = (callee, "") if callee else syntax.variable(node) if is_named else None
            for binding in syntax.bindings.get(variable, ()) if variable else ():
                pending += [binding.value, binding.target] if binding.is_update else [binding.value]
            pending += [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
        return found

    def old_values(self, nodes: set[ast.AST]) -> list[ast.expr]:
        """Return each `copy` of `copy.field`, and of a `getattr` that may mean it."""
        found = []
        for node in nodes:
            match node:
                case ast.Attribute(value=copy, attr=self._field):
                    found.append(copy)
                case ast.Call(func=ast.Name(id="getattr"), args=[copy, name, *_]):
                    if not isinstance(name, ast.Constant) or name.value == self._field:
                        found.append(copy)
        return found

    def _lines_read(self, nodes: set[ast.AST]) -> set[int]:
        inputs = self.inputs(*self.old_values(nodes))
        return {line_of_call(node) for node in inputs if isinstance(node, ast.Call) and is_get(node)}

    @cached_property
    def lines_read(self) -> set[int]:
        """The lines of the `get` calls whose value of this same field goes into it."""
        return self._lines_read(self._nodes)

    @cached_property
    def lines_of_gets(self) -> set[int]:
        """The lines of all `get` calls that it is computed from."""
        return {line_of_call(node) for node in self._nodes if isinstance(node, ast.Call) and is_get(node)}

    @cached_property
    def kept_cells(self) -> dict[str, int]:
        """Where it takes this field from a variable, as filled by `hp = it[Health].hp[row]`.

        This gives the last such line by the name in the first brackets, unless the field is read afresh.
        """
        cells = [
            (node, node.value)
            for node in self._nodes
            if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice)
            if isinstance(node.value, ast.Attribute) and node.value.attr == self._field
        ]
        if self.lines_read or any(self.value in (cell, *self.syntax.around(cell)) for cell, _ in cells):
            return {}
        return {
            path_of(node.slice).rpartition(".")[2]: cell.lineno
            for cell, column in sorted(cells, key=lambda pair: pair[0].lineno)
            for node in self.inputs(column.value)
            if isinstance(node, ast.Subscript)
        }

    @cached_property
    def has_branch_that_reads(self) -> bool:
        """Some line of the same function sets this field from a `get` of it."""
        nodes = ast.walk(self.syntax.function_of(self.value))
        values = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == self._field]
        return bool(self._lines_read(self.inputs(*values)))

    @cached_property
    def compared(self) -> set[ast.AST]:
        """What the value is compared with on the way here, as in `if score > old.best`."""
        names = {path_of(node) for node in ast.walk(self.value)} - {""}
        tests = [node.test for node in self.syntax.around(self.value) if isinstance(node, ast.If)]
        return self.inputs(*[test for test in tests if names & set(map(path_of, ast.walk(test)))])

    @cached_property
    def lines_compared(self) -> set[int]:
        return self._lines_read(self.compared)

    @cached_property
    def takes_copy_from_caller(self) -> bool:
        """It uses the field of a parameter, and no call in this file shows what is passed."""
        for copy in self.old_values(self._nodes):
            if not any(isinstance(node, ast.Subscript) for node in ast.walk(copy)) and path_of(copy):
                root = next(node for node in ast.walk(copy) if isinstance(node, ast.Name))
                variable = self.syntax.variable(root)
                if variable and isinstance(variable[0], Function) and variable not in self.syntax.bindings:
                    return True
        return False

    @cached_property
    def carried(self) -> set[tuple[Variable, ast.AST]]:
        """The variables that carry a part of the value from one turn to the next, each with that loop."""
        syntax, nodes = self.syntax, self._nodes | self.compared
        variables = {syntax.variable(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}
        return {
            (one, loop)
            for loop in self._loops_around()
            for one in variables
            if one and self._carries(one, loop)
        }

    @cached_property
    def running_in(self) -> list[range]:
        """The lines of each loop or function across whose turns a variable carries the value along."""
        return [lines_of(loop) for _, loop in self.carried]

    @cached_property
    def runs_across_calls(self) -> bool:
        return any(isinstance(loop, Function) for _, loop in self.carried)

    def _loops_around(self) -> set[ast.AST]:
        """Return the write's function and its loops, and the same for each call of that function."""
        syntax, writer = self.syntax, self.syntax.function_of(self.value)
        calls = [
            node for node in syntax.nodes if isinstance(node, ast.Call) and syntax.callee(node) is writer
        ]
        return {
            loop
            for node in (self.value, *calls)
            for loop in syntax.around(node)
            if loop is syntax.function_of(node)
            or (isinstance(loop, Loop) and syntax.function_of(loop) is syntax.function_of(node))
        }

    def _carries(self, variable: Variable, loop: ast.AST) -> bool:
        syntax, (scope, path) = self.syntax, variable
        if scope is loop:
            return False
        bindings = syntax.bindings.get(variable, [])
        inside = [one for one in bindings if loop in syntax.around(one.target)]
        if any(one.is_update for one in inside):
            of_root = syntax.bindings.get((scope, path.partition(".")[0]), [])
            resets = [one for one in of_root if not one.is_update and loop in syntax.around(one.target)]
            return not any(isinstance(one.target, ast.Name | ast.arg) for one in resets)
        # As in `best = get(...).best`, and later in the loop `best = score`.
        before = self.inputs(*[one.value for one in bindings if one not in inside])
        if not inside or not self._lines_read(before):
            return False
        first = min(lines_of(one.target).start for one in inside)
        uses = (node for node in ast.walk(loop) if isinstance(node, ast.Name | ast.Attribute))
        return any(node.lineno < first and syntax.variable(node) == variable for node in uses)

    def builds_on(self, earlier: "ValueFlow") -> bool:
        """Say whether the earlier line's whole expression is a part of this value."""
        wanted, kind = ast.unparse(earlier.value), type(earlier.value)
        parts = (node for node in self._nodes if node is not self.value and type(node) is kind)
        return kind is not ast.Constant and any(ast.unparse(node) == wanted for node in parts)

    def uses_all_of(self, earlier: "ValueFlow") -> bool:
        """Say whether it has the earlier value's operands and more, as `hp - 2 * hit` has of `hp - hit`."""
        return _operands(earlier.value) < _operands(self.value)

    @cached_property
    def may_end_its_loop(self) -> bool:
        """A loop that stops after a write may be trying values until one fits."""
        loop = self.syntax.block_of(self.value)
        return isinstance(loop, Loop) and any(
            isinstance(node, ast.Break | ast.Return) and node.lineno > self.value.lineno
            for node in ast.walk(loop)
        )

    @cached_property
    def spelled_out(self) -> set[str]:
        """Those of "inf" and "nan" that it may get without arithmetic, as from `math.inf`."""
        words = {
            str(getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "value", ""))
            for node in self.inputs(
                self.value, stop_at=lambda node: isinstance(node, ast.BinOp | ast.Compare)
            )
            if isinstance(node, ast.Attribute | ast.Name | ast.Constant)
        }
        words = {word.lower().lstrip("+-") for word in words}
        return ({"inf"} if words & _SPELLS_INFINITY else set()) | (words & {"nan"})


def _operands(value: ast.expr) -> set[str]:
    if isinstance(value, ast.BinOp):
        return _operands(value.left) | _operands(value.right)
    return {ast.unparse(value)}
