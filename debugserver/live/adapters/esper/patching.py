"""Wraps esper."""

import contextlib
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from debugserver.live.adapters.esper.turns import EsperTurns
from debugserver.live.adapters.turns import follow_loop
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.wrapping import Layer, Undo, Wrapper, when_imported, wrap
from tecs import World
from tecs.introspect import View

_CHANGES = ("add_component", "remove_component", "try_remove_component", "delete_entity")


def install(on_world: Callable[[World], object]) -> Undo:
    """Mirror whichever esper the game imports. Until it imports one, nothing is patched.

    `on_world` gets the mirror once, on the game's thread, just before clients could first be served.
    """
    patches = _Patches(on_world)
    patches.undo.callback(when_imported(lambda name: name.rpartition(".")[2] == "esper", patches.add))
    return patches.undo.close


class _Patches:
    def __init__(self, on_world: Callable[[World], object]) -> None:
        self.undo = contextlib.ExitStack()
        self._on_world = on_world
        self._turns: EsperTurns | None = None
        self._owners: list[Any] = []

    def add(self, module: ModuleType) -> None:
        owner: Any = module if hasattr(module, "_entities") else getattr(module, "World", None)
        # A package named esper may only pass on the names of a module inside it.
        if not (hasattr(module, "Processor") and hasattr(owner, "create_entity")) or owner in self._owners:
            return
        self._owners.append(owner)
        turns = self._turns = self._turns or self._start()
        hosts = [module.Processor] if owner is module else [module.Processor, owner]
        View(turns.mirror.world).models.keep_holders_of(*hosts)
        for name, wrapper in _wrappers(turns, module if owner is module else None).items():
            if hasattr(owner, name):
                self.undo.callback(wrap(owner, name, Layer.MIRROR, wrapper))

    def _start(self) -> EsperTurns:
        self.undo.callback(clock.install())
        turns = EsperTurns(self._on_world)
        self.undo.callback(
            when_imported("pygame", lambda pygame: follow_loop(pygame, turns.before_flip, turns.before_input))
        )
        return turns


def _wrappers(turns: EsperTurns, module: ModuleType | None) -> dict[str, Wrapper]:
    """For each function, its wrapper. The owner is the module if there is one, and otherwise the first argument."""
    worlds, entity_at = turns.worlds, 0 if module else 1

    def creating(inner: Any) -> Any:
        def create(*args: Any, **named: Any) -> Any:
            owner = module or args[0]
            worlds.creating(owner)
            entity = inner(*args, **named)
            worlds.changed(owner, entity, True)
            return entity

        return create

    def changing(inner: Any) -> Any:
        def change(*args: Any, **named: Any) -> Any:
            result = inner(*args, **named)
            worlds.changed(module or args[0], args[entity_at] if len(args) > entity_at else named.get("entity"))
            return result

        return change

    def followed_by(action: Callable[[Any], None], inner: Any) -> Any:
        def call(*args: Any, **named: Any) -> Any:
            result = inner(*args, **named)
            action(module or args[0])
            return result

        return call

    def processing(inner: Any) -> Any:
        return lambda *args, **named: turns.process(module or args[0], partial(inner, *args, **named))

    return {
        "create_entity": creating,
        **dict.fromkeys(_CHANGES, changing),
        "clear_database": partial(followed_by, worlds.cleared),
        "switch_world": partial(followed_by, worlds.switched),
        **dict.fromkeys(("process", "timed_process"), processing),
    }
