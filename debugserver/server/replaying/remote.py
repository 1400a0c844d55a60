"""What the proxy has its workers do. All of it runs in their processes."""

import contextlib
import inspect
import itertools
import math
import secrets
import traceback
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any, Literal, NamedTuple, cast

import msgspec

from debugserver.commands.evaluation import EvalNames, Evaluated, run_code
from debugserver.commands.snapshots import SnapshotFolder, saving
from debugserver.commands.status import Info, Stack, Status
from debugserver.core import scopes
from debugserver.core.budget import Account, Budget
from debugserver.core.caller import Caller
from debugserver.core.declare import Access, Part
from debugserver.core.jobs import ClientSession, Job
from debugserver.core.options import Options
from debugserver.core.ownership import is_games
from debugserver.core.registry import CommandRegistry
from debugserver.inspection.mirrored import fill
from debugserver.inspection.query import variables
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.names import check_has_ecs, meanings_of
from debugserver.live.blame import Blame
from debugserver.live.callstack import format_frames
from debugserver.live.control import Control
from debugserver.live.window.screen import Screen
from debugserver.protocol.errors import failure
from debugserver.protocol.limits import MAX_REPLY_BYTES
from debugserver.protocol.messages import Params, Request, outcome_fields
from debugserver.replay.queries.expressions import locals_at
from debugserver.replay.workers.probes import Playing, ReplayedGame, play
from debugserver.server.dispatch.executor import Executor
from debugserver.server.dispatch.mailbox import Mailbox, Outbox
from debugserver.server.dispatch.replies import encode_outcome
from debugserver.server.dispatch.scheduler import Scheduler

Settings = dict[type, Any]
Halt = Literal["frames", "until", "breakpoint"]

PICTURE_UPDATES = 2

# Enough for a command that lets the game's loop turn, which here takes no time.
_TURNS_AT_ONCE = 3
_RECORDED_CLIENT = "a client"


class Forwarded(NamedTuple):
    """A client's request. Its `ticket` names it for as long as it waits."""

    ticket: int
    name: str
    params: Params
    client: str
    in_batch: bool


class Waiting(NamedTuple):
    """A command has yet to end. If it has a deadline, these are the seconds left and the error for then."""

    seconds: float | None = None
    error: dict[str, Any] | None = None


class OwnCommand(NamedTuple):
    name: str
    access: Access


class _Client(ClientSession):
    """Stands in for a client of the proxy, for one request."""

    reply: bytes | None = None

    def answer(self, job: Job, outcomes: list[object]) -> None:
        self.reply = encode_outcome(outcome_fields, outcomes[0], MAX_REPLY_BYTES)

    def send(self, message: bytes) -> None:
        """Only the proxy's own work takes long enough to show progress."""


_jobs: dict[int, Job] = {}
"""The commands that wait, by ticket."""


def replay_options(name: str, snapshot_dir: Path | None = None) -> Options:
    return Options(
        name=name or "game",
        host="127.0.0.1",
        port=0,
        token=secrets.token_urlsafe(24),
        read_only=False,
        allow_eval=True,  # For the recorded ones. The proxy runs a client's apart.
        frozen=False,
        on_error="raise",
        snapshot_dir=snapshot_dir,
        timeout=math.inf,
        replaying=True,
    )


def run_command(scene: ReplayedGame, request: Forwarded) -> bytes | Waiting:
    """Start a command, or go on with it, and give its encoded outcome once it has one."""
    scheduler, outbox = scene.part(Scheduler), scene.part(Outbox)
    if request.ticket not in _jobs:
        _jobs[request.ticket] = _job(scene, request.client, request.name, request.params, request.in_batch)
        scene.part(Mailbox).put(_jobs[request.ticket])
    job, turns = _jobs[request.ticket], itertools.count(1)
    client = cast(_Client, job.session)

    def is_settled() -> bool:
        outbox.deliver()
        if job.running is not None:
            scheduler.ring()
        return client.reply is not None or (job.running is not None and next(turns) >= _TURNS_AT_ONCE)

    outbox.wake = scheduler.ring
    scheduler.poll(math.inf, is_settled)
    if client.reply is not None:
        del _jobs[request.ticket]
        return client.reply
    return Waiting(job.deadline.at - perf_counter(), job.deadline.error.to_wire()) if job.deadline else Waiting()


def run_recorded(scene: ReplayedGame, name: str, params: Params) -> None:
    """Run again a command that the live game was sent."""
    scene.part(Executor).advance(_job(scene, _RECORDED_CLIENT, name, params))


@contextlib.contextmanager
def acting(scene: ReplayedGame, name: str) -> Iterator[None]:
    """Attribute what happens meanwhile to a recorded command that is not run again, as a rewind is not."""
    caller, blame = scene.part(Caller), scene.part(Blame)
    caller.job = _job(scene, _RECORDED_CLIENT, name, [])
    blame.command_started(name)
    try:
        yield
    finally:
        blame.command_finished()
        caller.job = None


def _job(scene: ReplayedGame, client: str, name: str, params: Params, in_batch: bool = False) -> Job:
    call = scene.part(Executor).prepare(Request(0, name, params))
    return Job(_Client(client, Account(scene.part(Budget).clients)), [call], in_batch, 0, perf_counter())


def withdraw(scene: ReplayedGame, ticket: int) -> None:
    if job := _jobs.pop(ticket, None):
        job.cancel()
        scene.part(Scheduler).poll(0)


def info(scene: ReplayedGame) -> Info:
    fill(scene.world)
    status = scene.part(Status).info()
    return msgspec.structs.replace(status, stopped=scene.crash or status.stopped)


def stack(scene: ReplayedGame) -> Stack:
    frames = [frame for frame, _ in traceback.walk_stack(inspect.currentframe()) if is_games(frame)]
    crash = scene.crash.traceback if scene.crash else None
    return Stack(format_frames(frames) or crash or "The game has ended.\n")


def snapshot(scene: ReplayedGame, name: str) -> tuple[Path, bytes]:
    """A save and its path, which only the proxy may write to."""
    check_has_ecs(scene.view, "snapshot.save")
    path = scene.part(SnapshotFolder).file(name)
    with saving(name):
        return path, scene.world.save_snapshot()


def look(scene: ReplayedGame, function: Any) -> Any:
    fill(scene.world)
    return function(scene.view)


def variable_names(scene: ReplayedGame) -> variables.Meanings:
    fill(scene.world)
    return meanings_of(scene.view)


def evaluate(code: str, scene: ReplayedGame) -> Evaluated:
    fill(scene.world)
    frames = scene.crash_frames or scopes.loop_frames() or scopes.last_frames
    here = {**frames[-1].f_globals, **locals_at(frames[-1])} if frames else {}
    try:
        return run_code(scene.view, code, EvalNames(here))
    except SystemExit as error:
        raise failure("command_failed", "The code raised", error) from None


def own_commands(scene: ReplayedGame) -> list[OwnCommand]:
    return [OwnCommand(each.name, each.access) for each in scene.part(CommandRegistry) if not each.is_built_in]


def describe_commands(scene: ReplayedGame) -> bytes:
    return msgspec.json.encode(scene.part(CommandRegistry).document(scene.part(Options).name))


def release(scene: ReplayedGame) -> None:
    """Forget the breakpoint at which the current worker stands."""
    scene.part(Control).unfreeze()


def hold(scene: ReplayedGame) -> None:
    """Tell a command that waits for frames that no more will come."""
    scene.part(Control).freeze()


def approach(scene: ReplayedGame, stop: int, seconds: float) -> Playing[bool]:
    """Like `play`, but keeps the last pictures before `stop`: by then the game may have cleared its screen."""
    is_near = scene.update >= stop - PICTURE_UPDATES
    if scene.has_world:
        scene.part(Screen).keeping = is_near
    yield from play(scene, stop if is_near else stop - PICTURE_UPDATES, seconds)
    return scene.is_short_of(stop)


def advance(scene: ReplayedGame, stop: int, seconds: float, until: str | None) -> Playing[Halt | None]:
    """Play towards an update for about so long, with breakpoints and waits awake. None means that there is more."""
    deadline = perf_counter() + seconds
    view, goal = scene.view, None if until is None else EntityFilter(scene.view, until, allow_world=True)
    while scene.is_short_of(stop):
        frame = scene.world.frame
        yield
        if _jobs:
            scene.part(Scheduler).poll(0)
            scene.part(Outbox).deliver()
        if scene.part(Control).stopped:
            return "breakpoint"
        if until is not None and scene.view is not view:
            view, goal = scene.view, EntityFilter(scene.view, until, allow_world=True)
        if goal is not None and scene.world.frame != frame and goal.holds():
            return "until"
        if perf_counter() > deadline and scene.is_short_of(stop):
            return None
    return "frames"


def hand_over(scene: ReplayedGame) -> Settings:
    """Commands that wait are dropped, and start again when the proxy next asks after them."""
    for job in _jobs.values():
        job.cancel()
    _jobs.clear()
    settings = {kind: part.hand_over() for kind, part in scene.parts.items() if isinstance(part, Part)}
    return {kind: each for kind, each in settings.items() if each is not None}


def take_over(scene: ReplayedGame, settings: Settings) -> None:
    release(scene)
    for kind, each in settings.items():
        scene.part(kind).take_over(each)
