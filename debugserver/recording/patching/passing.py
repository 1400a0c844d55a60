"""Wrappers for adapters. They lie here since a frame of theirs must not hide that the game is the caller."""

import math
from collections.abc import Callable
from typing import Any

_LAP_MILLISECONDS = 50


def followed_by(inner: Callable[..., Any], action: Callable[..., object]) -> Callable[..., Any]:
    """`action` is given the result, and then the arguments."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = inner(*args, **kwargs)
        action(result, *args, **kwargs)
        return result

    return call


def waiting_in_laps(between: Callable[[], bool], inner: Callable[..., Any]) -> Callable[..., Any]:
    """For `pygame.event.wait`. `between` is called after each lap in which nothing came, until it says False."""

    def wait(timeout: int = 0) -> Any:
        left = timeout if timeout > 0 else math.inf
        while not (event := inner(min(left, _LAP_MILLISECONDS))).type and (left := left - _LAP_MILLISECONDS) > 0:
            if not between():
                return inner(left if left < math.inf else 0)
        return event

    return wait
