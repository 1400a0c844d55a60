"""Reading work that proves long, spread over frames so that its answer still describes one moment.

It is attempted on the live world. If it has not ended after a first slice, the moment is *captured*, and the work
starts again on a scratch world made from the capture, while the game goes on.
"""

import contextlib
import gc
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from functools import cached_property, partial
from time import perf_counter

from debugserver.core.declare import Read
from debugserver.inspection.garbage import CollectorPaused
from debugserver.inspection.slicing import Overdue, Task, attempt, yield_to_game
from tecs import Checkpoint
from tecs.introspect import View

# A read that takes longer would visibly stall the game, so the world is captured and the read is spread over frames.
FIRST_SLICE_SECONDS = 0.06
# About what capturing an entity takes. It is not worth doing for work that would end sooner.
_CAPTURE_SECONDS = 4e-7


class _CollectorHold:
    """Puts off automatic garbage collection while any long read is under way.

    A scratch world is many objects that soon go. They would set off full collections, each one a stall.
    """

    def __init__(self) -> None:
        self._reads: set[Future[object]] = set()
        self._threshold = 0
        self._lock = threading.Lock()

    def until_done(self, read: Future[object]) -> None:
        with self._lock:
            if not self._reads:
                self._threshold = gc.get_threshold()[0]
                gc.set_threshold(0)
            self._reads.add(read)
        read.add_done_callback(self._release)

    def _release(self, read: Future[object]) -> None:
        with self._lock:
            self._reads.discard(read)
            if not self._reads and not gc.get_threshold()[0]:  # Unless the game has set its own meanwhile.
                gc.set_threshold(self._threshold)


_collector = _CollectorHold()


class SlicedRead(Future[object]):
    def __init__(self, work: Callable[[], object]) -> None:
        super().__init__()
        self._task: Task | None = Task(work)
        _collector.until_done(self)

    def advance(self, seconds: float) -> None:
        """Run one slice, or unwind the work if it was cancelled."""
        if self._task is None:
            return
        if self.cancelled():
            self._task.cancel()
            return
        with contextlib.suppress(InvalidStateError):  # Cancelled meanwhile.
            try:
                if self._task.advance(seconds):
                    result, self._task = self._task.result, None  # The capture goes before the collector comes back.
                    self.set_result(result)
            except Exception as error:
                self.set_exception(error)


class SharedCapture:
    """The world as it stands for the calls of one job, which share a first slice and a capture."""

    def __init__(self, view: View, idle_until: float, is_wanted: Callable[[], bool]) -> None:
        """Until `idle_until` the game has nothing else to do, so nothing is gained by capturing."""
        self._view = view
        self._idle_until = idle_until
        self._is_wanted = is_wanted
        self._began = perf_counter()
        self._capture: Checkpoint | None = None

    def read(self, work: Read[object]) -> object:
        """The work's result, or a `SlicedRead` of it."""
        with CollectorPaused():  # Or a collection of what an attempt made would come on top of the capture.
            return self._read(work)

    def _read(self, work: Read[object]) -> object:
        view = self._view
        if self._capture is None:
            with contextlib.suppress(Overdue):
                return attempt(partial(work.function, view), self._is_overdue)

        def read_capture() -> object:
            with view.opened(capture, yield_to_game) as then:
                return work.function(then)

        read = SlicedRead(read_capture)  # First, to hold the collector.
        try:
            capture = self._capture = self._capture or view.capture()
        except BaseException:
            read.cancel()
            raise
        return read

    def _is_overdue(self) -> bool:
        now = perf_counter()
        return now >= self._began + FIRST_SLICE_SECONDS and (now >= self._capture_pays_at or not self._is_wanted())

    @cached_property
    def _capture_pays_at(self) -> float:
        return max(self._idle_until, self._began + len(self._view.world) * _CAPTURE_SECONDS)
