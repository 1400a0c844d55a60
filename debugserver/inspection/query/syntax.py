"""The text of filters and paths, parsed into small trees. Nothing here knows a world.

Python's parser reads the text. Only the nodes named here are accepted, and nothing is ever compiled or run.
"""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from debugserver.protocol.errors import CommandError, quoted
from debugserver.protocol.ids import ID_TEXT, parse_id
from debugserver.protocol.limits import MAX_FILTER_CHARACTERS, MAX_NESTING
from debugserver.protocol.paths import Path


@dataclass(frozen=True)
class Constant:
    """A number, string, bool or None, or a list of constants."""

    value: Any


@dataclass(frozen=True)
class Count:
    """`count(FILTER)`: how many entities of the whole world match."""

    condition: "Condition"

    def __str__(self) -> str:
        return "count(…)"


@dataclass(frozen=True)
class Length:
    path: Path

    def __str__(self) -> str:
        return f"len({self.path})"


Operand = Path | Constant | Count | Length


@dataclass(frozen=True)
class Comparison:
    left: Operand
    operator: str
    right: Operand


@dataclass(frozen=True)
class Not:
    operand: "Condition"


@dataclass(frozen=True)
class And:
    operands: tuple["Condition", ...]


@dataclass(frozen=True)
class Or:
    operands: tuple["Condition", ...]


Condition = Path | Constant | Comparison | Not | And | Or

ID = Path("id")
STATE = Path("state")
PARENT = Path("parent")

_OPERATORS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
}
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_STRING_OR_BRACKET = re.compile(_STRING + r"|[][(){}]")
_STRING_OR_ID = re.compile(_STRING + rf"|(?<![\w.]){ID_TEXT.pattern}\b")
_FILTER_HELP = 'A filter is like: Enemy and not Paused and Health.hp < 10 and state == "game".'
_PATH_HELP = "A path is like Health.hp or Bag.items[0].count."


class _UnsupportedError(Exception):
    """The text is Python, but not of the small part that is accepted."""


# Watches and waits send the same text again and again.
@lru_cache(maxsize=256)
def parse_filter(text: str) -> Condition:
    """Parse a filter, or refuse it as `bad_filter` or `limit`."""
    try:
        return _condition(_parse(text, "filter"))
    except _UnsupportedError as error:
        raise CommandError("bad_filter", f"bad filter {quoted(text)}: {error}. {_FILTER_HELP}") from None


@lru_cache(maxsize=256)
def parse_path(text: str, refusal: str) -> Path:
    """Parse a path, or refuse it with the kind `refusal` or as `limit`."""
    try:
        return _path(_parse(text, "path"))
    except _UnsupportedError as error:
        raise CommandError(refusal, f"bad path {quoted(text)}: {error}. {_PATH_HELP}") from None


def parse_readings(text: str) -> tuple[list[Condition | Operand], bool]:
    """Parse paths or filters with commas between them. Also say whether there was a comma."""
    try:
        tree = _parse(text, "expression")
        parts = tree.elts if isinstance(tree, ast.Tuple) and tree.elts else [tree]
        return [*map(_reading, parts)], parts != [tree]
    except _UnsupportedError as error:
        raise CommandError("bad_filter", str(error)) from None


def _parse(text: str, noun: str) -> ast.expr:
    if len(text) > MAX_FILTER_CHARACTERS:
        message = f"the {noun} is {len(text):,} characters long, and the limit is {MAX_FILTER_CHARACTERS:,}"
        raise CommandError("limit", message)
    too_deep = CommandError("limit", f"the {noun} is nested more than {MAX_NESTING} deep")
    if not text.strip():
        raise _UnsupportedError("it is empty")
    if _bracket_depth(text) > MAX_NESTING:
        raise too_deep
    try:
        # The parser warns about such things as "\d", which must not reach the game's terminal.
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_STRING_OR_ID.sub(_as_number, text.strip()), mode="eval").body
    except SyntaxError as error:
        raise _UnsupportedError(error.msg) from None
    except ValueError:
        raise _UnsupportedError("it holds a character that is not text") from None
    except (RecursionError, MemoryError):  # How the parser reports that its own stack is full.
        raise too_deep from None
    if _tree_depth(tree) > MAX_NESTING:
        raise too_deep
    return tree


def _as_number(token: re.Match[str]) -> str:
    """Python has no literal such as `16v7`."""
    entity = parse_id(token[0])
    return token[0] if entity is None else str(entity)


def _bracket_depth(text: str) -> int:
    """Parentheses leave no trace in the tree, so they are counted in the text."""
    depth = deepest = 0
    for token in _STRING_OR_BRACKET.findall(text):
        depth += (token in "([{") - (token in ")]}")
        deepest = max(deepest, depth)
    return deepest


def _tree_depth(tree: ast.expr) -> int:
    """Measured level by level, since the parser accepts trees that would overflow a recursive visitor."""
    depth = 0
    level: list[ast.AST] = [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node) if child._fields]:
        depth += 1
    return depth


def _reading(node: ast.expr) -> Condition | Operand:
    is_test = isinstance(node, ast.BoolOp | ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)
    return _condition(node) if is_test else _operand(node)


def _condition(node: ast.expr) -> Condition:
    match node:
        case ast.BoolOp(op=ast.And()):
            return And(tuple(map(_condition, node.values)))
        case ast.BoolOp():
            return Or(tuple(map(_condition, node.values)))
        case ast.UnaryOp(op=ast.Not()):
            return Not(_condition(node.operand))
        case ast.Compare():
            operands = [_operand(each) for each in (node.left, *node.comparators)]
            links = tuple(map(_comparison, operands, node.ops, operands[1:]))
            return links[0] if len(links) == 1 else And(links)
    operand = _operand(node)
    if isinstance(operand, Constant) and not isinstance(operand.value, bool):
        raise _UnsupportedError("a value by itself is not a condition")
    if isinstance(operand, Count | Length):
        return Comparison(operand, ">", Constant(0))
    return operand


def _comparison(left: Operand, node: ast.cmpop, right: Operand) -> Comparison:
    operator = _OPERATORS[type(node)]
    if operator in ("is", "is not") and not (_is_singleton(left) or _is_singleton(right)):
        raise _UnsupportedError("'is' goes only with None, True and False; use == for other values")
    return Comparison(left, operator, right)


def _is_singleton(operand: Operand) -> bool:
    return isinstance(operand, Constant) and (operand.value is None or isinstance(operand.value, bool))


def _operand(node: ast.expr) -> Operand:
    match node:
        case ast.Name() | ast.Attribute() | ast.Subscript():
            return _path(node)
        case ast.Call(func=ast.Name(id="count"), args=[inner], keywords=[]):
            return Count(_condition(inner))
        case ast.Call(func=ast.Name(id="len"), args=[inner], keywords=[]):
            return Length(_path(inner))
    return Constant(_constant(node))


def _constant(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=None | int() | float() | str()):
            return node.value
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            number = _constant(node.operand)
            if isinstance(number, int | float):
                return -number if isinstance(node.op, ast.USub) else number
        case ast.Tuple() | ast.List() | ast.Set():
            return [_constant(item) for item in node.elts]
    raise _unsupported(node)


def _path(node: ast.expr) -> Path:
    match node:
        case ast.Name():
            return Path(node.id)
        case ast.Attribute():
            if node.attr.startswith("_"):
                raise _UnsupportedError(
                    f"names that start with _, such as {node.attr}, are private to all but Python in `print`"
                )
            return _path(node.value).child(node.attr)
        case ast.Subscript():
            key = _constant(node.slice)
            if type(key) not in (int, str):
                raise _UnsupportedError("an index is a whole number or a string")
            return _path(node.value).child(key)
    raise _unsupported(node)


def _unsupported(node: ast.expr) -> _UnsupportedError:
    match node:
        case ast.Call():
            return _UnsupportedError("calls are not supported, except count(FILTER) and len(PATH)")
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr()) | ast.UnaryOp(op=ast.Invert()):
            return _UnsupportedError("write 'and', 'or' and 'not' in place of &, | and ~")
        case ast.BinOp() | ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            return _UnsupportedError("arithmetic is not supported")
        case ast.Name() | ast.Attribute():
            return _UnsupportedError("lists and indexes hold only constants, so put strings in quotes")
    return _UnsupportedError(f"what starts at column {node.col_offset + 1} is not supported")
