"""Planning for the statements of a module or class: what is new is run, and constants are bound again."""

import ast
import copy
import importlib.util
import sys
from collections import Counter
from collections.abc import Hashable, Iterator
from types import CellType, FunctionType
from typing import Any

from debugserver.live.reload.constants import Namespace, same
from debugserver.live.reload.fields import is_field, plan_field
from debugserver.live.reload.functions import FunctionPlanner
from debugserver.live.reload.heap import is_held
from debugserver.live.reload.plan import ABSENT, RefusedError, SwapPlan
from debugserver.live.reload.syntax import (
    Assignment,
    Def,
    assigned,
    first_difference,
    is_future,
    is_inert,
    names_in,
    other_statements,
    outline,
)

# Decorators that keep no hold on a function, so that it can be removed.
_PLAIN = {
    "abstractmethod",
    "cache",
    "cached_property",
    "classmethod",
    "functools",
    "lru_cache",
    "property",
    "staticmethod",
}


class Statements:
    """One scope of a file. If the file was not edited, `old` and `new` are the same list."""

    def __init__(self, plan: SwapPlan, scope: Namespace, functions: FunctionPlanner) -> None:
        self._plan = plan
        self._scope = scope
        self._version = scope.version
        self._functions = functions
        self.removed: dict[str, int] = {}
        """The names that are gone, each with a line near where it was."""

    def plan(self, old: list[ast.stmt], new: list[ast.stmt], owner: ast.ClassDef | None = None) -> None:
        before, after = _keyed(old), _keyed(new)
        for key, statement in after.items():
            was = before.get(key)
            if isinstance(statement, ast.Import | ast.ImportFrom) and not is_future(statement):
                self._plan_import(statement, is_new=was is None)
            elif isinstance(statement, Def) and was is None:
                self._plan_def(statement, owner)
            elif isinstance(statement, ast.ClassDef):
                self._plan_class(was if isinstance(was, ast.ClassDef) else None, statement)
            elif isinstance(statement, Assignment) and assigned(statement):
                self._plan_assignment(was if isinstance(was, Assignment) else None, statement, old)
        others = other_statements(old), other_statements(new)
        if outline(others[0]) != outline(others[1]):
            line = first_difference(others[0], others[1], first_difference(old, new, 1))
            self._refuse(line, "this statement is no constant, and has already run or is running now")
        # What is gone has no line, so it gets that of whatever now follows the statement before it.
        keys, following = list(after), 0
        lines = [each.lineno for each in after.values()] or [owner.lineno if owner else 1]
        for key, statement in before.items():
            if key in after:
                following = keys.index(key) + 1
            else:
                self._plan_removal(statement, new, lines[min(following, len(lines) - 1)])

    def _refuse(self, line: int, reason: str) -> None:
        self._plan.refuse(self._scope.file, line, reason)

    def _run(self, statement: ast.stmt) -> dict[str, Any]:
        """Run a statement, and give the names that it binds without binding them."""
        scope = self._scope
        known = dict(vars(scope.cls)) if scope.cls else {}
        bound = {name: value for name, value in known.items() if name != "__annotations__"}
        exec(self._version.compile([statement])[0], vars(scope.module), bound)
        return {name: value for name, value in bound.items() if known.get(name, ABSENT) is not value}

    def _bind(self, statement: ast.stmt) -> None:
        if self._plan.is_rehearsal and isinstance(statement, ast.ClassDef) and _has_strange_decorators(statement):
            statement = _bare(statement)
        for name, value in self._run(statement).items():
            if not name.startswith("__"):
                self._plan.set(self._scope.target, name, value)

    # Imports

    def _plan_import(self, statement: ast.Import | ast.ImportFrom, is_new: bool) -> None:
        rebound = self._plan.rebound
        if is_new:
            rebound.update(_bound(statement))
            self._plan.add(self._scope.file, statement.lineno, self._bind, statement)
        if isinstance(statement, ast.ImportFrom):
            rebound.update([each.asname for each in statement.names if each.asname and each.name in rebound])
            self._plan.add(self._scope.file, statement.lineno, self._follow, statement)

    def _follow(self, statement: ast.ImportFrom) -> None:
        """Bring up to date the copies that `from module import name` made."""
        name = "." * statement.level + (statement.module or "")
        source = sys.modules.get(importlib.util.resolve_name(name, self._scope.module.__package__))
        for (target, name), previous in list(self._plan.previous.items()):
            if target is source and name in vars(target):
                is_public = name in vars(target).get("__all__", () if name.startswith("_") else (name,))
                for each in statement.names:
                    is_imported = each.name == name or (each.name == "*" and is_public)
                    if is_imported and self._scope.get(each.asname or name) is previous:
                        self._plan.set(self._scope.target, each.asname or name, vars(target)[name])

    # Functions and classes

    def _plan_def(self, statement: Def, owner: ast.ClassDef | None) -> None:
        if statement.name == "__post_init__":
            self._refuse(statement.lineno, "a dataclass made without __post_init__ never calls one")
        if owner is not None:
            method = next(each for each in self._version.definitions if each.node is statement)
            self._functions.check_fields(owner, method)
        self._plan.runs_decorators |= not all(map(_is_plain, statement.decorator_list))
        self._plan.rebound.add(statement.name)
        self._plan.changed.append(self._scope.qualified(statement.name))
        self._plan.add(self._scope.file, statement.lineno, self._define, statement)

    def _define(self, statement: Def) -> None:
        scope = self._scope
        made = self._run(_bare(statement))[statement.name]  # For its defaults and annotations.
        code = next(each.code for each in self._version.definitions if each.node is statement)
        assert code is not None
        if set(code.co_freevars) - {"__class__"}:
            raise RefusedError(f"{statement.name} uses a type parameter")
        cells = tuple(CellType(scope.cls) for _ in code.co_freevars)
        function: Any = FunctionType(code, vars(scope.module), None, made.__defaults__, cells)
        function.__kwdefaults__ = made.__kwdefaults__
        # From 3.14 on annotations are evaluated late, and may name what only the type checker knows.
        annotations = "__annotate__" if hasattr(made, "__annotate__") else "__annotations__"
        setattr(function, annotations, getattr(made, annotations))
        for node in reversed(statement.decorator_list):
            decorator = scope.evaluate(node) if not self._plan.is_rehearsal or _is_plain(node) else None
            function = decorator(function) if decorator else function
        name = scope.mangled(statement.name)
        self._plan.set(scope.target, name, function)
        if scope.cls and hasattr(function, "__set_name__"):
            function.__set_name__(scope.cls, name)

    def _plan_class(self, was: ast.ClassDef | None, statement: ast.ClassDef) -> None:
        scope, name = self._scope, self._scope.qualified(statement.name)
        if was is None:
            self._plan.runs_decorators |= _has_strange_decorators(statement)
            self._plan.rebound.add(statement.name)
            self._plan.changed.append(name)
            self._plan.add(scope.file, statement.lineno, self._bind, statement)
        elif _heading(was) != _heading(statement):
            self._refuse(statement.lineno, f"the bases or decorators of {name} have changed")
        else:
            for cls in self._plan.heap.classes[scope.module.__name__, name]:
                inner = Statements(self._plan, Namespace(scope.version, scope.module, cls), self._functions)
                inner.plan(was.body, statement.body, was)
                self.removed |= inner.removed

    def _plan_removal(self, statement: ast.stmt, new: list[ast.stmt], line: int) -> None:
        scope = self._scope
        bound = {name for each in new for name in _bound(each)}
        defined = {each.name for each in new if isinstance(each, Def)}
        if isinstance(statement, ast.ClassDef):
            self._refuse(line, f"the class {scope.qualified(statement.name)} was removed")
        elif isinstance(statement, Assignment) and assigned(statement) and is_field(scope, statement):
            self._refuse(line, f"the field {scope.qualified(assigned(statement)[0])} was removed")
        elif isinstance(statement, Def) and (self._is_held(statement) or statement.name in defined):
            self._refuse(line, f"{scope.qualified(statement.name)} was removed or redecorated, and may be in use")
        elif isinstance(statement, Def | Assignment):
            for name in set(_bound(statement)) - bound:
                if not any(hasattr(base, name) for base in (scope.cls.__bases__ if scope.cls else ())):
                    self.removed[name] = line
                self._plan.changed.append(scope.qualified(name))
                self._plan.add(scope.file, line, self._plan.set, scope.target, scope.mangled(name), ABSENT)

    def _is_held(self, statement: Def) -> bool:
        """Whether something would go on calling a function that no name leads to, as the world does a system."""
        if not all(map(_is_plain, statement.decorator_list)):
            return True
        ours = (self._plan.heap.functions[self._scope.file], *self._functions.living.values())
        return is_held(self._scope.get(self._scope.mangled(statement.name)), ours)

    # Constants

    def _plan_assignment(self, was: Assignment | None, statement: Assignment, old: list[ast.stmt]) -> None:
        scope, line, names = self._scope, statement.lineno, assigned(statement)
        label = scope.qualified(names[0])
        is_edited = was is None or outline(was.value) != outline(statement.value)
        if is_field(scope, statement):
            plan_field(self._plan, scope, was, statement)
            return
        if statement.value is None or not (is_edited or names_in(statement.value) & self._plan.rebound):
            return
        is_bound_once = all(sum(name in _bound(each) for each in old) <= 1 for name in names)
        if is_bound_once and (self._still_holds(was) if was else self._is_free(names, old)):
            self._plan.rebound.update(names)
            self._plan.changed += map(scope.qualified, names if is_edited else ())
            self._plan.add(scope.file, line, self._assign, statement, is_edited)
        elif is_edited:
            self._refuse(line, f"{label} is no constant: it was made by a call, has changed, or is shared")

    def _is_free(self, names: tuple[str, ...], old: list[ast.stmt]) -> bool:
        """Whether binding new names would overwrite no state."""
        imported = {name for each in old if isinstance(each, ast.ImportFrom) for name in _bound(each)}
        return "*" in imported or all(name in imported or self._scope.get(name) is ABSENT for name in names)

    def _still_holds(self, statement: Assignment) -> bool:
        if statement.value is None:
            return True
        if (whole := self._scope.value_of(statement.value)) is ABSENT:
            return False
        for name, value in _unpacked(statement, whole):
            present = self._scope.get(self._scope.mangled(name))
            # A list or a resource that the game shares must stay one object.
            if not same(value, present) or (not name.isupper() and type(present).__hash__ is None and is_held(present)):
                return False
        return True

    def _assign(self, statement: Assignment, is_edited: bool) -> None:
        scope = self._scope
        assert statement.value is not None
        scope.check_pure(statement.value)
        for name, value in _unpacked(statement, scope.evaluate(statement.value)):
            if is_edited or not same(value, scope.get(scope.mangled(name))):
                self._plan.set(scope.target, scope.mangled(name), value)


def _keyed(statements: list[ast.stmt]) -> dict[Hashable, ast.stmt]:
    """Statements by what makes one the same statement in another version."""
    keyed: dict[Hashable, ast.stmt] = {}
    repeats: Counter[Hashable] = Counter()
    for statement in (single for each in statements for single in _one_name_each(each)):
        if not is_inert(statement):
            key = statement.name if isinstance(statement, ast.ClassDef) else assigned(statement) or outline(statement)
            repeats[key] += 1
            keyed[key, repeats[key]] = statement
    return keyed


def _one_name_each(statement: ast.stmt) -> Iterator[ast.stmt]:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        yield statement
        return
    for alias in statement.names:
        single = copy.copy(statement)
        single.names = [alias]
        yield single


def _bound(statement: ast.stmt) -> tuple[str, ...]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return tuple(each.asname or each.name.partition(".")[0] for each in statement.names)
    return (statement.name,) if isinstance(statement, Def | ast.ClassDef) else assigned(statement)


def _unpacked(statement: Assignment, value: Any) -> Iterator[tuple[str, Any]]:
    pending = [
        (each, value) for each in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
    ]
    for target, item in pending:
        if isinstance(target, ast.Tuple | ast.List):
            pending += zip(target.elts, item, strict=True)
        elif isinstance(target, ast.Name):
            yield target.id, item


def _heading(node: ast.ClassDef) -> Hashable:
    return outline([*node.decorator_list, *node.bases, *node.keywords])


def _is_plain(decorator: ast.expr) -> bool:
    return names_in(decorator) <= _PLAIN


def _has_strange_decorators(node: ast.ClassDef) -> bool:
    return any("dataclass" not in names_in(each) for each in node.decorator_list)


def _bare(node: Def | ast.ClassDef) -> ast.stmt:
    bare = copy.copy(node)
    bare.decorator_list = []
    return bare
