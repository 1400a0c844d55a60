"""Comparing syntax.

The *outline* of some syntax is all that it does when it runs. The functions inside it count only by their names
and decorators, and layout and docstrings not at all.
"""

import ast
from collections.abc import Hashable
from typing import Any

Def = ast.FunctionDef | ast.AsyncFunctionDef
Function = Def | ast.Lambda
Assignment = ast.Assign | ast.AnnAssign


def outline(node: Any) -> Hashable:
    if isinstance(node, list):
        return tuple(outline(each) for each in node if not is_inert(each))
    if isinstance(node, Function):
        return "function", getattr(node, "name", ""), outline(decorators_of(node))
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.AST):
        return type(node).__name__, *(outline(value) for _, value in ast.iter_fields(node))
    return repr(node)  # 1, 1.0 and True are equal.


def behaviour(node: Function) -> Hashable:
    """What a call of a function does, apart from the functions inside it."""
    return type(node).__name__, outline(node.args), outline(body_of(node))


def first_difference(old: list[Any], new: list[Any], otherwise: int) -> int:
    """The line of the new version where two lists of statements first differ."""
    old, new = ([each for each in side if not is_inert(each)] for side in (old, new))
    for before, after in zip(old, new, strict=False):
        if outline(before) != outline(after):
            for name in ("body", "orelse", "handlers", "finalbody"):
                blocks = getattr(before, name, None), getattr(after, name, None)
                if isinstance(blocks[0], list) and isinstance(blocks[1], list) and len(set(map(outline, blocks))) > 1:
                    return first_difference(blocks[0], blocks[1], after.lineno)
            return int(after.lineno)
    return int(new[min(len(old), len(new) - 1)].lineno) if new else otherwise


def body_of(node: Function) -> list[Any]:
    return [node.body] if isinstance(node, ast.Lambda) else node.body


def decorators_of(node: ast.AST) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])


def is_inert(node: object) -> bool:
    """Whether a statement does nothing: a docstring, `...`, `pass`, or imports for the type checker."""
    if isinstance(node, ast.If):
        return not node.orelse and getattr(node.test, "id", getattr(node.test, "attr", "")) == "TYPE_CHECKING"
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def is_future(node: ast.AST) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def names_in(node: ast.AST) -> set[str]:
    """The variables and attributes that some syntax mentions."""
    found = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    return found | {each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)}


def assigned(statement: ast.stmt) -> tuple[str, ...]:
    """The names that a statement assigns, if that is all that it does."""
    if isinstance(statement, ast.AnnAssign):
        return (statement.target.id,) if isinstance(statement.target, ast.Name) else ()
    if not isinstance(statement, ast.Assign):
        return ()
    parts = [each for target in statement.targets for each in ast.walk(target) if isinstance(each, ast.expr)]
    is_plain = all(isinstance(each, ast.Name | ast.Tuple | ast.List) for each in parts)
    return tuple(each.id for each in parts if isinstance(each, ast.Name)) if is_plain else ()


def other_statements(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Those that do more than bind a name, and so cannot be run again."""
    binding = Def | ast.ClassDef | ast.Import | ast.ImportFrom
    return [each for each in statements if is_future(each) or not (isinstance(each, binding) or assigned(each))]
