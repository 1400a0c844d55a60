"""Reads a game's source to see whether it only ever draws on the display surface, and never looks at it.

The surface is followed from `set_mode` through variables, attributes and calls of the game's own functions, by name.
That takes in too much rather than too little, and any use that is not known to be harmless is an objection.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable

_SOURCES = ("set_mode", "get_surface")
_DRAWS = ("blit", "blits", "fblits", "fill")
_MEASURES = ("get_size", "get_width", "get_height", "get_rect", "size", "width", "height")
_LIBRARIES = ("pygame", "tecs", "debugserver", "esper", "numpy")
# These reach a variable without its name, or keep the rectangles that were drawn.
_BACK_DOORS = """vars globals locals eval exec __dict__ __import__ __setattr__ import_module attrgetter astuple asdict
    gc inspect ctypes LayeredDirty spritedict lostsprites""".split()  # noqa: SIM905

Function = ast.FunctionDef | ast.AsyncFunctionDef


class _Objection(Exception):
    pass


def only_draws(sources: Iterable[bytes], modules: Collection[str], library_functions: Collection[str]) -> bool:
    """`modules` are the game's own. A call by one of the names in `library_functions` may be of a library's."""
    try:
        _Uses([ast.parse(each) for each in sources], library_functions).check(modules)
    except (_Objection, SyntaxError, RecursionError):
        return False
    return True


def _require(condition: object) -> None:
    if not condition:
        raise _Objection


def _name_of(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


class _Uses:
    def __init__(self, trees: list[ast.Module], library_functions: Collection[str]) -> None:
        self._library_functions = library_functions
        self._nodes = [node for tree in trees for node in ast.walk(tree)]
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._reads: dict[str, list[ast.AST]] = defaultdict(list)
        self._definitions: dict[str, list[Function | ast.ClassDef]] = {}
        self._variables: set[str] = set()
        self._indirect: set[object] = set()
        """Names that are imported under another, or given to `getattr`."""
        self._seen: set[ast.AST] = set()
        for node in self._nodes:
            if isinstance(node, ast.Name | ast.Attribute) and (name := _name_of(node)):
                self._reads[name].append(node) if isinstance(node.ctx, ast.Load) else self._variables.add(name)
            elif isinstance(node, Function | ast.ClassDef):
                self._definitions.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.arg):
                self._variables.add(node.arg)
            elif isinstance(node, ast.alias) and node.asname:
                self._indirect.add(node.name)
                self._variables.add(node.asname)

    def check(self, modules: Collection[str]) -> None:
        known = {*sys.stdlib_module_names, *_LIBRARIES, *(name.partition(".")[0] for name in modules)}
        for node in self._nodes:
            if isinstance(node, ast.Import):
                _require(all(each.name.partition(".")[0] in known for each in node.names))
            elif isinstance(node, ast.ImportFrom):
                _require(node.level or (node.module or "").partition(".")[0] in known)
            elif isinstance(node, ast.Call) and _name_of(node.func) == "getattr":
                _require(len(node.args) > 1 and isinstance(node.args[1], ast.Constant))
                self._indirect.add(ast.literal_eval(node.args[1]))
            _require(not isinstance(node, ast.MatchClass))
        named = self._reads.keys() | self._definitions.keys() | self._indirect
        _require(named.isdisjoint(_BACK_DOORS) and self._indirect.isdisjoint(_SOURCES) and self._reads["set_mode"])
        for function in (each for name in _SOURCES for each in self._reads[name]):
            _require(isinstance(call := self._parents[function], ast.Call) and call.func is function)
            self._follow(call)

    def _follow(self, node: ast.AST) -> None:
        """Check what is done with an expression whose value may be the display surface."""
        if node in self._seen:
            return
        self._seen.add(node)
        match parent := self._parents[node]:
            case ast.Assign(targets):
                for target in targets:
                    self._assigned(target)
            case ast.AnnAssign(target):
                self._assigned(target)
            case ast.Attribute(attr=name):
                call = self._parents[parent]
                is_drawing = name in _DRAWS and isinstance(call, ast.Call) and call.func is parent
                _require(name in _MEASURES or (is_drawing and self._is_statement(call)))
            case ast.Call(args=given) if node in given:
                _require(not any(isinstance(each, ast.Starred) for each in given))
                self._passed(parent, given.index(node))
            case ast.keyword(str(name)) if isinstance(call := self._parents[parent], ast.Call):
                self._passed(call, name)
            case _:
                _require(isinstance(parent, ast.Expr | ast.Compare | ast.If))

    def _is_statement(self, call: ast.AST) -> bool:
        """Whether its result, the rectangle that was drawn, is thrown away."""
        return isinstance(self._parents[call], ast.Expr)

    def _assigned(self, target: ast.AST) -> None:
        scope: ast.AST | None = target
        while scope is not None and not isinstance(scope, Function | ast.ClassDef):
            scope = self._parents.get(scope)
        name = _name_of(target)
        _require(name)
        is_local = isinstance(target, ast.Name) and isinstance(scope, Function)
        self._held_by(name or "", scope if is_local else None)

    def _held_by(self, name: str, function: ast.AST | None) -> None:
        inside = [] if function is None else [*ast.walk(function)]
        if not inside or any(isinstance(each, ast.Global | ast.Nonlocal) and name in each.names for each in inside):
            _require(name not in self._indirect and name not in self._definitions)
            reads = self._reads[name]
        else:
            reads = [*{*self._reads[name]}.intersection(each for each in inside if isinstance(each, ast.Name))]
        for each in reads:
            self._follow(each)

    def _passed(self, call: ast.Call, place: int | str) -> None:
        name = _name_of(call.func) or ""
        owner = _name_of(call.func.value) if isinstance(call.func, ast.Attribute) else None
        is_target = place == 0 and self._is_statement(call)
        if is_target and owner in ("draw", "gfxdraw") and owner not in self._variables:
            return
        # A group's `draw` only draws, and its `update` passes on what it is given.
        is_groups = is_target and name in ("draw", "update")
        _require(name not in self._variables)
        _require(is_groups or (name in self._definitions and name not in self._library_functions))
        for definition in self._definitions.get(name, []):
            if isinstance(definition, ast.ClassDef):
                self._constructed(definition, place)
            else:
                self._received(definition, place, is_bound=owner not in self._definitions)

    def _constructed(self, cls: ast.ClassDef, place: int | str) -> None:
        if constructors := [each for each in cls.body if isinstance(each, Function) and each.name == "__init__"]:
            self._received(constructors[-1], place, is_bound=True)
        else:
            fields = [_name_of(each.target) or "" for each in cls.body if isinstance(each, ast.AnnAssign)]
            _require(fields and not cls.bases)
            for field in fields[place:] if isinstance(place, int) else [place]:
                self._held_by(field, None)

    def _received(self, function: Function, place: int | str, is_bound: bool) -> None:
        decorators = {*map(_name_of, function.decorator_list)}
        _require(decorators <= {"staticmethod", "classmethod"} and not (function.args.vararg or function.args.kwarg))
        is_method = isinstance(self._parents[function], ast.ClassDef) and "staticmethod" not in decorators
        names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        # `Base.draw(self, screen)` names its instance, unless `Base` is also the name of one.
        shifts = [0] if not is_method else [1] if is_bound else [0, 1]
        for name in [place] if isinstance(place, str) else [n for shift in shifts for n in names[place + shift :][:1]]:
            self._held_by(name, function)
