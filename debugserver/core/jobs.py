"""What the two threads share about a client's work.

A *session* is one client. A *call* is one request, checked and ready to run. A *job* is the calls of one
message, which run together and get one reply. An *outcome* is a call's result or its `CommandError`,
or for a while a `Future` of either.
"""

import abc
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import UNSET, UnsetType

from debugserver.core.budget import Account, Pace
from debugserver.core.declare import Command, Running
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.messages import Params, RequestId


class Invocation(NamedTuple):
    command: Command
    arguments: dict[str, Any]
    params: Params | None = None
    """As the client sent them, for the black box."""


class JobCall(NamedTuple):
    id: RequestId | UnsetType
    work: Invocation | CommandError
    """An error where the request was refused on sight."""


class ClientSession(abc.ABC):
    """The game's thread reads these fields, and reaches the methods only through the outbox."""

    def __init__(self, name: str, account: Account) -> None:
        self.name = name
        self.account = account
        self.connected = True
        self.is_owner = False
        self.congested = False
        """The client is not reading what it was sent, so nothing more is made for it."""
        self.waits: set[Job] = set()
        self.started: set[Job] = set()
        """The jobs that have begun and have no reply yet."""

    @abc.abstractmethod
    def answer(self, job: "Job", outcomes: list[object]) -> None:
        """Send a job's reply, unless it has had one."""

    @abc.abstractmethod
    def send(self, message: bytes) -> None:
        """Send an encoded message."""


class Deadline(NamedTuple):
    """How long a started job may wait, and what to say when that is over."""

    at: float
    error: CommandError


@dataclass(eq=False, slots=True)
class Job:
    session: ClientSession
    calls: list[JobCall]
    is_batch: bool
    size: int
    arrived: float
    outcomes: list[object] = field(default_factory=list)
    running: Running[object] | None = None
    """The long-running command that has begun and not ended."""
    deadline: Deadline | None = None
    after_reply: list[Callable[[], None]] = field(default_factory=list)
    pace: Pace | UnsetType = UNSET
    """How often it is checked, if it waits and is too expensive to check in every frame."""
    cost_ms: float | UnsetType = UNSET
    """That of one such check."""
    is_exact: bool = False
    answered: bool = False
    cancelled: bool = False

    @property
    def wants_reply(self) -> bool:
        return any(call.id is not UNSET for call in self.calls)

    def cancel(self) -> None:
        """Safe on any thread. What has yet to end gives `cancelled`."""
        self.cancelled = True
        for future in self.futures():
            future.cancel()

    def futures(self) -> list[Future[object]]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Future)]

    def cut_short(self, error: CommandError) -> list[object]:
        """The outcomes so far, and `error` for each call that now will not run."""
        rest = self.calls[len(self.outcomes) :]
        ended = [error if isinstance(each, Future) and not each.done() else settled(each) for each in self.outcomes]
        return [*ended, *(c.work if isinstance(c.work, CommandError) else error for c in rest)]


def cancelled() -> CommandError:
    return CommandError("cancelled", "The request was cancelled.")


def settled(outcome: object) -> object:
    """An outcome, with a future that is done replaced by what it gave."""
    if not isinstance(outcome, Future):
        return outcome
    if outcome.cancelled():
        return cancelled()
    if (error := outcome.exception()) is None:
        return outcome.result()
    return error if isinstance(error, CommandError) else failure("command_failed", "The command failed", error)
