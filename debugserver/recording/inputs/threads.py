"""What other threads hand to the game's, and how far they have got. They run again in a replay, on their own time."""

import contextlib
import functools
import math
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from debugserver.recording.inputs import thread_time
from debugserver.recording.inputs.plain import Unrecordable, freeze_unless_large, has_loan, thaw
from debugserver.recording.inputs.tape import Input, InputCall, Last, Tape, also_run, give_up, nothing, run_anyway
from debugserver.recording.inputs.thread_writes import attributes_written_by, names_of_containers
from debugserver.recording.patching.callers import is_tools
from debugserver.recording.patching.wrapping import Layer, wrap


def await_thread(tape: Tape, arrived: Callable[[], object]) -> None:
    """Give the game's other threads time to do what they had done by now in the recorded run."""
    thread_time.wait_for(tape, lambda: arrived() or threading.active_count() == 1)


def _if_threads(name: str, call: InputCall) -> str | None:
    return name if call.tape.has_threads else None


def _replay_item(call: InputCall, plain: Any) -> Any:
    inbox = call.args[0]
    try:
        item = thaw(plain, call.tape.loans)
    except Unrecordable:  # Such as a picture from a thread that loads them, which runs in a replay too.
        thread_time.wait_for(call.tape, inbox.qsize)
        return inbox.get(timeout=thread_time.PATIENCE_SECONDS)
    if has_loan(plain):  # It is the game's own object, which that thread may still be filling.
        await_thread(call.tape, inbox.qsize)
    with contextlib.suppress(queue.Empty):  # Or a bounded queue would fill, and block whoever puts.
        inbox.get_nowait()
    return item


def _blocks(call: InputCall) -> bool:
    return call.function.__name__ == "get" and bool(call.argument(1, "block", True))


def _no_item(call: InputCall, last: Last) -> Any:
    if _blocks(call) and call.argument(2, "timeout") is None:
        give_up(call, last)
    raise queue.Empty


def _queue_sources(owner: str) -> Iterator[Input]:
    yield Input(
        owner,
        "get get_nowait",
        record=lambda call, item: freeze_unless_large(item, call.tape.loans),
        replay=_replay_item,
        stand_in=_no_item,
        key=_if_threads,
        waits=lambda call: math.inf if _blocks(call) else 0,
    )
    yield Input(owner, "empty", stand_in=lambda call, last: True, key=_if_threads, is_handover=True)
    yield Input(owner, "qsize full", stand_in=lambda call, last: 0, key=_if_threads, is_handover=True)
    yield Input(owner, "task_done", replay=also_run, stand_in=nothing, key=_if_threads, is_handover=True)


def _progress(owner: str, names: str, finished: bool, has_finished: Callable[[Any], bool]) -> Input:
    """A question about another thread's work. That thread runs in a replay too, and must have got as far."""

    def replay(call: InputCall, answer: bool) -> bool:
        if answer is finished and not has_finished(subject := call.args[0]):
            thread_time.wait_for(call.tape, lambda: has_finished(subject), subject)
        return answer

    def waits(call: InputCall) -> float:
        seconds: float | None = call.argument(1, "timeout") if call.function.__name__ == "wait" else 0
        return math.inf if seconds is None else seconds

    return Input(owner, names, replay=replay, stand_in=run_anyway, waits=waits)


INPUTS = [
    _progress("threading:Thread", "is_alive", False, lambda thread: not thread.is_alive()),
    _progress("threading:Event", "is_set wait", True, threading.Event.is_set),
    _progress("concurrent.futures:Future", "done", True, lambda future: future.done()),
    *_queue_sources("queue:Queue"),
    *_queue_sources("queue:SimpleQueue"),
]


def install(tape: Tape) -> None:
    wrap(threading.Thread, "start", Layer.BLACK_BOX, functools.partial(_starting, tape))
    wrap(ThreadPoolExecutor, "submit", Layer.BLACK_BOX, functools.partial(_submitting, tape))
    for owner, name in ((queue.Queue, "put"), (queue.SimpleQueue, "put"), (queue.SimpleQueue, "put_nowait")):
        wrap(owner, name, Layer.BLACK_BOX, functools.partial(_lending, tape))
    if tape.replaying:
        thread_time.install(tape)


def _starting(tape: Tape, inner: Callable[..., None]) -> Callable[..., None]:
    def start(thread: threading.Thread) -> None:
        if tape.is_active and not is_tools(sys._getframe(1)):
            own = vars(thread)
            _note_work(tape, own.get("_target") or own.get("function") or thread.run, (*(own.get("_args") or ()),))
        inner(thread)

    return start


def _submitting(tape: Tape, inner: Callable[..., Any]) -> Callable[..., Any]:
    def submit(pool: object, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if tape.is_active and not is_tools(sys._getframe(1)):
            _note_work(tape, fn, args, is_pooled=True)
        return inner(pool, fn, *args, **kwargs)

    return submit


def _note_work(tape: Tape, function: object, arguments: tuple[object, ...], is_pooled: bool = False) -> None:
    tape.has_threads |= not is_pooled  # A pool that needs a thread starts one.
    if tape.format.lends_more and not _is_pools(function):
        tape.loans.lend(arguments)
    tape.has_workers = True
    tape.thread_writes |= attributes_written_by(function, *arguments) | names_of_containers(function, *arguments)


def _is_pools(function: object) -> bool:
    """A pool starts more or fewer threads, by how busy they are."""
    return str(getattr(function, "__module__", "")).startswith("concurrent.")


def _lending(tape: Tape, inner: Callable[..., None]) -> Callable[..., None]:
    def put(self: object, item: object, *args: Any, **kwargs: Any) -> None:
        if tape.has_threads and tape.is_active and not is_tools(sys._getframe(1)):
            tape.loans.lend(item)
        inner(self, item, *args, **kwargs)

    return put
