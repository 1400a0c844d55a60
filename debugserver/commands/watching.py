"""Commands that follow the world over time: `watch` and `wait`."""

from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from debugserver.core.budget import Pace
from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running, command
from debugserver.core.jobs import Invocation
from debugserver.core.registry import CommandRegistry
from debugserver.core.watching import WatchList
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.names import check_state
from debugserver.protocol.errors import CommandError
from debugserver.protocol.roles import CommandName, Filter, Paced, StateName, about
from tecs import World
from tecs.introspect import View


class WatchId(msgspec.Struct):
    watch: int


class Reached(msgspec.Struct):
    """`cost_ms` is that of one check, if it is 0.5 or more. `pace` is there if a `paced` wait skipped frames."""

    frame: int
    pace: Pace | msgspec.UnsetType = msgspec.UNSET
    cost_ms: float | msgspec.UnsetType = msgspec.UNSET


class Cancelled(msgspec.Struct):
    """`cancelled` is false if the request had already ended."""

    cancelled: bool


@command("debugger")
def watch(
    watches: WatchList,
    catalog: CommandRegistry,
    caller: Caller,
    method: CommandName,
    params: Annotated[dict[str, Any] | list[Any] | None, about("That command's params.")] = None,
    hz: Annotated[float, Meta(gt=0), about("The most updates to send in a second.")] = 10,
) -> WatchId:
    """Get a command's result now, and again whenever it changes.

    The command must be one that only reads. Its results arrive as `watch.update` notifications.
    """
    watched = catalog.find(method)
    if watched.access != "read":
        message = (
            f"Only a command that just reads can be watched, and {method} does more. "
            "A game's own command is marked with @server.command(read_only=True)."
        )
        raise CommandError("not_watchable", message)
    id = watches.add(caller.session, Invocation(watched, watched.bind(params or [])), hz)
    caller.after_reply(partial(watches.begin, caller.session, id))
    return WatchId(id)


@command("debugger")
def unwatch(watches: WatchList, caller: Caller, watch: Annotated[int, about("The id that `watch` gave.")]) -> WatchId:
    """End one of this connection's watches."""
    watches.remove(caller.session, watch)
    return WatchId(watch)


@command("debugger")
def wait(
    world: World,
    view: View,
    caller: Caller,
    state: StateName | None = None,
    where: Filter | None = None,
    count: Annotated[int, Meta(ge=0), about("Exactly how many entities must match.")] | None = None,
    timeout: Annotated[float, Meta(ge=0), about("How long to wait, in seconds.")] = 10,
    paced: Paced = False,
) -> Running[Reached]:
    """Wait until `state` is on top and `where` holds: an entity matches it, or it is true of the resources.

    With `timeout=0`, or in a batch, it does not wait: it asserts. The condition is checked after every frame,
    which in a large world may slow the game.
    """
    if state is not None:
        check_state(view, state)
    matching = None if where is None else EntityFilter(view, where, allow_world=count is None)
    caller.check_exactly(not paced)
    while unmet := _unmet(world, state, matching, count):
        if timeout == 0 or caller.in_batch:
            raise CommandError("timeout", f"The assertion failed: {unmet}.")
        caller.give_up_after(timeout, CommandError("timeout", f"After {timeout:g} s, {unmet}.{_caveat(caller)}"))
        yield Resume.ON_CHANGE
    return Reached(world.frame, caller.pace, caller.cost_ms)


@command("debugger", "rpc.cancel")
def cancel(
    caller: Caller, id: Annotated[int | str, about("The id of one of this connection's requests.")]
) -> Cancelled:
    """End a request that is under way, such as a long read, a `wait` or a `step`. It fails as `cancelled`."""
    jobs = [job for job in caller.session.started.copy() if any(call.id == id for call in job.calls)]
    for job in jobs:
        job.cancel()
    return Cancelled(bool(jobs))


def _caveat(caller: Caller) -> str:
    if not (pace := caller.pace):
        return ""
    return f" A check takes {pace.cost_ms:g} ms, so it was made only once in {pace.every} frames. Leave out `paced`."


def _unmet(world: World, state: str | None, matching: EntityFilter | None, count: int | None) -> str | None:
    """Why the condition does not hold, or None if it does."""
    if state is not None and (top := world.peek_state()) != state:
        return f"the top state is {top!r}, not {state!r}"
    if matching is None:
        return None if count in (None, len(world)) else f"the entities number {len(world):,}, not {count:,}"
    if count is None:
        unmet = f"`{matching.text}` is false" if matching.is_about_world else f"no entity matches `{matching.text}`"
        return None if matching.holds() else unmet
    found = matching.count()
    return None if found == count else f"the matches of `{matching.text}` number {found:,}, not {count:,}"
