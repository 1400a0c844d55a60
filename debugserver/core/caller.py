"""Who sent the command that is running."""

from collections.abc import Callable
from functools import partial

from msgspec import UNSET, UnsetType

from debugserver.core.budget import Budget, Pace
from debugserver.core.declare import Part, Resume, Running
from debugserver.core.jobs import ClientSession, Deadline, Job
from debugserver.core.options import Options
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_WAITS
from debugserver.protocol.messages import progress_update


class Caller(Part):
    def __init__(self, budget: Budget, post: Callable[[Callable[[], None]], None]) -> None:
        """`post` has the server's thread do something."""
        self._now = budget.clock.now
        self._post = post
        self.job: Job | None = None

    @property
    def client(self) -> str | None:
        """A name such as "client 3", or None while the game runs by itself."""
        return None if self.job is None else self.job.session.name

    @property
    def session(self) -> ClientSession:
        return self._running().session

    @property
    def in_batch(self) -> bool:
        return self._running().is_batch

    @property
    def pace(self) -> Pace | UnsetType:
        return self._running().pace

    @property
    def cost_ms(self) -> float | UnsetType:
        return self._running().cost_ms

    def check_exactly(self, is_exact: bool) -> None:
        """Have this call go on after every frame while it waits, whatever that costs."""
        self._running().is_exact = is_exact

    def may_run_code(self, options: Options) -> bool:
        return not options.read_only and (options.allow_eval or (self.job is not None and self.job.session.is_owner))

    def progress(self) -> Callable[[float, float, str], None]:
        """A function of `done`, `total` and `text` that tells the client how far this call is, on any thread."""
        job = self._running()
        id = job.calls[len(job.outcomes)].id

        def tell(done: float, total: float, text: str = "") -> None:
            if id is not UNSET and not job.answered and not job.session.congested:
                self._post(partial(job.session.send, progress_update(id, done, total, text)))

        return tell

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
            job.deadline = Deadline(self._now() + seconds, error)
            job.session.waits.add(job)
        else:
            raise CommandError("limit", f"A connection may have {MAX_WAITS} waits at once. Let some end first.")

    def until(self, go_on: Callable[[], bool]) -> Running[None]:
        """Call `go_on` between frames, as the budget allows, until it says that it is done. A batch is never split."""
        while not go_on():
            if not self.in_batch:
                yield Resume.ON_CHANGE

    def _running(self) -> Job:
        assert self.job is not None, "No command is running."
        return self.job
