"""Noticing that a game no longer answers, and finding out where it is."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from debugserver.client import Client, CommandError, NoGameError

_SECONDS_BETWEEN_PINGS = 0.5
_IDLE_SECONDS = 1.0
_SECONDS_TO_ANSWER = 1.0
_SECONDS_TO_ANSWER_A_PING = 3.0
_ROUNDS = 4
_GONE = "The game has exited, or the connection was lost."

_FRAME = re.compile(r'  File "(?P<file>.*)", line (?P<line>\d+), in (?P<function>.*)(?:\n    (?P<source>.*))?')
_ERROR = re.compile(r"^Traceback \(most recent call last\):\n(?: .*\n)+(.+)", re.MULTILINE)
_LIBRARY = re.compile(r"[/\\](lib(64)?[/\\]python3[^/\\]*|Lib)[/\\]|^<frozen ")


class Outage(NamedTuple):
    """Why what is on screen is stale."""

    reason: str
    place: str = ""
    """The line that the game is stuck on."""
    details: str = ""
    """The game's Python stack, or its last output."""
    is_gone: bool = False
    is_suspended: bool = False


async def keep_checking(client: Client, report: Callable[[Outage | None], None]) -> None:
    """Report how the game is doing, until the connection ends."""
    suspended = Outage("The game does not answer: it is suspended, or busy in native code.", is_suspended=True)

    async def locate() -> None:
        outage = stuck_at((await client.call("stack"))["stack"])
        if busy := (await client.call("ping")).get("busy"):
            outage = outage._replace(reason=f"The debugger holds the game while it runs {busy}.")
        report(outage)

    async def report_silence() -> None:
        report(suspended)

    while not client.closed:
        with contextlib.suppress(CommandError, NoGameError):
            pong = await _answer(client.call("ping"), _SECONDS_TO_ANSWER_A_PING, report_silence)
            if pong["idle_s"] > _IDLE_SECONDS:
                # A game that waits for input is idle too, but it wakes up when asked.
                await _answer(client.call("info"), _SECONDS_TO_ANSWER, locate)
            report(None)
        await asyncio.sleep(_SECONDS_BETWEEN_PINGS)


def gone(output: str) -> Outage:
    """Of a game that has printed this, as far as is known."""
    errors = _ERROR.findall(output)
    reason = f"The game has gone. Its last error: {errors[-1]}" if errors else _GONE
    return Outage(reason, details=output, is_gone=True)


def stuck_at(stack: str) -> Outage:
    """Name the last line of the game's own code in a Python stack."""
    frames = list(_FRAME.finditer(stack))
    debugger = next((index for index, each in enumerate(frames) if _file_name(each) in ("bdb.py", "pdb.py")), None)
    reason = "The game is not updating its world." if debugger is None else "The game is stopped in pdb."
    frames = frames[:debugger]
    own = [each for each in frames if not _LIBRARY.search(each["file"])] or frames
    if not own:
        return Outage(reason, stack.strip(), stack)
    last = own[-1]
    source = f": {last['source']}" if last["source"] else ""
    return Outage(reason, f"{_file_name(last)}:{last['line']} in {last['function']}{source}", stack)


def _file_name(frame: re.Match[str]) -> str:
    return re.split(r"[/\\]", frame["file"])[-1]


async def _answer(
    call: Coroutine[Any, Any, Any], patience: float, meanwhile: Callable[[], Coroutine[Any, Any, None]]
) -> Any:
    """The call's result. Each time that patience runs out first, `meanwhile` runs."""
    task = asyncio.create_task(call)
    try:
        # Counting rounds, not seconds, blames no game for a pause of this process, as for an editor.
        for round in itertools.count(1):
            if (await asyncio.wait([task], timeout=patience / _ROUNDS))[0]:
                break
            if round % _ROUNDS == 0:
                await meanwhile()
        return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
