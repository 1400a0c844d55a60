"""Commands that control the game's time: freezing, stepping and speed."""

from typing import Annotated

from msgspec import Meta

from debugserver.commands.status import Info, Status
from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running, command
from debugserver.monitors.control import Control
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_STEP_FRAMES
from debugserver.protocol.roles import Filter, about
from debugserver.query.filters import EntityFilter
from tecs import World
from tecs.introspect import View

# Far beyond any use, and far from making a game's arithmetic overflow.
_LARGEST_FACTOR = 1_000_000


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
    world: World,
    status: Status,
    factor: Annotated[float, Meta(gt=0, le=_LARGEST_FACTOR), about("1 is normal, and 0.5 is half speed.")],
) -> Info:
    """Slow the world down or speed it up, by scaling each frame's `dt`."""
    world.speed = factor
    return status.info()


@command("write")
def step(
    world: World,
    view: View,
    control: Control,
    status: Status,
    caller: Caller,
    frames: Annotated[int, Meta(ge=1), about("How many frames to run.")] = 1,
    dt: Annotated[float, Meta(ge=0, le=_LARGEST_FACTOR), about("Seconds in a frame, if not the timestep.")]
    | None = None,
    until: Filter | None = None,
) -> Running[Info]:
    """Freeze the world, and run some frames as fast as possible.

    It stops early after a frame that leaves an entity matching `until`, at a breakpoint, on `freeze` or
    `unfreeze`, or when this client leaves.
    """
    if frames > MAX_STEP_FRAMES:
        raise CommandError("limit", f"One step runs at most {MAX_STEP_FRAMES:,} frames. Take several.")
    goal = None if until is None else EntityFilter(view, until)
    world.frozen = True
    interruptions = control.interruptions

    def may_go_on() -> bool:
        return control.interruptions == interruptions and world.frozen and caller.session.connected

    for left in reversed(range(frames)):
        world.step(dt)
        if not left or not may_go_on() or (goal is not None and goal.count()):
            break
        yield Resume.AT_ONCE
        if not may_go_on():
            break
    return status.info()
