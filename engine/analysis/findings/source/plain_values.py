"""Whether the source plainly shows that a value includes what earlier turns of its loop wrote, or does not.

Each answer is True only for forms that are known. Where both are False, the source does not tell.
"""

import ast
from collections.abc import Callable, Iterator
from functools import lru_cache

from .syntax import Binding, Function, Syntax, is_get, name_of, path_of
from .value_flow import ValueFlow

_KEEP_A_SUM = {"int", "float", "round", "min", "max", "minimum", "maximum", "clip"}
# These give one result for one turn, and know nothing of the turns before it.
_ELEMENTWISE = _KEEP_A_SUM | {"abs", "bool", "pow", "floor", "ceil", "trunc", "sign", "where", "item"}
_ELEMENTWISE |= {"sqrt", "hypot", "exp", "log", "sin", "cos", "tan", "atan2", "arctan2", "copysign"}
_ELEMENTWISE |= {"list", "tuple", "dict", "array", "asarray", "tolist", "astype", "copy", "zip", "reversed"}
_ELEMENTWISE |= {"sorted", "items", "values", "get", "choice", "int32", "int64", "float32", "float64"}
_DRAW_A_NUMBER = {"random", "randint", "randrange", "uniform", "gauss", "normal", "integers"}
_LOOK_AT_THE_WORLD = {"has", "query", "field", "entity", "target", "targets", "parent", "children"}
_COMBINE = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.Tuple | ast.List | ast.Dict


@lru_cache(maxsize=256)
def is_followed(flow: ValueFlow) -> bool:
    """All that goes into the value is a constant, a reading or an element that belongs to this turn."""
    return _Follower(flow).follows(flow.value)


class _Follower:
    def __init__(self, flow: ValueFlow) -> None:
        self._syntax, self._value = flow.syntax, flow.value
        self._seen: set[tuple[ast.AST, bool]] = set()

    def follows(self, node: ast.AST, is_owner: bool = False) -> bool:
        """An owner is an object of which only a field is used."""
        if (node, is_owner) in self._seen:
            return True
        self._seen.add((node, is_owner))
        match node:
            case ast.Constant():
                return True
            case ast.Name():
                return self._follows_variable(node, is_owner)
            case ast.Attribute():
                return self._follows_variable(node, is_owner) and self.follows(node.value, True)
            case ast.Subscript():
                is_slice = any(isinstance(part, ast.Slice) for part in ast.walk(node.slice))
                if is_slice or (self._is_written_out(node.value) and not self.follows(node.slice)):
                    return False
                return self.follows(node.value, is_owner)
            case ast.IfExp():  # its test only picks, unless it remembers earlier turns
                names = (one for one in ast.walk(node.test) if isinstance(one, ast.Name))
                if any(self._is_assigned_in_two_loops(one) for one in names):
                    return False
                return self.follows(node.body, is_owner) and self.follows(node.orelse, is_owner)
            case ast.NamedExpr():
                return self.follows(node.value, is_owner)
            case ast.ListComp() | ast.GeneratorExp():
                return self.follows(node.elt, is_owner)
            case ast.DictComp():
                return self.follows(node.value, is_owner)
            case ast.Call():
                return self._follows_call(node, is_owner)
        parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        return isinstance(node, _COMBINE) and all(self.follows(part, is_owner) for part in parts)

    def _is_written_out(self, node: ast.expr) -> bool:
        """A list in the source that a counter picks from may hold totals as well as changes."""
        bindings = _bindings_for(self._syntax, node) if isinstance(node, ast.Name) else []
        return any(isinstance(one, ast.List | ast.Tuple) for one in (node, *(b.value for b in bindings)))

    def _is_assigned_in_two_loops(self, use: ast.Name | ast.Attribute) -> bool:
        return len({self._syntax.block_of(one.target) for one in _bindings_for(self._syntax, use)}) > 1

    def _follows_call(self, call: ast.Call, is_owner: bool) -> bool:
        if callee := self._syntax.callee(call):
            if callee in self._syntax.around(call):  # recursion is a loop of its own
                return False
            results = self._syntax.bindings.get((callee, ""), [])
            return bool(results) and all(self.follows(one.value, is_owner) for one in results)
        if is_owner and is_get(call):
            return not self._is_tally(call)
        if name_of(call) in _DRAW_A_NUMBER | _LOOK_AT_THE_WORLD:
            return True
        owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        parts = [*owner, *call.args[1 if is_get(call) else 0 :], *(one.value for one in call.keywords)]
        return name_of(call) in _ELEMENTWISE and all(self.follows(part, is_owner) for part in parts)

    def _is_tally(self, get: ast.Call) -> bool:
        """The loop may keep its total in another component, which it sets and gets."""
        own = {_subject(call) for call in self._syntax.around(self._value) if isinstance(call, ast.Call)}
        block = self._syntax.block_of(get)
        is_renewed = block in self._syntax.around(self._value) and not isinstance(block, Function)
        sets = (one for one in ast.walk(block) if isinstance(one, ast.Call) and name_of(one) == "set")
        return is_renewed and _subject(get) in {_subject(one) for one in sets if self._adds_up(one)} - own

    def _adds_up(self, call: ast.Call) -> bool:
        return not all(isinstance(one.value, ast.Constant) for one in call.keywords)

    def _follows_variable(self, use: ast.Name | ast.Attribute, is_owner: bool) -> bool:
        syntax = self._syntax
        variable = syntax.variable(use)
        bindings = _bindings_for(syntax, use)
        if not bindings:  # the callers of a helper may be in another file
            is_parameter = isinstance(use, ast.Name) and variable and variable[0] is syntax.function_of(use)
            return is_owner or not is_parameter or syntax.function_of(use) is syntax.tree
        if self._is_assigned_in_two_loops(use):
            return False
        starts = [one for one in bindings if not one.is_update]
        if len(starts) < len(bindings) and not any(
            isinstance(one.target, ast.Name | ast.arg) for one in starts
        ):
            return False
        return all(self.follows(one.value, is_owner) for one in bindings)


def _subject(call: ast.Call) -> tuple[str, ...]:
    """Return the entity and the component of a `get` or a `set`, as they are spelt."""
    return tuple(map(ast.unparse, [getattr(call.func, "value", call.func), *call.args[:1]]))


def _bindings_for(syntax: Syntax, use: ast.Name | ast.Attribute) -> list[Binding]:
    """A loop that gives a name a new value in each turn hides what other loops do with that name."""
    variable, block = syntax.variable(use), syntax.block_of(use)
    bindings = syntax.bindings.get(variable, []) if variable else []
    inside = [one for one in bindings if block in syntax.around(one.target)]
    for one in inside:
        if isinstance(one.target, ast.Name) and not one.is_update and one.target.lineno <= use.lineno:
            statement = next(node for node in syntax.around(one.target) if isinstance(node, ast.stmt))
            if block in (statement, syntax.parents[statement]):
                return inside
    return bindings


@lru_cache(maxsize=256)
def is_running_total(flow: ValueFlow) -> bool:
    """A variable that began as the old value keeps up with the writes, or a sum of the changes is added."""
    syntax, variables = flow.syntax, {variable for variable, _ in flow.carried}

    def is_carried(node: ast.AST) -> bool:
        return isinstance(node, ast.Name | ast.Attribute) and syntax.variable(node) in variables

    changes = [
        one.value
        for variable, loop in flow.carried
        for one in syntax.bindings[variable]
        if loop in syntax.around(one.target)
    ]
    rest = flow.inputs(flow.value, stop_at=is_carried)
    added, copies = _of_one_turn(syntax, flow.inputs(*changes)), flow.old_values(rest)
    picks_the_copy = {node for node in flow.inputs(*copies) if isinstance(node, ast.Name) and flow.lines_read}
    if not changes or not _of_one_turn(syntax, rest - picks_the_copy) <= added:
        return False
    if not copies:
        return True
    if not added:  # it is only a counter
        return False
    # Beside the totals and the old value, there may be only this turn's change, which is added to them later.
    pending = {ast.unparse(term) for change in changes for term in _terms(flow, change, is_carried)}
    others = [term for term in _terms(flow, flow.value, is_carried) if not is_carried(term)]
    is_added = not any(map(is_carried, flow.inputs(*others)))
    return is_added and len({ast.unparse(term) for term in others} - pending) <= 1


def _of_one_turn(syntax: Syntax, nodes: set[ast.AST]) -> set[str]:
    """Return the loop variables among the nodes, and the elements that those pick."""

    def is_loop_variable(node: ast.AST) -> bool:
        variable = syntax.variable(node) if isinstance(node, ast.Name) else None
        targets = (one.target for one in syntax.bindings.get(variable, ())) if variable else ()
        statements = (next(n for n in syntax.around(one) if isinstance(n, ast.stmt)) for one in targets)
        return any(isinstance(one, ast.For) for one in statements)

    return {
        ast.unparse(node)
        for node in nodes
        if is_loop_variable(node)
        or (
            isinstance(node, ast.Subscript)
            and path_of(node)
            and any(map(is_loop_variable, ast.walk(node.slice)))
        )
    }


def _terms(flow: ValueFlow, value: ast.expr, is_carried: Callable[[ast.AST], bool]) -> Iterator[ast.expr]:
    """Yield what is added up to make the value, without the bounds that it is held to."""
    syntax = flow.syntax
    pending, seen = [value], set()
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            pending += [node.left, node.right]
        elif isinstance(node, ast.Call) and name_of(node) in _KEEP_A_SUM | {"sum"} and node.args:
            pending += [one for one in node.args if any(map(is_carried, flow.inputs(one)))] or node.args
        elif isinstance(node, ast.Subscript):
            pending.append(node.value)
        elif isinstance(node, ast.Name) and not is_carried(node) and (variable := syntax.variable(node)):
            pending += [one.value for one in syntax.bindings.get(variable, ())]
        else:
            yield node
