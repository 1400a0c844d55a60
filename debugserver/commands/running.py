"""Commands that control the game's time: freezing, stepping and speed."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, structs

from debugserver.commands.status import Info, Status
from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running, command
from debugserver.inspection.query.filters import EntityFilter
from debugserver.live.control import Control
from debugserver.live.window.controls import Controls
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_STEP_FRAMES
from debugserver.protocol.roles import Filter, about
from tecs import World
from tecs.introspect import Host, View

# Far beyond any use, and far from making a game's arithmetic overflow.
_LARGEST_FACTOR = 1_000_000

T = TypeVar("T")
Ending = Literal["frames", "until", "breakpoint", "client"]


class Stepped(Info, kw_only=True):
    """`ended_by` is `client` for a `freeze` or `unfreeze`."""

    ended_by: Ending


@command("write")
def freeze(control: Control, status: Status) -> Info:
    """Stop the world's time. The game still draws, and stays frozen when this client leaves."""
    control.freeze()
    return status.info()


@command("write")
def unfreeze(control: Control, status: Status) -> Info:
    """Let the world's time run again."""
    control.unfreeze()
    return status.info()


@command("write")
def speed(
    view: View,
    status: Status,
    factor: Annotated[float, Meta(gt=0, le=_LARGEST_FACTOR), about("1 is normal, and 0.5 is half speed.")],
) -> Info:
    """Slow the world down or speed it up, by scaling each frame's `dt`."""
    _refuse_if_hosted(view, "speed")
    view.world.speed = factor
    return status.info()


@command("write")
def step(
    world: World,
    view: View,
    control: Control,
    status: Status,
    caller: Caller,
    controls: Controls,
    frames: Annotated[int, Meta(ge=1), about("How many frames to run.")] = 1,
    dt: Annotated[float, Meta(ge=0, le=_LARGEST_FACTOR), about("Seconds in a frame, if not the timestep.")]
    | None = None,
    until: Filter | None = None,
) -> Running[Stepped]:
    """Freeze the world, and run some frames as fast as possible.

    It stops early after a frame that leaves `until` true, at a breakpoint, on `freeze` or
    `unfreeze`, or when this client leaves.
    """
    if frames > MAX_STEP_FRAMES:
        raise CommandError("limit", f"One step runs at most {MAX_STEP_FRAMES:,} frames. Take several.")
    if dt is not None:
        _refuse_if_hosted(view, "step dt=")
    goal = None if until is None else EntityFilter(view, until, allow_world=True)
    world.frozen = True
    interruptions = control.interruptions

    def interruption() -> Ending | None:
        if control.interruptions == interruptions and world.frozen and caller.session.connected:
            return None
        return "breakpoint" if control.stopped else "client"

    def goal_reached() -> Ending | None:
        return "until" if goal is not None and goal.holds() else None

    ended_by = (yield from run_frames(view, controls, frames, dt, interruption, goal_reached)) or "frames"
    return Stepped(*structs.astuple(status.info()), ended_by=ended_by)


def run_frames(
    view: View,
    controls: Controls,
    frames: int,
    dt: float | None,
    interruption: Callable[[], T | None],
    goal_reached: Callable[[], T | None] = lambda: None,
) -> Running[T | None]:
    """Run frames of a frozen world, until one of the two functions gives a reason to stop."""
    if view.host:
        return (yield from _let_host_run(view, frames, lambda: interruption() or goal_reached()))
    for left in reversed(range(frames)):
        yield from controls.before_frame()
        if reason := interruption():
            break
        view.world.step(dt)
        if (reason := interruption() or goal_reached()) or not left:
            break
        yield Resume.AT_ONCE
    yield from controls.after_step()
    return reason


def _let_host_run(view: View, frames: int, reason_to_stop: Callable[[], T | None]) -> Running[T | None]:
    """Only the game's own loop can run an esper game's frames."""
    host = Host(view.world)
    host.allow_frames(frames)
    try:
        while view.frames_allowed:
            yield Resume.NEXT_UPDATE
            if view.frames_allowed < frames and (reason := reason_to_stop()):
                return reason
    finally:
        host.allow_frames(0)
    return None


def _refuse_if_hosted(view: View, what: str) -> None:
    if view.host:
        raise CommandError("not_supported", f"{what} does not work here: an {view.host} game keeps its own time.")
