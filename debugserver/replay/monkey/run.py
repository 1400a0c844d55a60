"""One run: this process plays the game once, contained as a replay is, says how that ended, and exits."""

import _thread
import faulthandler
import mmap
import os
import re
import struct
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple, NoReturn

from debugserver.core import scopes
from debugserver.core.options import Options
from debugserver.core.ownership import is_games
from debugserver.core.registry import CommandRegistry
from debugserver.inspection.mirrored import fill
from debugserver.inspection.query.filters import EntityFilter
from debugserver.live import adapters
from debugserver.live.window.keys import KeyNames
from debugserver.protocol.errors import CommandError
from debugserver.recording.file.entries import HANG
from debugserver.recording.formats import CURRENT
from debugserver.recording.inputs.tape import Input, InputCall
from debugserver.recording.patching import hashes, seeding
from debugserver.recording.patching.display import before_each, before_each_flip, has_window
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.virtual_devices import Devices
from debugserver.recording.patching.wrapping import Layer, original, when_imported, wrap
from debugserver.recording.program import Program
from debugserver.recording.record_actions import ActionRecordSession
from debugserver.recording.sandbox.guard import Sandbox
from debugserver.recording.session import crash_of
from debugserver.replay.monkey.presses import MOUSE_BUTTONS, Press
from tecs import World
from tecs.introspect import Monitor, Transition, View

RECORDING, OUTPUT, PROGRESS = "run.replay", "output.txt", "progress"
COUNTS = struct.Struct("qq")
"""An outcome's `frames` and `frame`, kept in the file `PROGRESS` for a run that dies in C."""

NO_END = "A frame did not end"

_LOADING_SECONDS = 60
_LOOK_SECONDS = 0.05
_ALARM_LATE_SECONDS = 0.5
_MOST_FLUSHES = 64
# A loop that reads events and shows nothing, waiting for a key, has had a frame after this many readings.
_IDLE_READINGS = 8

Kind = Literal["crash", "hang", "never"]
_now, _sleep, _exit = original(time, "monotonic"), original(time, "sleep"), original(os, "_exit")


class Plan(NamedTuple):
    argv: list[str]
    """As for `python`: a script or `-m` and a module, and then the game's own."""
    never: str | None
    seed: int
    presses: list[Press]
    frames: int
    seconds: float
    """After so long it ends, at the end of a frame."""
    patience: float
    """How long a frame lasts before it is a hang."""
    expected: "tuple[Kind, int] | None" = None
    """The failure that is to be recorded, and after how many frames it comes."""


class Fault(NamedTuple):
    kind: Kind
    error: str
    file: str | None
    line: int | None
    function: str | None = None

    @property
    def likeness(self) -> tuple[object, ...]:
        """Equal for two runs that have met the same bug."""
        return self.kind, self.error.partition(":")[0], self.file, self.function if self.kind == "hang" else self.line


@dataclass
class Outcome:
    fault: Fault | None = None
    frames: int = 0
    """Played, on any screen. `frame` is the world's own count."""
    frame: int = 0
    has_quit: bool = False
    has_world: bool = False
    refusal: str | None = None
    """What the sandbox kept the game from, which ended the run."""
    bad_filter: CommandError | None = None
    created: set[str] = field(default_factory=set)
    reached: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    """Those that the game's source names."""
    sources: set[str] = field(default_factory=set)
    window: tuple[int, int] = (1, 1)
    output: str = ""


class _Session(ActionRecordSession):
    """Follows the game's world, and gives it no server."""

    run: "Playthrough"
    _is_near_end = False

    def server_starting(self, world: World, options: Options, catalog: CommandRegistry) -> None:
        super().server_starting(world, options, catalog)

    def _follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        super()._follow(world, options, catalog)
        self.run.follow(world)

    def source_of(self, module: str, file: str) -> bytes:
        self.run.read_source(file, text := super().source_of(module, file))
        return text

    def expect(self, kind: Kind) -> None:
        """Write each thing at once from now on, since a fault in C leaves no chance to."""
        self._is_near_end = True
        if kind == "hang":
            self._mark("stop", HANG)
        self.flush()

    def read(self, spec: Input, key: str, call: InputCall) -> Any:
        result = super().read(spec, key, call)
        if self._is_near_end and self.points < _MOST_FLUSHES:
            self.flush()
        return result

    def between_frames(self) -> None:
        super().between_frames()
        if self._is_near_end:
            self.flush()


class Playthrough(Monitor):
    def __init__(self, plan: Plan, scratch: str, report: Callable[[Outcome], None]) -> None:
        self._plan, self._scratch, self._report = plan, scratch, report
        self._outcome = Outcome()
        first, *rest = plan.argv
        self._program = Program.of_module(rest[0], rest[1:]) if first == "-m" else Program.of_script(first, rest)
        self._box = _Session(self._program, self._program.title, is_shipped=False)
        self._box.run = self
        self._world: World | None = None
        self._never: EntityFilter | None = None
        self._rig: tuple[Devices, KeyNames] | None = None
        self._starts: dict[int, list[Press]] = defaultdict(list)
        for press in plan.presses:
            self._starts[press.frame].append(press)
        self._down: list[tuple[int, tuple[Any, ...]]] = []
        self._readings = 0
        self._is_counted = False
        """Whether a world's frame has ended since the last flip."""
        self._thread = threading.get_ident()
        self._ends_at = _now() + plan.seconds
        self._ending = threading.Lock()
        with open(os.path.join(scratch, PROGRESS), "w+b") as file:
            file.truncate(COUNTS.size)
            self._counts = mmap.mmap(file.fileno(), COUNTS.size)

    def play(self) -> NoReturn:
        plan, box = self._plan, self._box
        _redirect_streams(os.path.join(self._scratch, OUTPUT))
        seeding.install(plan.seed)
        clock.is_racing = True
        if plan.expected is not None:
            box.start(lambda: Path(self._scratch, RECORDING), plan.seed)
        else:
            box.stand_by()
            hashes.install(CURRENT)  # A set of objects must have the order that it will have when recorded.
        sandbox = Sandbox(self._scratch, self._refused, lambda what: None)
        sandbox.install()
        box.place_of = sandbox.overlay.to_read
        adapters.install(box)
        scopes.offer(box.modules)
        when_imported("pygame", self._patch)
        wrap(os, "_exit", Layer.LOOP, lambda inner: lambda status: self._exited(None))
        threading.excepthook = lambda args: self._exited(args.exc_value) if self._is_games_thread() else None
        _thread.start_new_thread(self._watch, ())
        try:
            self._program.run(box.source_of)
            for thread in threading.enumerate():  # The game's loop may be on another.
                if thread.ident == self._thread != threading.get_ident():
                    thread.join()
        except BaseException as error:
            self._exited(error)
        self._exited(None)

    # What the game is made of

    def follow(self, world: World) -> None:
        if self._world is not None:
            self._note_states()
            self._world.remove_monitor(self)
        self._world, self._never, self._thread = world, None, threading.get_ident()
        self._outcome.has_world = True
        clock.follow(world)
        world.add_monitor(self)
        self._note_states()

    def read_source(self, file: str, text: bytes) -> None:
        self._outcome.sources.add(file)
        self._outcome.keys.update(name.decode().lower() for name in re.findall(rb"\bK_(\w+)", text))
        if re.search(rb"\bMOUSE|\bmouse\.get_p", text):
            self._outcome.keys.update(MOUSE_BUTTONS)

    def transition_started(self, transition: Transition) -> None:
        if transition.state is not None:
            self._outcome.reached.add(transition.state)

    def _note_states(self) -> None:
        if self._world is not None:
            self._outcome.created.update(View(self._world).states())
            self._outcome.reached.update(self._world.list_states())

    # Frames and input

    def _patch(self, pygame: Any) -> None:
        before_each_flip(pygame, self._flipping)
        before_each(pygame.event, ["get", "poll", "wait", "pump"], self._reading)

    def _is_games_thread(self) -> bool:
        return threading.get_ident() == self._thread

    def frame_finished(self) -> None:
        if self._plan.never is not None:
            self._check(self._plan.never)
        self._is_counted = True
        self._next_frame()

    def _flipping(self) -> None:
        is_counted, self._is_counted = self._is_counted, False
        if not (is_counted or self._box.is_busy) and self._is_games_thread():
            self._next_frame()

    def _reading(self) -> None:
        self._readings += 1
        if self._readings > _IDLE_READINGS + 2 * len(self._down) and self._is_games_thread():
            self._next_frame()

    def _next_frame(self) -> None:
        frame = self._outcome.frames = self._outcome.frames + 1
        self._readings = 0
        COUNTS.pack_into(self._counts, 0, frame, frame if self._world is None else self._world.frame)
        if frame == 1:
            self._set_alarm()
        if self._plan.expected is not None and frame == self._plan.expected[1]:
            self._box.expect(self._plan.expected[0])
        if frame >= self._plan.frames or _now() > self._ends_at:
            self._end(None)
        if not ((self._down or frame in self._starts or self._rig is None) and has_window()):
            return
        pygame = sys.modules["pygame"]
        devices, names = self._rig = self._rig or (Devices(pygame), KeyNames(pygame))
        self._outcome.window = pygame.display.get_surface().get_size()
        devices.end_frame(button for end, buttons in self._down if end > frame for button in buttons)
        for end, buttons in self._down:
            if end == frame:
                devices.release(buttons)
        self._down = [each for each in self._down if each[0] >= frame]  # One frame more, to clear `just_released`.
        for press in self._starts.get(frame, ()):
            if press.x is not None and press.y is not None:
                devices.move((press.x, press.y))
            try:
                buttons = names.chord(press.key)
            except CommandError:  # A name of the game's own that starts with `K_`.
                continue
            devices.press(buttons)
            self._down.append((frame + press.frames, buttons))

    # Endings

    def _check(self, text: str) -> None:
        assert self._world is not None
        try:
            with self._box.pause():
                if self._never is None or self._never.is_partial:
                    fill(self._world)
                    self._never = EntityFilter(View(self._world), text, allow_world=True, lenient=True)
                holds = self._never.holds()
        except CommandError as error:
            self._outcome.bad_filter = error
            self._end(None)
        if holds:
            self._box.flush()
            self._end(Fault("never", f"{text} matches", None, None))

    def _exited(self, ending: BaseException | None) -> NoReturn:
        self._box.finish(ending)
        error = crash_of(ending)
        places = [] if error is None else list(traceback.walk_tb(error.__traceback__))
        if not isinstance(error, Exception) or (type(error) is EOFError and "when reading a line" in str(error)):
            self._outcome.has_quit = True
            self._end(None)
        text = traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0].strip()
        self._end(self._fault("crash", text, places))

    def _refused(self, what: str) -> None:
        self._outcome.refusal = what
        self._end(None)

    def _set_alarm(self) -> float:
        """For a hang in C, which lets no other thread run. Gives the patience."""
        patience = self._plan.patience if self._outcome.frames else _LOADING_SECONDS
        faulthandler.dump_traceback_later(patience + _ALARM_LATE_SECONDS, exit=True, file=2)
        return patience

    def _watch(self) -> None:
        frames, since, places = -1, _now(), None
        while True:
            patience = self._set_alarm()
            _sleep(_LOOK_SECONDS)
            if frames != self._outcome.frames:
                frames, since, places = self._outcome.frames, _now(), None
            elif _now() - since > patience / 2 and (top := sys._current_frames().get(self._thread)):
                # The loop is in the innermost call that has lasted.
                seen = dict(reversed(list(traceback.walk_stack(top))))
                places = {call: min(line, seen[call]) for call, line in (places or seen).items() if call in seen}
                if _now() - since > patience:
                    self._box.flush()
                    self._end(self._fault("hang", NO_END, [*places.items()]))

    def _fault(self, kind: Kind, error: str, places: list[tuple[FrameType, int]]) -> Fault:
        for frame, line in reversed(places):
            if is_games(frame):
                return Fault(kind, error, self._program.relative(frame.f_code.co_filename), line, frame.f_code.co_name)
        return Fault(kind, error, None, None)

    def _end(self, fault: Fault | None) -> NoReturn:
        self._ending.acquire()
        outcome, never = self._outcome, self._never
        outcome.fault, outcome.frame = fault, outcome.frames if self._world is None else self._world.frame
        self._note_states()
        if self._world is not None and never is not None and fault is None:
            try:  # The game has shown what it has, so a misspelling can be told.
                EntityFilter(View(self._world), never.text, allow_world=True)
            except CommandError as error:
                outcome.bad_filter = error
        self._report(outcome)
        _exit(0)
        raise AssertionError


def _redirect_streams(output: str) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), 2)
    faulthandler.enable(2)
