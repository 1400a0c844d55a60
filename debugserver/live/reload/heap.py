"""The game's functions, classes and unfinished calls, wherever they are held."""

import functools
import gc
import inspect
import sys
import traceback
from collections import defaultdict
from collections.abc import Collection
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

from debugserver.core import source_files
from tecs import World
from tecs.introspect import View

_FRAME_ATTRIBUTES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}
_CACHE = type(functools.cache(len))


class Heap:
    def __init__(self, modules: Collection[ModuleType]) -> None:
        self.modules = {id(vars(each)): each for each in modules}
        """The game's, by the id of their globals. One that was loaded by its path need not be in `sys.modules`."""
        self.plugins: list[Any] = []
        """The functions that a world has run as plugins."""
        self.functions: defaultdict[str, list[FunctionType]] = defaultdict(list)
        """By file."""
        self.classes: defaultdict[tuple[object, str], list[type]] = defaultdict(list)
        """By the name of the module, and the qualified name."""
        self.caches: list[Any] = []
        self.calls: defaultdict[str, list[FrameType]] = defaultdict(list)
        """By file: those on any thread's stack, and generators that have not finished."""
        frames = [sys._getframe(), *sys._current_frames().values()]
        calls = {frame for innermost in frames for frame, _ in traceback.walk_stack(innermost)}
        for each in _living_objects(modules):
            cls = type(each)
            if cls is FunctionType:
                if each.__code__.co_filename in source_files.running:
                    self.functions[each.__code__.co_filename].append(each)
            elif cls is ModuleType:
                if vars(each).get("__file__") in source_files.running:
                    self.modules.setdefault(id(vars(each)), each)
            elif cls is World:
                self.plugins += map(_function_of, View(each).plugins)
            elif cls is _CACHE:
                self.caches.append(each)
            elif issubclass(cls, type):
                self.classes[vars(each).get("__module__"), each.__qualname__].append(each)
            elif frame := getattr(each, _FRAME_ATTRIBUTES[cls]):
                calls.add(frame)
        for frame in calls:
            self.calls[frame.f_code.co_filename].append(frame)


def _function_of(plugin: Any) -> Any:
    while isinstance(plugin, functools.partial):
        plugin = plugin.func
    called = plugin if inspect.isroutine(plugin) else type(plugin).__call__
    return inspect.unwrap(getattr(called, "__func__", called))


def _living_objects(modules: Collection[ModuleType]) -> list[Any]:
    gc.collect()  # Or garbage would decide what is refused, and a replay might decide otherwise.
    everything = gc.get_objects()
    if gc.get_freeze_count() and not set(map(id, modules)) <= set(map(id, everything)):
        gc.unfreeze()  # The game has hidden its objects from the collector, and so from us.
        everything = gc.get_objects()
        gc.freeze()
    metaclasses = {cls for cls in set(map(type, everything)) if issubclass(cls, type)}
    wanted = {FunctionType, ModuleType, World, _CACHE, *_FRAME_ATTRIBUTES, *metaclasses}
    return [each for each in everything if type(each) in wanted]


def is_held(value: object, besides: Collection[object] = ()) -> bool:
    """Whether any object but a module or a class holds a value."""
    for holder in gc.get_referrers(value):
        is_namespace = type(holder) is dict and ("__name__" in holder or "__module__" in holder)
        if not is_namespace and not any(holder is each for each in besides):
            return True
    return False
