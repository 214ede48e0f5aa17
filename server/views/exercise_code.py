"""Find an exercise's declaration in its source, so that the code panel does not give its hints away."""

import ast


def exercise_statements(body: list[ast.stmt]) -> list[ast.stmt]:
    """`EXERCISE = Exercise(...)`, and the check and the texts that it names."""
    for node in body:
        match node:
            case ast.Assign([ast.Name("EXERCISE")], call) | ast.AnnAssign(ast.Name("EXERCISE"), _, call):
                if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "Exercise":
                    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
                    names = {one.id for one in arguments if isinstance(one, ast.Name)}
                    return [node, *(other for other in body if _name_of(other) in names)]
    return []


def _name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
            return name
    return ""
