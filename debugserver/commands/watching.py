"""Commands that follow the world over time: `watch` and `wait`."""

from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from debugserver.core.caller import Caller
from debugserver.core.catalog import Catalog
from debugserver.core.declare import Resume, Running, command
from debugserver.core.jobs import Invocation
from debugserver.protocol.errors import CommandError
from debugserver.protocol.roles import CommandName, Filter, StateName, about
from debugserver.query.filters import EntityFilter
from debugserver.query.names import check_state
from debugserver.runtime.watches import Watches
from tecs import World
from tecs.introspect import View


class WatchId(msgspec.Struct):
    watch: int


class Reached(msgspec.Struct):
    frame: int


@command("debugger")
def watch(
    watches: Watches,
    catalog: Catalog,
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
def unwatch(watches: Watches, caller: Caller, watch: Annotated[int, about("The id that `watch` gave.")]) -> WatchId:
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
) -> Running[Reached]:
    """Wait until `state` is on top and an entity matches `where`.

    With `timeout=0`, or in a batch, it does not wait: it asserts. The condition is checked between frames.
    If all the waits together take more than about 2 ms a frame, they take turns.
    """
    if state is not None:
        check_state(view, state)
    matching = None if where is None else EntityFilter(view, where)
    while unmet := _unmet(world, state, matching, count):
        if timeout == 0 or caller.in_batch:
            raise CommandError("timeout", f"The assertion failed: {unmet}.")
        caller.give_up_after(timeout, CommandError("timeout", f"After {timeout:g} s, {unmet}."))
        yield Resume.ON_CHANGE
    return Reached(world.frame)


def _unmet(world: World, state: str | None, matching: EntityFilter | None, count: int | None) -> str | None:
    """Why the condition does not hold, or None if it does."""
    if state is not None and (top := world.peek_state()) != state:
        return f"the top state is {top!r}, not {state!r}"
    if matching is None:
        return None if count in (None, len(world)) else f"the entities number {len(world):,}, not {count:,}"
    found = matching.count()
    if count is None:
        return None if found else f"no entity matches `{matching.text}`"
    return None if found == count else f"the matches of `{matching.text}` number {found:,}, not {count:,}"
