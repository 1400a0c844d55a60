"""Inputs, and the tape that they are recorded on and replayed from.

An *input* is a function through which the game reads the outside. Its *readings* are kept under a *key*, in a
queue for each update, so one more call of one input does not shift the others. Only the game's own calls, on the
game's thread, are recorded and replayed. Any other goes to the real function.
"""

import atexit
import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from threading import get_ident, local
from types import FrameType, ModuleType
from typing import Any, NamedTuple, ParamSpec, TypeVar

import msgspec

from debugserver.recording.formats import Format
from debugserver.recording.inputs.loans import Loans
from debugserver.recording.inputs.plain import thaw
from debugserver.recording.patching.callers import is_games_thread, steers_game
from debugserver.recording.patching.wrapping import Layer, when_imported, wrap

P = ParamSpec("P")
T = TypeVar("T")


class InputCall(msgspec.Struct):
    """One call of an input."""

    tape: "Tape"
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    def argument(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)


class Last(NamedTuple):
    """A key's latest reading, or None; about how many seconds of play have passed since; and whether no update has."""

    plain: Any
    seconds: float
    is_fresh: bool


class Secret(NamedTuple):
    """A reading that is a credential."""

    what: str
    placeholder: Any
    """The plain data that a replay gets instead."""
    spellings: Sequence[str | bytes]
    """How the credential may turn up elsewhere."""
    may_encrypt: bool = True


class NoStandIn(Exception):
    """The game cannot go on without a real reading."""


def repeat_last(call: InputCall, last: Last) -> Any:
    return call.run() if last.plain is None else thaw(last.plain)


def nothing(call: InputCall, anything: object) -> None:
    return None


def run_anyway(call: InputCall, last: Last) -> Any:
    return call.run()


def give_up(call: InputCall, last: Last) -> Any:
    raise NoStandIn


@dataclass(frozen=True)
class Input:
    """How some functions are recorded and replayed. By default the result is kept, and a replay makes no call."""

    owner: str
    """A module, or `module:Class`."""
    names: str
    """The functions, with spaces between. One that this version of the library lacks is skipped."""
    record: Callable[[InputCall, Any], Any] | None = None
    """Turns a call's result into plain data, in place of `freeze`."""
    replay: Callable[[InputCall, Any], Any] = lambda call, plain: thaw(plain)
    """Turns that back into the result."""
    stand_in: Callable[[InputCall, Last], Any] = repeat_last
    """The result of a call that was not recorded, which changed code may make."""
    key: Callable[[str, InputCall], str | None] | None = None
    """Makes the key from the function's name and the call. With None for a key, the call is not recorded."""
    waits: Callable[[InputCall], float] | None = None
    """For how many seconds the call may block."""
    varies: bool = False
    """Whether libraries make more or fewer such calls on another machine, so that a spare one means nothing."""
    large: bool = False
    """Whether a reading is worth comparing with the last, so as not to store it again."""
    applies_to: Callable[[FrameType], bool] = steers_game
    secret: Callable[[InputCall, Any], Secret | None] | None = None
    """Says whether a call's plain reading must be withheld."""
    since: int = 2
    """The first format of the file that has its readings."""
    on_threads: bool = False
    """Whether other threads' calls are recorded too. Those of one key are given back in order, whenever they come."""
    is_handover: bool = False
    """Whether it is how threads hand things to each other, so that another thread's call reads nothing outside."""
    unsupported: str | None = None
    """For a source that cannot be recorded: what it is, for the message of a divergence. Its use is only noted."""


class Tape:
    """The recorder or the playback, as the patches see it."""

    replaying = False

    def __init__(self, format: Format, loans: Loans) -> None:
        self.format = format
        self.thread: int | None = get_ident()
        """The game's."""
        self.paused = 0
        """Above 0 while the game's thread runs something that a replay will not."""
        self.has_threads = False
        """Whether another thread may hand things to the game's."""
        self.has_workers = False
        """Whether the game has given work to a thread."""
        self.thread_writes = frozenset[str]()
        """The names of the attributes and variables that other threads write."""
        self.has_unrecorded = False
        """In a replay, whether the game has used something that cannot be recorded."""
        self.loans = loans
        self.signal_handlers: dict[int, Any] = {}
        """The game's own."""
        self.clock_resolution: float | None = None
        """In a replay on another platform, that of the recorded machine."""
        self.place_of: Callable[[str], str] = str
        """Where the file at a path really is, for a game that is recorded in a sandbox."""

    @property
    def is_active(self) -> bool:
        return not self.paused and get_ident() == self.thread

    @contextlib.contextmanager
    def pause(self) -> Iterator[None]:
        self.paused += 1
        try:
            yield
        finally:
            self.paused -= 1

    def read(self, spec: Input, key: str, call: InputCall) -> Any:
        """The result of one of the game's calls."""
        raise NotImplementedError

    def read_on_thread(self, spec: Input, key: str, call: InputCall) -> Any:
        """The same, for a call on another of the game's threads."""
        raise NotImplementedError

    def note_unrecorded(self, what: str) -> None:
        """The game is using something that cannot be recorded. Safe on any thread."""
        self.has_unrecorded = True

    def use_asset(self, path: str) -> None:
        """The game is loading a file whose content is not recorded."""

    def leave(self, status: int = 0) -> None:
        """The game is about to end its process, with no unwinding."""

    def signalled(self, number: int) -> None:
        """A signal's handler is about to run."""


current: Tape | None = None


def install(tape: Tape, specs: Iterable[Input]) -> None:
    global current
    current = tape
    atexit.register(globals().update, current=None)
    for spec in specs:
        if spec.since <= tape.format.version:
            when_imported(spec.owner.partition(":")[0], functools.partial(patch, tape, spec))


def patch(tape: Tape, spec: Input, module: ModuleType) -> None:
    path = spec.owner.partition(":")[2]
    owner = getattr(module, path, None) if path else module
    for name in spec.names.split():
        if hasattr(owner, name):
            key = f"{spec.owner.rpartition(':')[2].removeprefix('pygame.')}.{name}"
            is_property = inspect.isdatadescriptor(inspect.getattr_static(owner, name))
            make = _recorded_property if is_property else listener
            wrap(owner, name, Layer.BLACK_BOX, functools.partial(make, tape, spec, key))


def _recorded_property(tape: Tape, spec: Input, name: str, inner: Any) -> property:
    return property(listener(tape, spec, name, inner.__get__), inner.__set__, inner.__delete__, inner.__doc__)


def listener(tape: Tape, spec: Input, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """What stands in the place of one of an input's functions."""
    applies_to, make_key = spec.applies_to, spec.key

    def listen(*args: Any, **kwargs: Any) -> Any:
        if get_ident() != tape.thread:
            return _on_thread(spec, name, InputCall(tape, function, args, kwargs), sys._getframe(1))
        if tape.paused or not applies_to(sys._getframe(1)):
            return function(*args, **kwargs)
        call = InputCall(tape, function, args, kwargs)
        key = name if make_key is None else make_key(name, call)
        return function(*args, **kwargs) if key is None else tape.read(spec, key, call)

    def note(*args: Any, **kwargs: Any) -> Any:
        is_used = make_key is None or make_key(name, InputCall(tape, function, args, kwargs))
        if is_used and not (tape.paused and get_ident() == tape.thread) and applies_to(sys._getframe(1)):
            tape.note_unrecorded(str(spec.unsupported))
        return function(*args, **kwargs)

    return listen if spec.unsupported is None else note


_inside = local()


def _on_thread(spec: Input, name: str, call: InputCall, caller: FrameType | None) -> Any:
    tape = call.tape
    if not tape.has_threads or tape.thread is None or vars(_inside) or not is_games_thread(caller):
        return call.run()
    _inside.spec = spec
    try:
        key = name if spec.key is None else spec.key(name, call)
        if key is not None and spec.on_threads:
            return tape.read_on_thread(spec, key, call)
        if key is not None and spec.waits is None and spec.stand_in is not nothing and not spec.is_handover:
            tape.note_unrecorded(f"{name} on another thread")
        return call.run()
    finally:
        del _inside.spec


def also_run(call: InputCall, plain: Any) -> Any:
    """For `replay`: make the call for its effect, and give the recorded result whatever comes of it."""
    with contextlib.suppress(Exception):
        call.run()
    return thaw(plain)


OUTSIDE = Input("debugserver", "outside", on_threads=True)


def outside(fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `fn` and record its result, or its exception. A replay gives that back without calling `fn`.

    It is for whatever the black box does not know to record, such as a network, a sensor or a library written in
    C. With no black box it just calls.
    """
    if current is None or (current.paused and get_ident() == current.thread):
        return fn(*args, **kwargs)
    key, call = f"outside {getattr(fn, '__name__', type(fn).__name__)}", InputCall(current, fn, args, kwargs)
    result: T = (
        current.read(OUTSIDE, key, call) if current.is_active else _on_thread(OUTSIDE, key, call, sys._getframe())
    )
    return result
