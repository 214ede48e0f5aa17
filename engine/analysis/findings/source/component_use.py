"""Which fields of which components a callback's source reads and assigns, with the helpers that it calls."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from .field_use import USE_NO_COLUMN, callback_at, only_tests
from .syntax import Function, Syntax, is_get, line_of_call, name_of, parameters

# Each method with what it does, and the id that it implies.
_COMMANDS = {verb: (verb, "") for verb in ("set", "add", "remove", "delete")} | {
    "enable": ("remove", "Disabled"),
    "disable": ("add", "Disabled"),
    "child_of": ("add", "ChildOf"),
    "is_a": ("add", "IsA"),
}


class Named(NamedTuple):
    """A component as the source names it."""

    component: str | int  # its name, or the place of its term; "" if the source does not show which it is
    is_own: bool  # it is that of the callback's rows


class Change(NamedTuple):
    """A line that writes a column or gives a command."""

    line: int
    verb: str  # write, set, add, remove or delete
    named: Named
    field: str = ""  # * for any
    entity: str | None = None  # the name, or none, that the line creates its entity with


@dataclass
class ComponentUse:
    reads: set[tuple[Named, str]] = field(default_factory=set)  # each with a field
    writes: set[tuple[Named, str]] = field(default_factory=set)
    handed_on: set[Named] = field(default_factory=set)  # to code that may use any field
    changes: list[Change] = field(default_factory=list)
    nodes: list[ast.AST] = field(default_factory=list)  # of the callback and its helpers
    columns_at: dict[ast.AST, set[tuple[Named, str]]] = field(default_factory=dict)
    reading: set[ast.AST] = field(default_factory=set)  # those of them that read


def component_use(syntax: Syntax, line: int) -> ComponentUse | None:
    """Return None unless a callback starts at this line."""
    callback = callback_at(syntax, line)
    return _Reader(syntax, callback).use if callback else None


class _Reader:
    def __init__(self, syntax: Syntax, callback: Function) -> None:
        self._syntax = syntax
        self._it = next((one for one in parameters(callback) if one.arg != "self"), None)
        self.use = ComponentUse()
        pending, seen = [callback], {callback}
        while pending:
            function = pending.pop()
            body = [function.body] if isinstance(function, ast.Lambda) else function.body
            self.use.nodes.append(function)
            for node in (node for statement in body for node in ast.walk(statement)):
                self.use.nodes.append(node)
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                    self.use.changes += self._commands(node, node.func)
                if isinstance(node, ast.Call) and (callee := syntax.callee(node)) and callee not in seen:
                    seen.add(callee)
                    pending.append(callee)
                if isinstance(node, ast.expr):
                    self._take(node)

    def _take(self, node: ast.expr) -> None:
        user = self._syntax.parents[node]
        if isinstance(node, ast.Attribute):
            fields = {(named, node.attr) for named in self._components(node.value)}
            self.use.columns_at[node] = fields
            aliases = user.targets if isinstance(user, ast.Assign) else []
            if self._is_assigned(node) or any(map(self._is_assigned_through, aliases)):
                self.use.writes |= fields
                line = node.lineno if self._is_assigned(node) else 0
                self.use.changes += [Change(line, "write", *one) for one in fields]
            if not self._is_assigned(node) or self._is_updated(node):
                self.use.reads |= fields
                self.use.reading.add(node)
        elif isinstance(node, ast.Call) and name_of(node) == "set" and isinstance(node.func, ast.Attribute):
            for named in (Named(self._name(one), self._is_row(node.func.value)) for one in node.args[:1]):
                self.use.writes |= {(named, one.arg) for one in node.keywords if one.arg}
        if isinstance(getattr(node, "ctx", None), ast.Store) or self._is_kept_in_sight(node, user):
            return
        self.use.handed_on |= {Named("", True)} if self._is_it(node) else self._components(node, sure=True)

    def _commands(self, call: ast.Call, method: ast.Attribute) -> list[Change]:
        if method.attr not in _COMMANDS:
            return []
        receiver = method.value
        while isinstance(receiver, ast.Call) and isinstance(receiver.func, ast.Attribute):
            if receiver.func.attr not in _COMMANDS:
                break
            receiver = receiver.func.value
        is_own, entity = self._is_row(receiver), None
        if not is_own and isinstance(receiver, ast.Call) and name_of(receiver) == "entity":
            entity = getattr(receiver.args[0], "value", None) if receiver.args else ""
        verb, built_in = _COMMANDS[method.attr]
        name = built_in or "".join(map(self._name, call.args[:1]))
        fields = [one.arg or "*" for one in call.keywords] or [""]
        line, entity = line_of_call(call), entity if isinstance(entity, str) else None
        return [Change(line, verb, Named(name, is_own), one, entity) for one in fields]

    def _is_kept_in_sight(self, node: ast.expr, user: ast.AST) -> bool:
        syntax = self._syntax
        if isinstance(user, ast.keyword | ast.Tuple):
            user = syntax.parents[user]
        if isinstance(user, ast.Call):
            return bool(syntax.callee(user)) or (self._is_it(node) and name_of(user) in USE_NO_COLUMN)
        if isinstance(user, ast.Assign):
            return all(isinstance(one, ast.Name | ast.Tuple) for one in user.targets)
        keeps = ast.Attribute | ast.Subscript | ast.For | ast.comprehension | ast.NamedExpr | ast.AnnAssign
        return isinstance(user, keeps) or only_tests(user)

    def _target_around(self, node: ast.expr) -> ast.expr:
        user = self._syntax.parents[node]
        return self._target_around(user) if isinstance(user, ast.Subscript) and user.value is node else node

    def _is_assigned(self, node: ast.expr) -> bool:
        return isinstance(getattr(self._target_around(node), "ctx", None), ast.Store)

    def _is_updated(self, node: ast.expr) -> bool:
        return isinstance(self._syntax.parents[self._target_around(node)], ast.AugAssign)

    def _is_assigned_through(self, name: ast.expr) -> bool:
        """As `x` is in `x = it[Position].x`, if `x[row] = 0` follows."""
        variable = self._syntax.variable(name)
        bindings = self._syntax.bindings.get(variable, ()) if variable else ()
        return any(isinstance(one.target, ast.Subscript) for one in bindings)

    def _origins(self, node: ast.expr) -> list[ast.AST]:
        """Return the expressions and the parameters that the node may stand for."""
        syntax, found, pending, seen = self._syntax, list[ast.AST](), [node], set()
        while pending:
            if (one := pending.pop()) in seen:
                continue
            seen.add(one)
            variable = syntax.variable(one) if isinstance(one, ast.Name) else None
            if self._it and variable == syntax.variable(self._it):
                found.append(self._it)
            elif isinstance(one, ast.Name) and variable in syntax.bindings:
                whole = (b for b in syntax.bindings[variable] if isinstance(b.target, ast.Name | ast.arg))
                pending += [binding.value for binding in whole if not binding.is_update]
            elif isinstance(one, ast.Call) and (callee := syntax.callee(one)):
                pending += [binding.value for binding in syntax.bindings.get((callee, ""), ())]
            elif isinstance(one, ast.NamedExpr):
                pending.append(one.value)
            elif isinstance(one, ast.BoolOp):
                pending += one.values
            elif isinstance(one, ast.IfExp):
                pending += [one.body, one.orelse]
            else:
                found.append(one)
        return found

    def _is_it(self, node: ast.expr) -> bool:
        """A loop variable over `it` has the same origin, but is an entity."""
        variable = self._syntax.variable(node) if isinstance(node, ast.Name) else None
        targets = [one.target for one in self._syntax.bindings.get(variable, ())] if variable else []
        holders = (holder for one in targets for holder in list(self._syntax.around(one))[:2])
        is_looped = any(
            isinstance(one, ast.For | ast.comprehension) and set(ast.walk(one.target)) & set(targets)
            for one in holders
        )
        return bool(variable) and not is_looped and self._it in self._origins(node)

    def _is_row(self, node: ast.expr) -> bool:
        return any(
            one is self._it
            or (
                isinstance(one, ast.Call)
                and isinstance(one.func, ast.Attribute)
                and one.func.attr in ("entity", "select")
                and self._is_it(one.func.value)
            )
            for one in self._origins(node)
        )

    def _components(self, node: ast.expr, sure: bool = False) -> set[Named]:
        """Return what the node stands for, if that is `it[Health]`, `it.field(0)` or a `get`.

        With `sure`, brackets count only after `it`, since `hp[row]` looks the same.
        """
        found = set()
        for one in self._origins(node):
            if isinstance(one, ast.Subscript):
                if (is_own := self._is_it(one.value)) or (not sure and self._name(one.slice)):
                    found.add(Named(self._name(one.slice), is_own))
            elif isinstance(one, ast.Call) and isinstance(one.func, ast.Attribute) and one.args:
                if is_get(one):
                    found.add(Named(self._name(one.args[0]), self._is_row(one.func.value)))
                elif one.func.attr == "field":
                    place, is_own = getattr(one.args[0], "value", ""), self._is_it(one.func.value)
                    found.add(Named(place if is_own and isinstance(place, int) else "", is_own))
        return found

    def _name(self, node: ast.expr) -> str:
        """Return the name under which the component was declared, or else the one that it has here."""
        if isinstance(node, ast.Tuple) and node.elts:  # a pair
            node = node.elts[0]
        for one in self._origins(node):
            match one:
                case ast.Call(
                    func=ast.Attribute(attr="component" | "tag" | "relationship"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    return name
        return getattr(node, "attr", None) or getattr(node, "id", "")
