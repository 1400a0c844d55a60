"""Planning for the functions that exist: each gets the code of its successor, and so stays the same object."""

import ast
import copy
import inspect
import sys
from collections import defaultdict
from collections.abc import Hashable
from types import CodeType, FrameType, FunctionType

from debugserver.live.reload import versions
from debugserver.live.reload.constants import Namespace, same
from debugserver.live.reload.plan import ABSENT, RefusedError, SwapPlan
from debugserver.live.reload.syntax import (
    Function,
    behaviour,
    body_of,
    decorators_of,
    first_difference,
    names_in,
    outline,
)
from debugserver.live.reload.versions import Definition, Version

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_COMPILERS = {"jit", "njit", "vectorize", "guvectorize"}


class FunctionPlanner:
    """The functions of one file. `new` is `old` if only constants that it uses have changed."""

    def __init__(self, plan: SwapPlan, old: Version, new: Version) -> None:
        self._plan = plan
        self._file = new.file
        self._old = old
        self._new = new
        self.successors = versions.pair(old.outermost, new.outermost)
        self.changed = {before: after for before, after in self.successors.items() if not before.behaves_as(after)}
        self.living: defaultdict[Definition | None, list[FunctionType]] = defaultdict(list)
        for function in plan.heap.functions[self._file]:
            self.living[versions.definition_of(function.__code__)].append(function)

    def plan(self) -> None:
        """Call it once the plan knows which names are rebound."""
        if self._new is not self._old:
            self._check_origins()
        for frame in self._plan.heap.calls[self._file]:
            self._check_call(frame)
        for before in self._old.definitions:
            if (after := self.successors.get(before)) is None:
                if before.parent is not None and self.living[before]:
                    self._refuse(self._nearest(before), f"{before.name} was removed or redecorated, and is in use")
                continue
            if before in self.changed:
                self._plan.changed.append(after.name)
                self._check_change(before, after)
            for function in self.living[before]:
                self._plan_function(function, before, after)

    def _refuse(self, line: int, reason: str) -> None:
        self._plan.refuse(self._file, line, reason)

    def _nearest(self, removed: Definition) -> int:
        """Where the new version first differs around a definition that it lacks."""
        before = removed.parent
        while before is not None and before not in self.successors:
            before = before.parent
        return self._difference(before) if before else first_difference(self._old.tree.body, self._new.tree.body, 1)

    def _difference(self, before: Definition) -> int:
        old, new = before.node, self.successors[before].node
        is_body = outline(old.args) == outline(new.args) and outline(body_of(old)) != outline(body_of(new))
        return first_difference(body_of(old), body_of(new), new.lineno) if is_body else new.lineno

    def _check_origins(self) -> None:
        for function in self.living[None]:
            if versions.origin_of(code := function.__code__) is None:
                reason = f"{code.co_qualname} does not run the code that its file had when the debugger first read it"
                self._refuse(code.co_firstlineno, reason)

    def _check_call(self, frame: FrameType) -> None:
        """A call under way keeps its code, and so do the functions that it has yet to define."""
        code, running = frame.f_code, versions.definition_of(frame.f_code)
        if running is None and code.co_name != "<module>":
            return
        if running in self.changed and running is not None:
            what = "an unfinished generator" if code.co_flags & _SUSPENDS else "running now"
            self._refuse(self._difference(running), f"{running.name} is {what}, and would go on with its old code")
        line, _ = versions.locate(code, frame.f_lineno)
        scope = running.node if running else self._old.tree
        loops = [each for each in ast.walk(scope) if isinstance(each, ast.While | ast.For | ast.AsyncFor)]
        again_from = min([line, *(loop.lineno for loop in loops if loop.lineno <= line <= (loop.end_lineno or 0))])
        for before in self.changed:
            outermost: Definition | None = before
            while outermost is not None and outermost.parent is not running:
                outermost = outermost.parent
            if outermost is not None and outermost.first_line >= again_from:
                maker = running.name if running else "the script"
                self._refuse(self._difference(before), f"{maker} is running now, and would make the old {before.name}")

    def _check_change(self, before: Definition, after: Definition) -> None:
        if any(names_in(each) & _COMPILERS for each in decorators_of(after.node)):
            self._refuse(self._difference(before), f"{after.name} was compiled by its decorator")
        if (
            self.living[before]
            and before.code
            and after.code
            and (before.code.co_flags ^ after.code.co_flags) & _SUSPENDS
        ):
            self._refuse(self._difference(before), f"{after.name} would become a generator, or stop being one")
        is_plugin = any(each is plugin for each in self.living[before] for plugin in self._plan.heap.plugins)
        if is_plugin and _own_statements(before) != _own_statements(after):
            self._refuse(self._difference(before), f"{after.name} is a plugin that has already run")
        if before.owner is not None and after.owner is not None:
            self.check_fields(before.owner, after)
        classes = {node.name: node for node in ast.walk(before.node) if isinstance(node, ast.ClassDef)}
        for node in ast.walk(after.node):
            if isinstance(node, ast.ClassDef) and outline(node) != outline(was := classes.get(node.name, node)):
                line = first_difference(was.body, node.body, node.lineno)
                self._refuse(line, f"the class {node.name} is inside a function, so only its methods' code can change")

    def check_fields(self, before: ast.ClassDef, method: Definition) -> None:
        """Refuse an attribute that `__init__` has begun to set, since the objects that exist would lack it."""
        if method.owner is None or getattr(method.node, "name", "") not in ("__init__", "__post_init__"):
            return
        known = {node.attr for node in _set_attributes(before)}
        known |= {name for each in method.owner.body if not isinstance(each, Function) for name in names_in(each)}
        known |= {getattr(each, "name", "") for each in method.owner.body}
        this = [each.arg for each in method.node.args.args[:1]]
        for node in _set_attributes(method.node):
            if node.attr not in known and getattr(node.value, "id", None) in this:
                owner = method.owner.name
                self._refuse(node.lineno, f"{owner} has the new field {node.attr}, which its existing objects lack")

    def _plan_function(self, function: FunctionType, before: Definition, after: Definition) -> None:
        line = after.node.lineno
        if after is not before and after.code is not None:
            code = after.code
            if code.co_freevars != function.__code__.co_freevars:
                code = self._enclosing(after, function.__code__.co_freevars)
            if gained := set(code.co_freevars) ^ set(function.__code__.co_freevars):
                reason = f"{after.name} would enclose {', '.join(sorted(gained))} in another way than when it was made"
                self._refuse(self._difference(before), reason)
            self._plan.add(self._file, line, self._swap, function, code, before in self.changed)
        old, new = _defaults(before.node), _defaults(after.node)
        stale = {name for name, node in new.items() if name not in old or ast.dump(node) != ast.dump(old[name])}
        scope = self._scope(function, after)
        values = _default_values(function)
        for name in new.keys() - stale:
            if names_in(new[name]) & self._plan.rebound and same(scope.value_of(old[name]), values.get(name, ABSENT)):
                stale.add(name)
        if stale or (before in self.changed and outline(before.node.args) != outline(after.node.args)):
            self._plan.add(self._file, line, self._set_defaults, function, after, scope, values, stale)

    def _swap(self, function: FunctionType, code: CodeType, is_changed: bool) -> None:
        self._plan.set(function, "__code__", code)
        if is_changed and not self._plan.is_rehearsal:
            for cache in self._plan.heap.caches:
                if getattr(cache, "__wrapped__", None) is function:
                    cache.cache_clear()

    def _set_defaults(
        self, function: FunctionType, after: Definition, scope: Namespace, kept: dict[str, object], stale: set[str]
    ) -> None:
        """A default that has not changed stays the same object, since a game may keep state in it."""
        values = {}
        for name, node in _defaults(after.node).items():
            if name in kept and name not in stale:
                values[name] = kept[name]
                continue
            if after.parent is not None and names_in(node) & _variables_around(after):
                raise RefusedError(f"the default of {name} needs a variable of a call that has ended")
            scope.check_pure(node)
            values[name] = scope.evaluate(node)
        keywords = {each.arg for each in after.node.args.kwonlyargs}
        self._plan.set(function, "__defaults__", tuple(v for k, v in values.items() if k not in keywords) or None)
        self._plan.set(function, "__kwdefaults__", {k: v for k, v in values.items() if k in keywords} or None)

    def _scope(self, function: FunctionType, definition: Definition) -> Namespace:
        module = self._plan.heap.modules.get(id(function.__globals__)) or sys.modules[function.__globals__["__name__"]]
        classes = self._plan.heap.classes[module.__name__, definition.name.rpartition(".")[0]]
        return Namespace(self._new, module, classes[0] if classes else None)

    def _enclosing(self, definition: Definition, variables: tuple[str, ...]) -> CodeType:
        """A definition's code, for a function that has these free variables: its cells cannot be changed."""
        tree, node = copy.deepcopy((self._new.tree, definition.node))
        if "__class__" not in variables and definition.owner is not None and node.args.args:
            _spell_out_super(node, definition.name.rpartition(".")[0])
        # A name that is mentioned gets a cell, though the compiler drops the branch that mentions it.
        mention = ast.Tuple([ast.Name(name, ast.Load()) for name in variables], ast.Load())
        if isinstance(node, ast.Lambda):
            node.body = ast.copy_location(ast.IfExp(ast.Constant(False), mention, node.body), node.body)
        else:
            node.body.append(ast.copy_location(ast.If(ast.Constant(False), [ast.Expr(mention)], []), node.body[-1]))
        return self._new.compile(ast.fix_missing_locations(tree).body)[1][definition]


def _spell_out_super(method: Function, owner: str) -> None:
    """Make `super()` work with no `__class__` cell, which the mere name `super` would ask for."""
    if "<locals>" in owner:
        return
    spelt = f"__import__('builtins').super({owner}, {method.args.args[0].arg})"
    for call in list(ast.walk(method)):
        if isinstance(call, ast.Call) and getattr(call.func, "id", None) == "super":
            full = ast.parse(spelt, mode="eval").body
            assert isinstance(full, ast.Call)
            for each in ast.walk(full):
                ast.copy_location(each, call)
            call.func, call.args = full.func, call.args or full.args


def _own_statements(definition: Definition) -> Hashable:
    """What a function does when it is called, apart from the code of the functions that it makes."""
    node = copy.deepcopy(definition.node)
    for inner in list(ast.walk(node))[1:]:
        if isinstance(inner, ast.Lambda):
            inner.body = ast.Constant(None)
        elif isinstance(inner, Function):
            inner.body, inner.args.defaults = [ast.Pass()], []
    return behaviour(node)


def _set_attributes(node: ast.AST) -> list[ast.Attribute]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)]


def _variables_around(definition: Definition) -> set[str]:
    outer = definition.parent
    if outer is None or outer.code is None:
        return set()
    return {*outer.code.co_varnames, *outer.code.co_cellvars} | _variables_around(outer)


def _defaults(node: Function) -> dict[str, ast.expr]:
    positional = [*node.args.posonlyargs, *node.args.args]
    named = [*positional[len(positional) - len(node.args.defaults) :], *node.args.kwonlyargs]
    values = [*node.args.defaults, *node.args.kw_defaults]
    return {each.arg: value for each, value in zip(named, values, strict=True) if value is not None}


def _default_values(function: FunctionType) -> dict[str, object]:
    code = function.__code__
    positional = zip(
        reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False
    )
    return dict(positional) | (function.__kwdefaults__ or {})
