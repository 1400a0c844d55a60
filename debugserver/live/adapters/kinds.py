"""The types under which a world stores what another engine keeps under its own keys."""

from collections.abc import Iterable
from typing import Any

import tecs
from tecs import World
from tecs.introspect import View

_BUILT_IN = (tecs.Name, tecs.EntityKey, tecs.Paused, tecs.Disabled)


class Kinds(dict[Any, type]):
    """From the engine's key to the world's type, which is registered under a free name when it is first asked for."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._names = View(world).types()
        self._keys: dict[type, Any] = {}

    def __missing__(self, key: Any) -> type:
        kind: type = key
        # An alias may be a string or a NewType, and tecs would treat its own sorts of component specially.
        if not isinstance(key, type) or key is tecs.EntityKey or issubclass(key, tecs.Tag | tecs.Packed):
            kind = type(str(getattr(key, "__name__", key)).replace("\0", "") or "Alias", (), {})
            self._keys[kind] = key
        self.name(kind)
        self[key] = kind
        return kind

    def meet(self, keys: Iterable[Any]) -> None:
        for key in keys:
            self[key]

    def key_of(self, kind: type) -> Any:
        return self._keys.get(kind, kind)

    def name(self, kind: type) -> None:
        """Register a class. The game's own takes the name of a built-in one, and the second of a name a number."""
        name = kind.__name__
        if (other := self._names.get(name, kind)) is not kind and other in _BUILT_IN:
            self._register(other, f"Tecs{name}")
        self._register(kind, name)

    def _register(self, kind: type, base: str) -> None:
        if kind in _BUILT_IN:
            self._names = {name: other for name, other in self._names.items() if other is not kind}
        name, count = base, 1
        while self._names.setdefault(name, kind) is not kind:
            count += 1
            name = f"{base}_{count}"
        self._world.register(kind, name=name)
