"""Which expressions are safe to evaluate again.

A *constant* is a name that a module or class binds to a *pure* expression, one that only makes a value, and
that still has that value. One that the game has since changed is state, which a swap keeps.
"""

import ast
import dataclasses
import enum
import re
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any

from debugserver.live.reload.plan import ABSENT, RefusedError
from debugserver.live.reload.versions import Version
from tecs import Packed

# What may be called, by the package that it comes from.
_PURE = {
    "builtins": """abs bool bytes chr complex dict divmod enumerate float frozenset int len list max min ord pow range
        reversed round set slice sorted str sum tuple zip""",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "logging": "getLogger",
    "ntpath": "abspath dirname join",
    "numpy": "arange array float32 float64 full linspace ones zeros",
    "pathlib": "Path",
    "posixpath": "abspath dirname join",
    "pygame": "Color FRect Rect Vector2 Vector3",
    "re": "compile",
    "types": "MappingProxyType SimpleNamespace",
    "typing": "TypeVar",
}
_PURE_METHODS = "copy format items join keys lower normalize resolve split splitlines strip upper values"
_RECORDS = (tuple, enum.Enum, Packed)
_ADDRESS = re.compile(r" at 0x\w+")


class Namespace:
    """A live module, or a class in it."""

    def __init__(self, version: Version, module: ModuleType, cls: type | None = None) -> None:
        self.version = version
        self.file = version.file
        self.module = module
        self.cls = cls
        self.target: ModuleType | type = cls or module

    def get(self, name: str) -> Any:
        return vars(self.target).get(name, ABSENT)

    def qualified(self, name: str) -> str:
        return f"{self.cls.__qualname__}.{name}" if self.cls else name

    def mangled(self, name: str) -> str:
        """The name under which a class keeps an attribute."""
        is_private = self.cls is not None and name.startswith("__") and not name.endswith("__")
        return f"_{self.target.__name__.lstrip('_')}{name}" if is_private else name

    def evaluate(self, node: ast.expr) -> Any:
        """Evaluate an expression of the new version."""
        return self._value(self.version.compile(node)[0])

    def _value(self, code: CodeType) -> Any:
        return eval(code, vars(self.module), dict(vars(self.cls)) if self.cls else None)

    def check_pure(self, node: ast.AST) -> None:
        """Refuse an expression that might do more than make a value."""
        if isinstance(node, ast.NamedExpr | ast.Await) or (isinstance(node, ast.Call) and not self._is_pure(node.func)):
            raise RefusedError(f"`{ast.unparse(node):.60}` may do more than make a constant")
        for child in [node.args] if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node):
            self.check_pure(child)

    def value_of(self, node: ast.expr) -> Any:
        """What a pure expression of either version gives now, or else `ABSENT`."""
        try:
            self.check_pure(node)
            return self._value(compile(ast.Expression(node), self.file, "eval", dont_inherit=True))
        except Exception:
            return ABSENT

    def _is_pure(self, function: ast.expr) -> bool:
        if isinstance(function, ast.Attribute) and function.attr in _PURE_METHODS.split():
            owner = self.value_of(function.value)
            if isinstance(owner, str | dict | list | PurePath) or type(owner).__module__.startswith("pygame"):
                return True
        called = self.value_of(function)
        if isinstance(called, type) and (dataclasses.is_dataclass(called) or issubclass(called, _RECORDS)):
            return not hasattr(called, "__post_init__")
        package = str(getattr(called, "__module__", "")).partition(".")[0]
        return package == "math" or getattr(called, "__name__", "") in _PURE.get(package, "").split()


def same(one: Any, other: Any) -> bool:
    """Whether two values look alike. `==` would fail on arrays, NaN and lambdas, and take 1 for 1.0."""
    if type(one) is not type(other):
        return False
    if isinstance(one, set | frozenset):
        return bool(one == other)
    # A long array's text leaves out its middle.
    one, other = (each.tolist() if hasattr(type(each), "tolist") else each for each in (one, other))
    return _ADDRESS.sub("", repr(one)) == _ADDRESS.sub("", repr(other))
