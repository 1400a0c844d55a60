"""Commands about a recorded run: `tecs-replay` has one, and so has a live game with a black box."""

from concurrent.futures import Future
from typing import Annotated

from msgspec import Meta, Struct

from debugserver.client.kept import DEFAULT_SECONDS
from debugserver.commands.status import Info
from debugserver.core.caller import Caller
from debugserver.core.declare import command
from debugserver.core.options import Options
from debugserver.protocol.errors import CommandError
from debugserver.protocol.roles import about
from debugserver.recording import hooks
from debugserver.replay.workers import Past
from debugserver.replay.workers.overview import Overview, overview_of
from debugserver.replay.workers.results import Verdict
from debugserver.replay.workers.run import Run

_WIDEST = 10_000


class Opened(Struct):
    url: str


@command("debugger")
def seek(
    frame: Annotated[int, about("The frame to go to. If a load made it recur, the newest.")] | None = None,
    update: Annotated[int, Meta(ge=0), about("Instead, how many updates have gone before.")] | None = None,
) -> Info:
    """In a replay, go to the start of a frame, forwards or backwards. With no params, go to the crash or the end.

    Watches, waits, traces and breakpoints stay, and notice nothing on the way.
    """
    # `tecs-replay` answers this itself.
    if hooks.box.path is None:
        advice = "It is not being recorded, so start it with `tecs-play`. Or use `record.start`, and later `rewind`."
    else:
        advice = "`past.open` gives a replay of its run so far. `rewind` takes the game itself back, to a checkpoint."
    message = f"Only a replay can seek, and this game is live. {advice}"
    raise CommandError("not_a_replay", message)


@command("debugger")
def verify(past: Past) -> Future[Verdict]:
    """Replay the whole run, and say whether that is exact. If it is not, say where and why."""
    return past.study("verify", Run.verify)


@command("read")
def overview(
    past: Past, width: Annotated[int, Meta(ge=1, le=_WIDEST), about("The most stretches to cut the run into.")] = 200
) -> Future[Overview]:
    """Show the whole recorded run at a glance: its frame times, states, stops and crash."""
    return past.study("overview", lambda run, _: overview_of(run, width))


@command("debugger", "past.open")
def open_past(
    past: Past,
    options: Options,
    caller: Caller,
    idle: Annotated[float, Meta(ge=1), about("It ends after so many seconds with no client.")] = DEFAULT_SECONDS,
) -> Future[Opened]:
    """Start a replay of the run so far, which can be explored while the game plays on.

    It listens on the game's machine, and lasts until it is idle, the game ends, or this is called again.
    """
    may_run_code = caller.may_run_code(options)
    return past.study("past.open", lambda run, _: Opened(past.open_beside(run, idle, may_run_code)))
