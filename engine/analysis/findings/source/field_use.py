"""Which fields a piece of code looks at."""

import ast

from .syntax import Function, Syntax, is_get, parameters, path_of

_ONLY_TEST_IT = ast.If | ast.While | ast.IfExp | ast.UnaryOp | ast.BoolOp | ast.Assert | ast.Expr
USE_NO_COLUMN = {"len", "enumerate", "list", "tuple", "zip", "iter", "reversed", "sorted"}


def fields_used(syntax: Syntax, line: int) -> set[str] | None:
    """Return the fields that are taken from this line's `get` calls, or None if any may be."""
    pending: list[ast.AST] = [call for call in syntax.calls.get(line, ()) if is_get(call)]
    fields, followed = set(), set()
    if not pending:
        return None
    while pending:
        user = syntax.parents[node := pending.pop()]
        if isinstance(user, ast.Attribute):
            fields.add(user.attr)
        elif isinstance(user, ast.Assign | ast.NamedExpr):
            target = user.targets[0] if isinstance(user, ast.Assign) else user.target
            if not isinstance(target, ast.Name):
                return None
            if isinstance(user, ast.NamedExpr):
                pending.append(user)
            if (variable := syntax.variable(target)) not in followed:
                followed.add(variable)
                names = (one for one in syntax.nodes if isinstance(one, ast.Name) and one.id == target.id)
                pending += [
                    n for n in names if isinstance(n.ctx, ast.Load) and syntax.variable(n) == variable
                ]
        elif isinstance(user, ast.BoolOp) or (isinstance(user, ast.IfExp) and node is not user.test):
            pending.append(user)
        elif not only_tests(user):
            return None
    return fields


def only_tests(user: ast.AST) -> bool:
    """Say whether this use of a value at most asks if it is there."""
    is_identity_test = isinstance(user, ast.Compare) and isinstance(user.ops[0], ast.Is | ast.IsNot)
    return is_identity_test or isinstance(user, _ONLY_TEST_IT)


def callback_at(syntax: Syntax, line: int) -> Function | None:
    for node in syntax.on_line.get(line, ()):
        function = node if isinstance(node, Function) else syntax.parents.get(node)  # of a decorator
        if isinstance(function, Function) and parameters(function):
            return function
    return None


def attributes_in_system(syntax: Syntax, line: int) -> set[str] | None:
    """Return the attributes that the callback which starts here names, or None if it hands its columns on."""
    if not (function := callback_at(syntax, line)):
        return None
    it = parameters(function)[0].arg
    for call in ast.walk(function):
        is_suspect = isinstance(call, ast.Call) and path_of(call.func) not in USE_NO_COLUMN
        if is_suspect and it in map(path_of, call.args):  # type: ignore[attr-defined]
            return None
    return attributes_in(function)


def only_assigned(syntax: Syntax, code: ast.AST) -> set[str]:
    """Return the attributes that the code names only on the left of an assignment, such as `p.x[0] += 1`."""
    others = set()
    for node in ast.walk(code):
        if isinstance(node, ast.Attribute):
            user = syntax.parents[node]
            target = user if isinstance(user, ast.Subscript) and user.value is node else node
            others |= set() if isinstance(target.ctx, ast.Store) else {node.attr}
    return attributes_in(code) - others


def attributes_in(code: ast.AST) -> set[str]:
    return {node.attr for node in ast.walk(code) if isinstance(node, ast.Attribute)}
