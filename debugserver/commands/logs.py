"""The game's log."""

import logging
from typing import Annotated

from msgspec import Struct

from debugserver.core.declare import command
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.live.logs import LogCapture, LogRecord
from debugserver.live.ring import Limit, Since
from debugserver.protocol.errors import did_you_mean, invalid_param, quoted
from debugserver.protocol.roles import about

Level = Annotated[int | str, about("The lowest level to give, such as `warning` or 30.")]


class Logs(Struct, omit_defaults=True):
    records: list[LogRecord]
    dropped: int
    omitted: Omitted = 0


@command("read")
def logs(
    capture: LogCapture, since: Since | None = None, level: Level | None = None, limit: Limit | None = None
) -> Logs:
    """Recent records from Python's `logging`, oldest first.

    It has only the records that the game's own log levels and filters let through.
    """
    records, dropped = capture.read(since, _level_number(level), limit)
    kept = fitting(records, newest=since is None)
    return Logs(kept, dropped, len(records) - len(kept))


def _level_number(level: int | str | None) -> int:
    if not isinstance(level, str):
        return level or logging.NOTSET
    numbers = {name.lower(): number for name, number in logging.getLevelNamesMapping().items()}
    if level.lower() not in numbers:
        advice = f"{did_you_mean(level, numbers)} Levels: {', '.join(numbers)}."
        raise invalid_param("level", f"There is no log level {quoted(level)}.{advice}")
    return numbers[level.lower()]
