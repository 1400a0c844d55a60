"""Commands that find where the time goes: `frames` and `profile`."""

import os
from collections.abc import Sequence
from operator import attrgetter
from types import CodeType
from typing import Annotated, Any

from msgspec import Meta, Struct

from debugserver.commands.running import run_frames
from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running, command
from debugserver.core.options import Options
from debugserver.core.ownership import CodeOwner, is_debuggers, owner_of
from debugserver.inspection.mirrored import PLAIN
from debugserver.inspection.query.names import find
from debugserver.live.control import Control
from debugserver.live.loop import GameLoop
from debugserver.live.profiling.profiler import Profiler
from debugserver.live.profiling.timings import FrameTime, Timings
from debugserver.live.window.controls import Controls
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import FRAMES_KEPT
from debugserver.protocol.roles import SystemName, about
from tecs.introspect import View

_MOST_FUNCTIONS = 100


class SystemTime(Struct, gc=False):
    system: str
    ms: float


class FrameRow(Struct):
    """`ms` is the frame itself, and `outside_ms` the time since the update before it, sleep included.

    `gc_ms` is the garbage collector's part of both. `debugger_ms` is the debugger's own time, which is in neither.
    """

    frame: int
    ms: float
    outside_ms: float
    gc_ms: float
    slowest: list[SystemTime]
    debugger_ms: float


class Frames(Struct):
    frames: list[FrameRow]


class FunctionRow(Struct):
    """`total_ms` includes what it calls. `file` and `line` are null for a built-in function."""

    function: str
    file: str | None
    line: int | None
    calls: int
    own_ms: float
    total_ms: float


class Functions(Struct):
    """`frames` is how many were profiled: fewer than asked for if the world was stopped."""

    functions: list[FunctionRow]
    frames: int


@command("read")
def frames(
    timings: Timings,
    limit: Annotated[int, Meta(ge=0), about("The most to give: the newest, or the slowest.")] | None = None,
    slowest: Annotated[bool, about("Put the slowest first.")] = False,
    width: Annotated[int, Meta(ge=1), about("Give only the slowest of each of this many stretches.")] | None = None,
    systems: Annotated[bool, about("Name each frame's slowest systems, which is most of the cost.")] = True,
) -> Frames:
    """The time that each of the last 3,600 frames took, oldest first, with its slowest systems.

    In a replay these are the replay's own times. `overview` has the recorded ones.
    """
    chosen = list(timings.frames)
    if slowest:
        chosen = sorted(chosen, key=attrgetter("inside"), reverse=True)[:limit]
    elif limit is not None:
        chosen = chosen[max(0, len(chosen) - limit) :]
    return Frames([_frame_row(each, systems) for each in (chosen if width is None else _worst_of_each(chosen, width))])


@command("debugger")
def profile(
    view: View,
    profiler: Profiler,
    control: Control,
    controls: Controls,
    loop: GameLoop,
    options: Options,
    caller: Caller,
    frames: Annotated[int, Meta(ge=1, le=FRAMES_KEPT), about("How many frames to profile.")] = 60,
    system: SystemName | None = None,
) -> Running[Functions]:
    """Profile the next frames, or one system in them, and give the functions with the most time of their own.

    A frozen world is stepped through those frames. Python code runs about half as fast while it is profiled.
    """
    chosen = None if system is None else find("system", system, {each.name: each for each in view.systems()})
    if control.frozen and (options.read_only or options.replaying):
        raise CommandError("read_only", "The world stands still, and profile cannot step it here. Let it run first.")
    if caller.in_batch and not control.frozen:
        raise CommandError("not_allowed", "No frame runs inside a batch. Send profile alone, or freeze first.")
    running, interruptions = profiler.start(frames, chosen), control.interruptions
    try:
        if control.frozen:
            yield from run_frames(
                view, controls, loop, frames, None, lambda: control.interruptions != interruptions or None
            )
        while running.frames_left and not control.frozen:
            yield Resume.ON_CHANGE
    finally:
        profiler.close()
    entries = sorted(running.profiler.getstats(), key=attrgetter("inlinetime"), reverse=True)
    rows = [_function_row(entry) for entry in entries if not _is_overhead(entry.code)]
    if view.host == PLAIN:  # Its world is the debugger's too.
        rows = [row for row in rows if row.file is None or owner_of(row.file) is not CodeOwner.WORLD]
    return Functions(rows[:_MOST_FUNCTIONS], frames - running.frames_left)


def _worst_of_each(times: Sequence[FrameTime], width: int) -> list[FrameTime]:
    width = min(width, len(times))
    stretches = (times[len(times) * at // width : len(times) * (at + 1) // width] for at in range(width))
    return [max(stretch, key=attrgetter("inside")) for stretch in stretches]


def _frame_row(time: FrameTime, names_systems: bool) -> FrameRow:
    slowest = [SystemTime(name, _ms(seconds)) for name, seconds in time.slowest()] if names_systems else []
    return FrameRow(time.frame, _ms(time.inside), _ms(time.outside), _ms(time.collector), slowest, _ms(time.debugger))


def _is_overhead(code: CodeType | str) -> bool:
    return "_lsprof" in code if isinstance(code, str) else is_debuggers(code.co_filename)


def _function_row(entry: Any) -> FunctionRow:
    code, times = entry.code, (entry.callcount, _ms(entry.inlinetime), _ms(entry.totaltime))
    if isinstance(code, str):
        return FunctionRow(code, None, None, *times)
    file = code.co_filename if code.co_filename.startswith("<") else os.path.abspath(code.co_filename)
    return FunctionRow(code.co_name, file, code.co_firstlineno, *times)


def _ms(seconds: float) -> float:
    # Three times as quick as `round` to three places. Checks are timed by a coarser clock, so what is left may be less.
    return int(seconds * 1e6 + 0.5) / 1000 if seconds > 0 else 0.0
