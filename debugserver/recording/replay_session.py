"""Plays a recording back in this process: it runs the program again, and answers its sources from the file."""

import contextlib
import importlib
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NoReturn

import msgspec

from debugserver.core.cpython import clock_resolution, untraced
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.inspection.mirrored import SearchedWorld
from debugserver.inspection.query import variables
from debugserver.protocol.errors import CommandError
from debugserver.recording import hooks, locating
from debugserver.recording.checksums.per_update import Checksums, WorldPart
from debugserver.recording.diagnosis import Diagnosis
from debugserver.recording.driver import Doubt, Driver, Mismatch, Reason
from debugserver.recording.file import entries
from debugserver.recording.file.cursor import Cursor, Raised
from debugserver.recording.file.stored import value_of
from debugserver.recording.file.summary import Summary
from debugserver.recording.inputs import machine, pygame_basics, standard
from debugserver.recording.inputs.loans import Loans
from debugserver.recording.inputs.plain import Unrecordable, thaw_error
from debugserver.recording.inputs.privacy import Withheld
from debugserver.recording.inputs.tape import OUTSIDE, Input, InputCall, Last, NoStandIn
from debugserver.recording.patching import imports
from debugserver.recording.patching.callers import Role, games_line, roles
from debugserver.recording.recorded_code import RecordedCode
from debugserver.recording.replay_actions import ActionReplayer
from debugserver.recording.sandbox import after_fork
from debugserver.recording.sandbox.guard import Sandbox
from debugserver.recording.session import POLL, Session, crash_of
from tecs import World
from tecs.introspect import System, View

__all__ = ["Doubt", "Driver", "Mismatch", "ReplaySession"]

# A game that asks this often in one update for what was never recorded is waiting for something that will not come.
_MOST_SPARE_READINGS = 20_000
_TRUST = "The file is from another machine. If you trust whoever sent it, replay it with --trust."


class ReplaySession(Session):
    replaying = True

    def __init__(self, summary: Summary, driver: Driver, trust: bool = False, todays_code: bool = False) -> None:
        """Raises a `CommandError` if the recorded program or its source is not to be had."""
        super().__init__(
            locating.find_program(summary),
            summary.format,
            Loans(summary.format.most_loans),
            [summary.header.home, summary.header.folder],
        )
        if summary.header.platform != sys.platform:
            self.clock_resolution = clock_resolution(summary.header.platform, summary.header.python)
        self.summary = summary
        self.home = Path(self.program.home)
        self.strict = not todays_code
        """Make it False once the code is not the recorded code. The game may then end otherwise, or not at all."""
        self.takes_checksums = True
        self.mismatch: Mismatch | None = None
        self.variables_mismatch: Mismatch | None = None
        """One that leaves the world as recorded, and so does not stop the replay."""
        self.doubt: Doubt | None = None
        self._variables_agreed, self._variables_differ = -1, False
        self.verified_update = -1
        """The last update that checksums have shown to be as recorded. It is one past the last once all are."""
        self.environment_reads: dict[str, tuple[int, str | None, str]] = {}
        """The update, system and line at which the game last read each environment variable."""
        self._driver = driver
        self._is_trusted = trust or summary.local
        self.code = RecordedCode(self.program, summary, todays_code)
        self._diagnosis = Diagnosis(self.program, summary, todays_code)
        self.cursor = Cursor(summary)
        self._last: dict[str, tuple[Any, int]] = {}
        self._spare = 0
        self._thread_places: dict[str, Iterator[int]] = {}
        self.halt: str | None = None
        """Why the game could not go on."""
        self.failing_exit: str | None = None
        """The call by which the game ended with a failure, if it did."""
        self._repeater = ActionReplayer(self, driver)
        self._before: Callable[[], object] | None = None
        self._sandbox: Sandbox | None = None

    def run(self, scratch: str, before: Callable[[], object] = lambda: None) -> NoReturn:
        """Run the program, on the main thread. From now on this process can write only in the folder `scratch`.

        `before` is called when the game's inputs have been patched.
        """
        self._before = before
        self._sandbox = sandbox = Sandbox(scratch, self._diagnosis.note_refusal, self.require_trust)
        pygame_basics.silence(sandbox.overlay.folder)
        self.program.claim()
        self.code.claim()
        sandbox.install()
        imports.install(self._source_of)
        imports.RecordedModules(self.code.modules())
        after_fork.survive(sandbox.overlay)
        hooks.box = self
        sys.breakpointhook = self._breakpoint
        if not self.summary.header.is_shipped:
            self.listen()
        ending: BaseException | None = None
        try:
            self.program.run(self._source_of)
        except BaseException as error:
            ending = error
        for thread in threading.enumerate():
            if thread.ident == self.thread and thread is not threading.current_thread():
                thread.join()
        self._end(ending)

    def listen(self) -> None:
        """Begin to replay the game's inputs. A game that recorded itself began at its call of `blackbox`."""
        before, self._before = self._before, None
        if before is not None:
            self._listen(self.summary.header.seed)
            if (header := self.summary.header).zone is None:
                standard.watch_environment(self, self._environment_read)
            else:
                machine.pretend(header.platform, header.zone)
            before()

    def close(self) -> None:
        """Delete the scratch folder. End the process with `os._exit`, since the game cannot be unwound."""
        if self._sandbox is not None:
            self._sandbox.overlay.close()

    @property
    def verified_to(self) -> int:
        """The frame of `verified_update`."""
        frames, end = self.summary.frames, self.summary.end
        if end is not None and self.verified_update >= len(frames):
            return end.frame
        return frames[min(max(0, self.verified_update), len(frames) - 1)] if frames else 0

    @property
    def differences(self) -> list[str]:
        """How this machine and the game's assets differ from what was recorded, as far as has been seen."""
        return self._diagnosis.differences

    def changed_assets(self) -> list[str]:
        with self.pause():
            self._diagnosis.check_assets(self.cursor.assets)
        return list(self._diagnosis.assets)

    @property
    def scratch(self) -> str | None:
        """The folder that the game's writes go to."""
        return None if self._sandbox is None else self._sandbox.overlay.folder

    def permit(self, *events: str) -> contextlib.AbstractContextManager[None]:
        """See `Sandbox.permit`."""
        return contextlib.nullcontext() if self._sandbox is None else self._sandbox.permit(*events)

    def require_trust(self, what: str) -> None:
        if not self._is_trusted:
            self._halt("unrecorded_input", f"{what} {_TRUST}")

    # Inputs

    def read(self, spec: Input, key: str, call: InputCall) -> Any:
        cursor = self.cursor
        if cursor.actions:
            self._repeater.run_due(late=True)
        if not cursor.readings.get(key):
            return self._read_spare(spec, key, call)
        self.points += 1
        try:
            plain = cursor.take(key)
        except (msgspec.DecodeError, ValueError, TypeError) as problem:
            self._halt(None, f"The file's reading of {key} is damaged: {problem}.")
        if type(plain) is Withheld:
            plain = self._in_place_of(plain)
        if cursor.is_cut:
            self._stop_if_spent()
        self.paused += 1
        try:
            if type(plain) is not Raised:
                self._last[key] = (plain, self.update)
                return spec.replay(call, plain)
            error = thaw_error(plain.error)
        except Unrecordable as problem:
            self._halt("unrecorded_input", f"At {games_line(sys._getframe())} the game was given {problem}.")
        except Exception as problem:
            self._halt(None, f"What {key} gave at {games_line(sys._getframe())} cannot be replayed: {problem!r}.")
        finally:
            self.paused -= 1
        raise error

    def read_on_thread(self, spec: Input, key: str, call: InputCall) -> Any:
        readings = self.summary.thread_readings.get(key, [])
        place = min(next(self._thread_places.setdefault(key, itertools.count())), len(readings) - 1)
        # None stands for the same as before.
        found = (value for each in reversed(readings[: place + 1]) if (value := value_of(each)) is not None)
        match next(found, None):
            case None:
                return call.run()
            case ["raised", error]:
                raise thaw_error(error)
            case ["withheld", withheld]:
                return spec.replay(call, self._in_place_of(msgspec.convert(withheld, Withheld)))
            case ["value", plain] | plain:
                return spec.replay(call, plain)

    def _breakpoint(self, *args: object, **kwargs: object) -> None:
        """If pdb served the recorded one, it is given the same commands again. Any other debugger left no trace."""
        if self.cursor.readings.get("builtins.input"):
            importlib.import_module("pdb").Pdb().set_trace(sys._getframe(1))
        elif not self.strict:
            self._halt(None, f"The game stops for a debugger at {games_line(sys._getframe())}.")

    def _in_place_of(self, withheld: Withheld) -> Any:
        if (plain := self.summary.reveal(withheld)) is not None:
            return plain
        self._diagnosis.note_withheld(withheld.what)
        return withheld.placeholder

    def _read_spare(self, spec: Input, key: str, call: InputCall) -> Any:
        if self._is_running_out and not (spec.varies and self.cursor.has_more):
            self._run_out()
            return self.read(spec, key, call)
        self._spare += 1
        plain, update = self._last.get(key, (None, 0))
        if not spec.varies:
            self._diagnosis.note_spare(key, games_line(sys._getframe()))
        self.paused += 1
        try:
            if self._spare > _MOST_SPARE_READINGS or (self.strict and spec is OUTSIDE and plain is None):
                raise NoStandIn
            seconds = max(0, self.update - update) / 60 + self._spare / 10_000
            return spec.stand_in(call, Last(plain, seconds, update == self.update))
        except NoStandIn:
            self._halt(None, f"The game waits for {key}, of which the recording has no more.")
        finally:
            self.paused -= 1

    def _environment_read(self, name: str, line: str) -> None:
        system = None if self.world is None else View(self.world).running_system
        self.environment_reads[name] = (self.update, None if system is None else system.name, line)

    def _note_library(self, name: str, version: str) -> None:
        self._diagnosis.note_library(name, version)

    def leave(self, status: int = 0) -> None:
        self.failing_exit = f"os._exit({status})" if status else None
        self._end(None)

    def _source_of(self, module: str, file: str) -> bytes:
        return self.code.load(module, file, as_recorded=self.strict)

    def _replay_edits(self, call: InputCall, plain: Any) -> dict[str, bytes]:
        try:
            return self.code.edits(msgspec.convert(plain, list[entries.SourceFile]))
        except CommandError as refusal:
            self._halt("code_changed", refusal.message)

    # The debugger's actions

    def server_starting(self, world: World, options: Options, catalog: CommandRegistry) -> None:
        if not self.paused:
            super().server_starting(world, options, catalog)

    def _follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        self._repeater.run_due(late=True)
        super()._follow(world, options, catalog)
        with self.pause():
            self._driver.follow(world, options, catalog)
        self.points += 1
        self._repeater.run_due(late=False)

    def poll(self, serve: Callable[[], bool]) -> bool:
        if not self.is_active or self.is_busy or roles[sys._getframe(2).f_code.co_filename] is Role.TOOL:
            return False
        self._pass_point()
        return bool(self.read(POLL, "poll", InputCall(self, bool, (), {})))

    def _pass_point(self) -> None:
        self._repeater.run_due(late=True)
        self.points += 1
        self._repeater.run_due(late=False)

    def system_failed(self, system: System | None, error: Exception) -> bool:
        super().system_failed(system, error)
        return self._failures in self.cursor.caught

    # Updates

    def _enter(self) -> None:
        self._repeater.run_due(late=True, everything=True)
        while self._is_running_out:
            self._run_out()
            self._repeater.run_due(late=True, everything=True)
        self._diagnosis.check_assets(self.cursor.assets)
        for number in self.cursor.returned:
            self.loans.objects.pop(number, None)
        recorded = self.cursor.advance()
        self.update += 1
        self.points = self._failures = self._spare = 0
        with self.pause(), untraced():
            checksum = self._checksum() if self.takes_checksums else recorded or 0
        if recorded is None:
            if self.strict:
                self._diverge("ending", "The game plays on where the recorded run ended.")
        elif checksum != recorded:
            self._differ(self._checksums.differing_part(checksum, recorded))
        if self.mismatch is None and recorded is not None:
            self.verified_update = max(self.verified_update, self._checksums.covered)
            if isinstance(self._checksums, Checksums) and not self._variables_differ:
                self._variables_agreed = max(self._variables_agreed, self._checksums.variables_covered)
        self.doubt_variables(self.doubt)
        with self.pause():
            self._driver.entered()
        self._repeater.run_due(late=False)
        self._stop_if_spent()

    def _differ(self, part: WorldPart) -> None:
        """A game that has a world may keep anything in a variable, such as a file's descriptor, and play the same."""
        if part != "variables" or isinstance(self.world, SearchedWorld):
            what = "state of `random` is" if part == "random" else f"{part} are"
            self._diverge(part, f"The {what} not as recorded.")
        elif not self._variables_differ and self.strict:
            self._variables_differ, agreed = True, self._variables_agreed
            frame, first = self.summary.frames[self.update], self.summary.frames[agreed + 1]
            what = f"The game's variables are not as recorded by frame {frame:,}"
            what += f", so from frame {first:,} on only its world is shown."
            self.doubt = Doubt(agreed, what)
            # It is only to be expected where they held a player's paths or credentials, or what a thread wrote.
            if self.summary.local and not (
                self.summary.header.is_shipped or self.has_workers or self._diagnosis.withheld
            ):
                self.variables_mismatch = Mismatch(self.update, frame, agreed, "unknown", what, part)

    def doubt_variables(self, doubt: Doubt | None) -> None:
        """It may come from another worker, which has played further."""
        self.doubt = doubt
        if doubt is not None and self.update > doubt.agreed_update:
            variables.scopes.refusal = CommandError("diverged", doubt.message)

    def frame_started(self) -> None:
        super().frame_started()
        while self._is_running_out and not self.cursor.has_frame:
            self._run_out()

    def frame_finished(self) -> None:
        super().frame_finished()
        self.cursor.has_frame = False
        self._pass_point()
        self._stop_if_spent()

    def _stop_if_spent(self) -> None:
        """Go no further than the file vouches for. The next thing that the game did may have been to hang."""
        while self._is_running_out and not (self.cursor.has_more or self._repeater.is_acting or self.is_busy):
            self._run_out()
            self._repeater.run_due(late=False)

    @property
    def _is_running_out(self) -> bool:
        """Whether this is the last update of a recording that has no proper end."""
        return self.strict and self.cursor.is_cut

    def _run_out(self) -> None:
        with self.pause():
            if not self.cursor.read_on():
                self._driver.ended(None)
                if self.strict and not self.cursor.read_on():
                    self._exit()

    def _end(self, ending: BaseException | None) -> NoReturn:
        with contextlib.suppress(BaseException):
            self._repeater.run_due(late=True, everything=True)
        end, error = self.summary.end, crash_of(ending)
        if isinstance(ending, SystemExit) and ending.code not in (None, 0):
            self.failing_exit = f"sys.exit({ending.code!r})"
        # Past the last entry of a cut file, nothing says that the game really crashed.
        if self._is_running_out or (end is not None and end.kind == "exit" and isinstance(ending, SystemExit)):
            error = None
        self.failed_system = self._system_of(error)
        with self.pause():
            if self.strict and not self.cursor.is_cut:
                self._compare_ending(error)
            self._driver.ended(error)
        self._exit()

    def _compare_ending(self, error: BaseException | None) -> None:
        end = self.summary.end if self.cursor.is_last else None
        if end is None or end.error_type != (error and type(error).__name__):
            here = "ended" if error is None else f"raised {type(error).__name__}: {str(error)[:200]}"
            there = "played on" if end is None else f"raised {end.error}" if end.error else "ended"
            self._diverge("ending", f"The game {here}, where the recorded run {there}.")
        elif self.world is not None and self._checksums.full() != end.checksum:
            self._diverge("ending", "At its end the world is not as recorded.")
        elif self.mismatch is None:
            self.verified_update = self.update + 1

    def _diverge(self, part: WorldPart | Literal["ending"], what: str, reason: Reason | None = None) -> None:
        if self.mismatch is not None:
            return
        with self.pause():
            self._diagnosis.check_assets(self.cursor.assets)
            likeliest, detail = self._diagnosis.explain(what, self.update)
            frame = 0 if self.world is None else self.world.frame
            self.mismatch = Mismatch(self.update, frame, self.verified_update, reason or likeliest, detail, part)
            self._driver.diverged(self.mismatch)

    def _halt(self, reason: Reason | None, what: str) -> NoReturn:
        """The game cannot go on from here."""
        self.halt = what
        self._diverge("ending", what, reason)
        with self.pause():
            self._driver.ended(None)
        self._exit()

    def _exit(self) -> NoReturn:
        self.close()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        os._exit(0)
