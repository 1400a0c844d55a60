"""The last guard between a monitor and the game's loop."""

import functools
import logging
from collections.abc import Callable
from typing import ParamSpec

logger = logging.getLogger("debugserver")

P = ParamSpec("P")


def guarded(method: Callable[P, None]) -> Callable[P, None]:
    """For a monitor's method that reads the game's data: a failure is logged, once, and the game goes on."""
    logged = False

    @functools.wraps(method)
    def guard(*arguments: P.args, **keywords: P.kwargs) -> None:
        nonlocal logged
        try:
            method(*arguments, **keywords)
        except Exception:
            if not logged:
                logged = True
                logger.exception("%s failed, so the debugger may have missed something.", method.__qualname__)

    return guard
