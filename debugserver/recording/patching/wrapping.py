"""Wraps an attribute of a module or a class, in ordered layers, in a way that can be undone.

    def counting(inner):
        def flip():
            flips.append(1)
            return inner()
        return flip

    undo = when_imported("pygame.display", lambda display: wrap(display, "flip", Layer.WINDOW, counting))

A *wrapper* takes what lies beneath it and gives its replacement. It is called again whenever the attribute's
layers change, so it must keep its state elsewhere.
"""

import atexit
import contextlib
import enum
import functools
import importlib.abc
import inspect
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ClassMethodDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

from debugserver.core.cpython import put

Undo = Callable[[], None]
Wrapper = Callable[[Any], Any]


class Layer(enum.IntEnum):
    """From the original outwards: the game's call meets the last of these first."""

    WINDOW = enum.auto()
    """Beneath the black box, so that injected input is recorded like a person's."""
    SANDBOX = enum.auto()
    MIRROR = enum.auto()
    BLACK_BOX = enum.auto()
    LAPS = enum.auto()
    """Cuts a long wait into short ones, each of which is recorded."""
    LOOP = enum.auto()
    """Where a mirrored game's frames begin and end."""


class _Front:
    """Stands for a function, so that a name bound by `from … import` follows later layers too."""

    __wrapped__: Any
    __qualname__: str
    _place: str

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__"), name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__  # For the likes of `os.stat in os.supports_fd`.

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __deepcopy__(self, memo: object) -> "_Front":
        return self

    def __reduce__(self) -> Any:
        """`os.stat` says that it is `posix.stat`, where `pickle` would find the original and not this."""
        with contextlib.suppress(AttributeError, ImportError, ValueError):
            if pkgutil.resolve_name(f"{self.__module__}:{self.__qualname__}") is self:
                return self.__qualname__
        return pkgutil.resolve_name, (self._place,)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _binding_as(original: object) -> dict[str, Callable[..., Any]]:
    """The `__get__` by which a front becomes a method where its original would. A built-in function never does."""
    if isinstance(original, ClassMethodDescriptorType):
        return {"__get__": lambda front, instance, owner=None: MethodType(front, owner)}
    if hasattr(type(original), "__get__"):
        return {"__get__": lambda front, instance, _=None: front if instance is None else MethodType(front, instance)}
    return {"__get__": lambda front, *_: front}  # Without one, `inspect.isroutine` would not know it.


class _Attribute:
    def __init__(self, owner: object, name: str) -> None:
        self.owner, self.name = owner, name
        self.original = self.placed = inspect.getattr_static(owner, name)
        self.inherited = name not in vars(owner)
        self.layers: list[tuple[Layer, Wrapper]] = []
        self.front: Any = None
        if callable(self.original) and not isinstance(self.original, type | staticmethod):
            # A class of its own, whose `__call__` is the outermost layer: that adds no frame to the stack.
            home = (
                f"{owner.__module__}:{owner.__qualname__}."
                if isinstance(owner, type)
                else f"{getattr(owner, '__name__', '')}:"
            )
            front = type("function", (_Front,), {**_binding_as(self.original), "_place": home + name})()
            self.front = functools.update_wrapper(front, self.original)

    def rebuild(self) -> None:
        top = self.original
        for _, wrapper in sorted(self.layers, key=lambda layer: layer[0]):
            top = wrapper(top)
        if self.front is not None:
            type(self.front).__call__ = staticmethod(top)
        if inspect.getattr_static(self.owner, self.name, None) is not self.placed:
            return  # The game has put its own there, which may call ours.
        if self.layers:
            self._set(top if self.front is None else self.front)
        elif self.inherited:
            delattr(self.owner, self.name)
        else:
            self._set(self.original)

    def _set(self, value: object) -> None:
        self.placed = value
        put(self.owner, self.name, value)


_attributes: dict[tuple[int, str], _Attribute] = {}


def wrap(owner: object, name: str, layer: Layer, wrapper: Wrapper) -> Undo:
    """Put `wrapper(what lies beneath)` in place of a function, a method (of a C class too), a property or a class."""
    key, entry = (id(owner), name), (layer, wrapper)
    attribute = _attributes.get(key) or _attributes.setdefault(key, _Attribute(owner, name))
    attribute.layers.append(entry)
    attribute.rebuild()

    def undo() -> None:
        if entry in attribute.layers:
            attribute.layers.remove(entry)
            attribute.rebuild()
            if not attribute.layers:
                del _attributes[key]

    return undo


@atexit.register
def _unwrap_all() -> None:
    """Python frees a game's objects at exit, which flushes its open files, only if nothing of ours leads to them."""
    _awaited.clear()
    while _attributes:
        attribute = _attributes.popitem()[1]
        attribute.layers.clear()
        attribute.rebuild()


def original(owner: object, name: str) -> Any:
    """An attribute as it is beneath every layer."""
    attribute = _attributes.get((id(owner), name))
    return getattr(owner, name) if attribute is None else attribute.original


def when_imported(name: str | Callable[[str], bool], action: Callable[[ModuleType], Undo | None]) -> Undo:
    """Call `action(module)` now if the module is loaded, and whenever it is, before its importer sees it.

    `name` may be a test of names. The result cancels all this, and calls each undo that the action gave.
    """
    undos: list[Undo | None] = []
    awaited = _Awaited(name if callable(name) else name.__eq__, lambda module: undos.append(action(module)))

    def undo() -> None:
        if awaited in _awaited:
            _awaited.remove(awaited)
        while undos:
            if each := undos.pop():
                each()

    for loaded in [*filter(awaited.matches, [*sys.modules] if callable(name) else sys.modules.keys() & {name})]:
        awaited.action(sys.modules[loaded])
    _awaited.append(awaited)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    return undo


class _Awaited(NamedTuple):
    matches: Callable[[str], bool]
    action: Callable[[ModuleType], None]


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not any(each.matches(name) for each in _awaited):
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader(importlib.abc.Loader):
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for each in [each for each in _awaited if each.matches(name)]:
            each.action(sys.modules.get(name, module))


_awaited: list[_Awaited] = []
_finder = _Finder()
