"""The parts of one server, each made once and handed to whatever names its class."""

import logging
from collections.abc import Mapping
from typing import Any, TypeVar, cast, get_type_hints

from debugserver.commands.declare import Part

logger = logging.getLogger("debugserver")

T = TypeVar("T")


class Parts:
    def __init__(self, given: Mapping[type, object]) -> None:
        self._parts = {**given, Parts: self}

    def get(self, cls: type[T]) -> T:
        if cls not in self._parts:
            needs = get_type_hints(cls.__init__)
            needs.pop("return", None)
            self._parts[cls] = cls(**self.inject(needs))
        return cast(T, self._parts[cls])

    def inject(self, needs: Mapping[str, type]) -> dict[str, Any]:
        return {name: self.get(cls) for name, cls in needs.items()}

    def close(self) -> None:
        """Close each part before those that it was built on. One that fails does not stop the rest."""
        for part in reversed(self._parts.values()):
            if isinstance(part, Part):
                try:
                    part.close()
                except Exception:
                    logger.exception("%s did not close cleanly.", type(part).__name__)
