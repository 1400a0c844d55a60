"""Who sent the command that is running."""

from collections.abc import Callable
from time import perf_counter

from debugserver.core.declare import Part
from debugserver.core.jobs import Deadline, Job, Session
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_WAITS


class Caller(Part):
    def __init__(self) -> None:
        self.job: Job | None = None

    @property
    def client(self) -> str | None:
        """A name such as "client 3", or None while the game runs by itself."""
        return None if self.job is None else self.job.session.name

    @property
    def session(self) -> Session:
        return self._running().session

    @property
    def in_batch(self) -> bool:
        return self._running().is_batch

    def after_reply(self, action: Callable[[], None]) -> None:
        """Run `action` on the game's thread, once the reply is on its way."""
        self._running().after_reply.append(action)

    def give_up_after(self, seconds: float, error: CommandError) -> None:
        """Limit a long-running command. The server's thread keeps the time, since the game may hang.

        A later call only brings the error up to date.
        """
        job = self._running()
        if job.deadline is not None:
            job.deadline = Deadline(job.deadline.at, error)
        elif len(job.session.waits) < MAX_WAITS:
            job.deadline = Deadline(perf_counter() + seconds, error)
            job.session.waits.add(job)
        else:
            raise CommandError("limit", f"A connection may have {MAX_WAITS} waits at once. Let some end first.")

    def _running(self) -> Job:
        assert self.job is not None, "No command is running."
        return self.job
