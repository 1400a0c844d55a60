"""Evaluating a user's expression among the variables of one of the game's frames.

Names, paths and filters are *read*, which runs none of the game's code and is open to every client. Anything else is
Python, which needs leave.
"""

import ast
import builtins
import operator
import random
import sys
import traceback
import warnings
import zlib
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

from debugserver.core.cpython import position_of
from debugserver.core.scopes import is_games_module
from debugserver.inspection.query import syntax
from debugserver.inspection.query.objects import Comparer, length_of
from debugserver.inspection.query.predicates import count_matching
from debugserver.inspection.query.targets import Target
from debugserver.inspection.values.foreign import type_name
from debugserver.inspection.values.showing import show_text
from debugserver.inspection.values.steps import INDEXED, child
from debugserver.protocol.errors import CommandError, invalid_param, quoted
from debugserver.protocol.paths import Path
from debugserver.recording.checksums.flattening import Reader, Walker, digest
from debugserver.recording.checksums.portable import Paths
from tecs.introspect import MISSING, Kind, Model, View, class_attribute

FILE_NAME = "<expression>"

# In values: how much of what an expression names is compared, before and after.
_MOST_COMPARED = 20_000
_LONGEST_ERROR = 500
_INNER_SCOPES = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


class SideEffect(Exception):
    pass


class _Unreadable(Exception):
    """Python may still be able to evaluate it, as with a property."""


def not_allowed(text: str) -> CommandError:
    message = (
        f"{quoted(text)} is Python code, which this client may not run. Names, paths such as `d, enemy.mode` and "
        "conditions such as `d < 80` always work. For more, ask with `tecs-replay FILE COMMAND`, or start the game "
        "or the replay with --allow-eval."
    )
    return CommandError("not_allowed", message)


def describe(error: BaseException) -> str:
    return show_text(traceback.format_exception_only(error)[-1].strip(), _LONGEST_ERROR)


def locals_at(frame: FrameType) -> dict[str, Any]:
    """A comprehension sees those of the function that it is written in."""
    outer = frame.f_back
    is_inner = frame.f_code.co_name in _INNER_SCOPES and outer is not None and frame.f_code in outer.f_code.co_consts
    return (locals_at(outer) if outer is not None and is_inner else {}) | dict(frame.f_locals)


class Expression:
    def __init__(self, param: str, text: str, may_run_code: bool) -> None:
        """Refuses what is not an expression, or needs leave that the client lacks."""
        self.text, self.may_run_code = text.strip(), may_run_code
        self._parts: list[syntax.Condition | syntax.Operand] | None = None
        self._is_tuple = False
        self._code: CodeType | None = None
        self.names: set[str] = set()
        self._has_call = False
        try:
            self._parts, self._is_tuple = syntax.parse_readings(text)
        except CommandError as refusal:
            if refusal.kind == "limit":
                raise
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = [*ast.walk(ast.parse(self.text, FILE_NAME, "eval"))]
            self.names = {each.id for each in nodes if isinstance(each, ast.Name)}
            self._has_call = any(isinstance(each, ast.Call | ast.comprehension | ast.Subscript) for each in nodes)
        except (SyntaxError, ValueError) as error:
            if self._parts is None:  # A filter may have `16v7`.
                raise invalid_param(param, f"{quoted(text)} is not an expression: {describe(error)}") from None
        if self._parts is None and not may_run_code:
            raise not_allowed(text)

    @property
    def is_python(self) -> bool:
        return self._parts is None

    def value_at(self, view: View, frame: FrameType | None, is_frequent: bool = False) -> Any:
        """It raises what the expression does, or `SideEffect`. A frequent one is trusted if it has only operators."""
        names = {} if frame is None else locals_at(frame)
        module = vars(sys.modules["__main__"]) if frame is None else frame.f_globals
        if self._parts is not None:
            try:
                values = [_Reading(view, names, module).value(part) for part in self._parts]
                return tuple(values) if self._is_tuple else values[0]
            except _Unreadable as problem:
                if not self.may_run_code:
                    raise problem.args[0] from None
        if self._code is None:
            with warnings.catch_warnings(action="ignore"):
                self._code = compile(self.text, FILE_NAME, "eval", dont_inherit=True)
        # One dict, since a comprehension in the expression would not see separate locals.
        scope = {"world": view.world, **{name: module[name] for name in self.names if name in module}, **names}
        named = [scope.get(name) for name in self.names] if self._has_call or not is_frequent else None
        before = None if named is None else _state_of(view, named)
        try:
            return eval(self._code, scope)
        finally:
            if named is not None and _state_of(view, named) != before:
                raise SideEffect


class _Reading:
    def __init__(self, view: View, names: dict[str, Any], module: dict[str, Any]) -> None:
        self._view, self._names, self._module = view, names, module
        self._comparer = Comparer(view.models)

    def value(self, node: syntax.Condition | syntax.Operand) -> Any:
        match node:
            case syntax.Constant():
                return node.value
            case syntax.And() | syntax.Or():
                for operand in node.operands:
                    if self._comparer.is_true(value := self.value(operand)) is isinstance(node, syntax.Or):
                        break
                return value
            case syntax.Not():
                return not self._comparer.is_true(self.value(node.operand))
            case syntax.Comparison():
                return self._comparer.holds(self.value(node.left), node.operator, self.value(node.right))
            case syntax.Count():
                return count_matching(self._view, node.condition)
            case syntax.Length():
                if (length := length_of(self.value(node.path))) is None:
                    raise _Unreadable(TypeError(f"{node.path} has no len()"))
                return length
        return self._follow(node)

    def _follow(self, path: Path) -> Any:
        value = self._names.get(path.name, self._module.get(path.name, MISSING))
        if value is MISSING:
            return self._elsewhere(path)
        models = self._view.models
        for step in path.steps:
            holder, value = value, child(models, value, step)
            if value is MISSING and isinstance(step, str):
                value = _static(holder, step)
            if value is MISSING and type(holder) is FunctionType:  # `why` shows a caller's local as `main.score`.
                return self._elsewhere(path)
            if value is MISSING:
                raise _Unreadable(_lack(models.of(type(holder)), holder, step))
        return value

    def _elsewhere(self, path: Path) -> Any:
        """A resource, or a variable of another scope."""
        try:
            if (
                not hasattr(builtins, path.name)
                and (value := Target(self._view, None, str(path)).read()) is not MISSING
            ):
                return value
        except CommandError:
            pass
        raise _Unreadable(NameError(f"name {path.name!r} is not defined"))


def _static(holder: object, name: str) -> Any:
    """A constant of a class, or a global of one of the game's modules, unless reading it would run code."""
    if issubclass(type(holder), ModuleType):
        return vars(holder).get(name, MISSING) if is_games_module(holder) or name.startswith("K_") else MISSING
    cls: Any = holder if issubclass(type(holder), type) else type(holder)
    found = class_attribute(cls, "_member_map_")
    found = found.get(name, MISSING) if type(found) is dict and cls is holder else MISSING
    found = class_attribute(cls, name) if found is MISSING else found
    return MISSING if name.startswith("_") or class_attribute(type(found), "__get__") is not MISSING else found


def _lack(model: Model, holder: object, step: object) -> Exception:
    if model.kind is Kind.MAPPING:
        return KeyError(step)
    if isinstance(step, int):
        return (
            IndexError("index out of range")
            if model.kind in INDEXED
            else TypeError(f"{type_name(holder)} has no items")
        )
    if class_attribute(type(holder), str(step)) is not MISSING:
        return AttributeError(f"{step!r} is computed, and reading it would run code, which this client may not")
    return AttributeError(f"{type_name(holder)!r} object has no attribute {step!r}")


class _ThoroughWalker(Walker):
    """It also reads what a checksum leaves out, and an expression could use up or draw on."""

    def reader_for(self, model: Model) -> Reader:
        if model.cls is GeneratorType:
            return Reader(lambda each: (each.gi_frame.f_lasti, dict(each.gi_frame.f_locals)))
        if issubclass(model.cls, Iterator) and model.kind is Kind.OPAQUE:
            return Reader(lambda each: (operator.length_hint(each), repr(each) if "count" in model.cls.__name__ else 0))
        if issubclass(model.cls, getattr(sys.modules.get("pygame"), "Surface", ())):
            return Reader(lambda each: (zlib.crc32(each.get_buffer().raw),))
        return super().reader_for(model)


def _state_of(view: View, values: list[Any]) -> object:
    flat: list[Any] = []
    _ThoroughWalker(view, Paths()).walk([[values]], flat, _MOST_COMPARED)
    generators = (vars(random)["_inst"], view.world.random)
    return digest(flat), view.version, view.has_staged, view.world.list_states(), [*map(position_of, generators)]
