"""What the two threads share about a client's work.

A *session* is one client. A *call* is one request, checked and ready to run. A *job* is the calls of one
message, which run together and get one reply. An *outcome* is a call's result or its `CommandError`.
"""

import abc
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import UNSET, UnsetType

from debugserver.core.declare import Command, Running
from debugserver.protocol.errors import CommandError
from debugserver.protocol.messages import RequestId


class Invocation(NamedTuple):
    command: Command
    arguments: dict[str, Any]


class Call(NamedTuple):
    id: RequestId | UnsetType
    work: Invocation | CommandError
    """An error where the request was refused on sight."""


class Session(abc.ABC):
    """The game's thread reads these fields, and reaches the methods only through the outbox."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.connected = True
        self.congested = False
        """The client is not reading what it was sent, so nothing more is made for it."""
        self.held_until = -math.inf
        """The throttle lets it go on at this time."""
        self.waits: set[Job] = set()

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
    session: Session
    calls: list[Call]
    is_batch: bool
    size: int
    arrived: float
    outcomes: list[object] = field(default_factory=list)
    running: Running[object] | None = None
    """The long-running command that has begun and not ended."""
    deadline: Deadline | None = None
    after_reply: list[Callable[[], None]] = field(default_factory=list)
    answered: bool = False

    @property
    def wants_reply(self) -> bool:
        return any(call.id is not UNSET for call in self.calls)

    def cut_short(self, error: CommandError) -> list[object]:
        """The outcomes so far, and `error` for each call that now will not run."""
        rest = self.calls[len(self.outcomes) :]
        return [*self.outcomes, *(c.work if isinstance(c.work, CommandError) else error for c in rest)]
