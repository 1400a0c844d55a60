"""A game that stopped on an error, which a test or a script must not pass over in silence."""

from collections.abc import Callable
from typing import Any

from debugserver.protocol.errors import CommandError

# These take the stop away, so a strict client asks about it first.
_RESUMING = frozenset({"step", "unfreeze", "rewind", "snapshot.load"})


class CrashReporter:
    """Tells of each such stop once: by raising if `strict`, and otherwise through `warn`."""

    def __init__(self, info: Callable[[], Any], strict: bool, warn: Callable[[str], None]) -> None:
        self._info, self._strict, self._warn = info, strict, warn
        self._told: object = None

    def call(self, method: str, send: Callable[[], Any]) -> Any:
        """The result of `send`, which sends `method`."""
        if self._strict and method in _RESUMING:
            self.look()
        try:
            result = send()
        except CommandError as error:
            if error.kind == "timeout":  # Perhaps a wait for a game that has stopped.
                self.look()
            raise
        # The game may have a command of its own by that name.
        if method.removeprefix("tecs.") in ("info", "step") and isinstance(result, dict) and "protocol" in result:
            self._check(result)
        return result

    def look(self) -> None:
        try:
            info = self._info()
        except (CommandError, TimeoutError):  # It is not updating, so it is not stopped either.
            return
        self._check(info)

    def _check(self, info: Any) -> None:
        # A replay's crash is what it was opened to look at.
        stop = None if info.get("replay") else info.get("stopped")
        if stop and stop["traceback"] and stop != self._told:
            self._told = stop
            message = f"The game stopped on an error in frame {stop['frame']}:\n{stop['traceback'].rstrip()}"
            if self._strict:
                raise CommandError("crashed", message, stop=stop) from None
            self._warn(message)
