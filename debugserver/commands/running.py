"""Commands that control the game's time: freezing, stepping and speed."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, structs

from debugserver.commands.status import Info, Status
from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running, command
from debugserver.inspection.query.filters import EntityFilter
from debugserver.live.control import Control
from debugserver.live.loop import GameLoop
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
    """Stop the world's time. It stays frozen when this client leaves."""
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
    if view.host:
        raise CommandError("not_supported", f"speed does not work here: a game on {view.host} keeps its own time.")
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
    loop: GameLoop,
    frames: Annotated[int, Meta(ge=1), about("How many frames to run.")] = 1,
    dt: Annotated[float, Meta(ge=0, le=_LARGEST_FACTOR), about("Seconds in a frame, if not the timestep.")]
    | None = None,
    until: Filter | None = None,
) -> Running[Stepped]:
    """Freeze the world, and run some frames as fast as possible, each as a turn of the game's own loop.

    It stops early after a frame that leaves `until` true, at a breakpoint, on `freeze` or
    `unfreeze`, or when this client leaves.
    """
    if frames > MAX_STEP_FRAMES:
        raise CommandError("limit", f"One step runs at most {MAX_STEP_FRAMES:,} frames. Take several.")
    goal = None if until is None else EntityFilter(view, until, allow_world=True)
    control.frozen = True
    interruptions = control.interruptions

    def interruption() -> Ending | None:
        if control.interruptions == interruptions and world.frozen and caller.session.connected:
            return None
        return "breakpoint" if control.stopped else "client"

    def goal_reached() -> Ending | None:
        return "until" if goal is not None and goal.holds() else None

    ended_by = (yield from run_frames(view, controls, loop, frames, dt, interruption, goal_reached)) or "frames"
    return Stepped(*structs.astuple(status.info()), ended_by=ended_by)


def run_frames(
    view: View,
    controls: Controls,
    loop: GameLoop,
    frames: int,
    dt: float | None,
    interruption: Callable[[], T | None],
    goal_reached: Callable[[], T | None] = lambda: None,
) -> Running[T | None]:
    """Run frames of a frozen world, until one of the two functions gives a reason to stop."""
    if loop.runs_steps:
        return (yield from _let_loop_run(view, controls, loop, frames, dt, interruption, goal_reached))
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


def _let_loop_run(
    view: View,
    controls: Controls,
    loop: GameLoop,
    frames: int,
    dt: float | None,
    interruption: Callable[[], T | None],
    goal_reached: Callable[[], T | None],
) -> Running[T | None]:
    while loop.is_stepping:  # Another client's.
        yield Resume.NEXT_UPDATE
        if reason := interruption():
            return reason
    with loop.stepping(dt):
        while (done := loop.frames_run) < frames:
            if not view.frames_allowed:
                Host(view.world).allow_frames(frames - done, dt, not controls.needs_turn())
            yield Resume.NEXT_UPDATE
            if reason := interruption():
                return reason
            if loop.error is not None:
                raise loop.error
            if loop.frames_run > done and (reason := goal_reached()):
                return reason
    return None
