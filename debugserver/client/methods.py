"""Commands as methods: `game.breakpoint.add("push")` is `game.call("breakpoint.add", "push")`."""

from collections.abc import Callable
from typing import Any

__tracebackhide__ = True  # pytest then shows a refusal at the line of the test that made the call.


class Method:
    """A command's name so far. Call it, or take an attribute to go on to a dotted name."""

    def __init__(self, call: Callable[..., Any], name: str) -> None:
        self._call = call
        self._name = name

    def __call__(self, /, *args: Any, **params: Any) -> Any:
        return self._call(self._name, *args, **params)

    def __getattr__(self, name: str) -> "Method":
        return method_for(self._call, name, parent=f"{self._name}.")

    def __repr__(self) -> str:
        return f"<command {self._name}>"


def method_for(call: Callable[..., Any], name: str, parent: str = "") -> Method:
    # Tools such as copy, pytest and IPython probe for private names, and must not find commands.
    if name.startswith("_"):
        raise AttributeError(name)
    return Method(call, parent + name)
