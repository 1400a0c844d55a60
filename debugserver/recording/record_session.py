"""Records a run. A fault in here, or a full disk, ends the recording with one warning, and never the game."""

import contextlib
import functools
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, time
from typing import Any, Concatenate, ParamSpec

from debugserver.core import source_files as reloading
from debugserver.core.options import Options
from debugserver.core.ownership import bundled_sources, is_recorded
from debugserver.core.registry import CommandRegistry
from debugserver.inspection.mirrored import SearchedWorld
from debugserver.recording import hooks, launch
from debugserver.recording.file import entries, folders
from debugserver.recording.file.buffer import EntryBuffer
from debugserver.recording.file.chunks import ChunkWriter
from debugserver.recording.file.entries import End, FileHeader, TimelineMark
from debugserver.recording.file.summary import MOST_THREAD_READINGS
from debugserver.recording.formats import CURRENT
from debugserver.recording.inputs import machine, privacy
from debugserver.recording.inputs.loans import WeakLoans
from debugserver.recording.inputs.plain import freeze, freeze_error
from debugserver.recording.inputs.privacy import Withheld
from debugserver.recording.inputs.tape import OUTSIDE, Input, InputCall, Secret
from debugserver.recording.locating import asset_digest, describe_source
from debugserver.recording.patching import imports
from debugserver.recording.patching.callers import games_line
from debugserver.recording.program import Program, without_tools
from debugserver.recording.session import Session, crash_of, versions
from tecs import World

P = ParamSpec("P")

_MOST_ASSETS = 100_000
_LONGEST_DT = 1e6
_MOST_PLACES = 50
_LONG_WAIT_SECONDS = 1
_LONGEST_TEXT = 2_000
# An update with more readings than this has a loop that polls.
_FEW_READINGS = 64


def warn(message: str) -> None:
    with contextlib.suppress(Exception):  # A windowed program has no standard error, and a full disk may hold it.
        print(f"tecs: {message}", file=sys.__stderr__ or sys.stderr, flush=True)


def guarded(method: Callable[Concatenate[Any, P], None]) -> Callable[Concatenate[Any, P], None]:
    @functools.wraps(method)
    def run(self: "RecordSession", /, *args: P.args, **kwargs: P.kwargs) -> None:
        if self.path is not None:
            self.paused += 1
            try:
                method(self, *args, **kwargs)
            except RecursionError:  # The game's, which is about to crash of it.
                raise
            except Exception as error:
                self._give_up(error)
            finally:
                self.paused -= 1

    return run


class RecordSession(Session):
    """Records the game. `ActionRecordSession` adds what the debugger does to it."""

    def __init__(self, program: Program, name: str, is_shipped: bool) -> None:
        self._loans = WeakLoans()
        super().__init__(program, CURRENT, self._loans)
        self._name = name
        self._is_shipped = is_shipped
        self._journal: EntryBuffer
        self._frame_began = 0.0
        self._frame = 0
        self._stack: list[str] = []
        self._assets: set[str] = set()
        self._unrecorded: set[str] = set()
        self._thread_readings = 0
        self._key = b""
        self._scrubber, self._in_messages = privacy.SecretEraser(), privacy.SecretEraser()
        self.withheld: dict[str, None] = {}
        """What has been kept out of the file, in words."""

    def start(self, place: Callable[[], Path], seed: int | None = None) -> None:
        """Record from now on, in the file that `place` gives."""
        seed, program = int.from_bytes(os.urandom(7)) if seed is None else seed, self.program
        try:
            path = place().absolute()
            self._key = folders.secret_key(create=True) or os.urandom(32)
            writer = ChunkWriter(path, self._key, self._scrubber)
            writer.write([(entries.HEADER, self._header(seed))])
        except (OSError, ValueError) as error:
            warn(f"this run is not being recorded: {error}")
            self.stand_by()
            return
        self.path, self._journal = path, EntryBuffer(writer)
        for folder in {os.getcwd(), program.home}:
            folders.list_run(path, folder)
        program.claim()
        if (bundled := bundled_sources()) is not None:
            for source in bundled.values():
                self._put(entries.SOURCE, source)
        elif self._is_shipped:
            for module in list(sys.modules.values()):
                self._note_imported(module)
        else:
            self._journal.flush_when_stuck(self._give_up)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=_stop_in_child)
        imports.install(self.source_of)
        self._listen(seed)

    def _header(self, seed: int) -> FileHeader:
        arguments, withheld = list(map(freeze, self.program.arguments)), {}
        for index, (option, kept) in privacy.credential_arguments(self.program.arguments).items():
            value = self.program.arguments[index].removeprefix(kept)
            secret = Secret(f"the argument {option}", freeze(kept + privacy.PLACEHOLDER), [value])
            withheld[index], arguments[index] = self._withhold(secret, arguments[index]), secret.placeholder
        return FileHeader(
            *versions(),
            name=_text(self._name),
            started=time(),
            folder=_text(os.getcwd()),
            home=_text(self.program.home),
            program=self.program.name,
            is_module=self.program.is_module,
            arguments=arguments,
            hash_seed=launch.hash_seed(),
            seed=seed,
            is_shipped=self._is_shipped,
            script=self.program.script and _text(self.program.script),
            zone=machine.time_zone(),
            withheld=withheld,
        )

    def _withhold(self, secret: Secret, plain: Any) -> Withheld:
        self.withheld[secret.what] = None
        is_encrypted = secret.may_encrypt and not self._is_shipped
        # Blanking it in other readings would spoil a replay that is to be given the real thing.
        for spelling in secret.spellings:
            (self._in_messages if is_encrypted else self._scrubber).add(spelling)
        return Withheld(
            _text(secret.what), secret.placeholder, privacy.encrypt(self._key, plain) if is_encrypted else None
        )

    def stand_by(self) -> None:
        """Record nothing, and only follow the game's world and note its source."""
        self.thread = None
        self.program.claim()
        imports.install(self.source_of)
        self.install()

    def finish(self, ending: BaseException | None) -> Path | None:
        """Record how the program ended, and stop. Gives the file, unless the recording had stopped before."""
        self._end(crash_of(ending))
        path = self.path
        self._stop()
        return path

    def leave(self, status: int = 0) -> None:
        self.finish(None)

    @guarded
    def _end(self, error: BaseException | None) -> None:
        self._journal.sync()  # First, in case what follows is slow and the user loses patience.
        frame, checksum = (0, 0) if self.world is None else (self.world.frame, self._checksums.full())
        if error is None:
            end = End("exit", frame, checksum)
        else:
            line = _text(traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0].strip())
            line = self._in_messages(line.encode()).decode()
            end = End(
                "crash", frame, checksum, type(error).__name__, line, _places(error) + line, self._system_of(error)
            )
        self._journal.add(entries.END, end)
        self._journal.sync(is_crash=isinstance(error, Exception))

    def _give_up(self, error: Exception) -> None:
        if self.path is not None:
            problem = error if isinstance(error, OSError | ValueError) else repr(error)
            warn(f"the recording has stopped, and the game goes on: {problem}. What came before is in {self.path}.")
            self._stop()

    def _stop(self) -> None:
        if self.path is not None:
            self.path = self.thread = None
            self._journal.close()

    # The file

    def flush(self) -> Path | None:
        self._flush()
        return self.path

    @guarded
    def _flush(self, waits: bool = True) -> None:
        self._journal.sync() if waits else self._journal.flush()

    def _put(self, key: str, value: object) -> None:
        if self.path is not None:
            self._journal.add(key, value)

    def _mark(self, kind: Any, text: str = "", data: list[str] | None = None) -> None:
        self._put(
            entries.MARK,
            TimelineMark(max(0, self.update), 0 if self.world is None else self.world.frame, kind, text, data),
        )

    # Inputs

    def read(self, spec: Input, key: str, call: InputCall) -> Any:
        # A game may be killed while it waits, and then nothing more can be written.
        if spec.waits is not None and self.path is not None:
            seconds = spec.waits(call)
            if isinstance(seconds, (int, float)) and perf_counter() + seconds >= self._journal.due_at:
                self._put(entries.WAITING, None)
                self._flush(waits=seconds > _LONG_WAIT_SECONDS)
        self.paused += 1
        try:
            result = call.function(*call.args, **call.kwargs)
            try:
                plain = freeze(result) if spec.record is None else spec.record(call, result)
                self.points += 1
                if spec.secret is not None and (secret := spec.secret(call, plain)):
                    self._journal.add_in_place_of(key, entries.WITHHELD, self._withhold(secret, plain))
                elif self.points > _FEW_READINGS or spec.large or type(plain) is bytes:
                    self._keep_bulky(spec, key, plain)
                else:
                    self._journal.add(key, plain)
            except RecursionError:
                raise
            except Exception as fault:
                self._give_up(fault)
        except Exception as error:
            self._keep_error(key, error)
            raise
        finally:
            self.paused -= 1
        return result

    def read_on_thread(self, spec: Input, key: str, call: InputCall) -> Any:
        try:
            result = call.run()
        except Exception as error:
            raised = ["raised", freeze_error(error)]
            self._keep_from_thread(key, lambda: raised)
            raise

        def reading() -> object:
            plain = freeze(result) if spec.record is None else spec.record(call, result)
            if spec.secret is not None and (secret := spec.secret(call, plain)):
                return ["withheld", self._withhold(secret, plain)]
            return plain if type(plain) is bytes else ["value", plain]

        self._keep_from_thread(key, reading)
        return result

    def _keep_from_thread(self, key: str, reading: Callable[[], object]) -> None:
        self._thread_readings += 1
        try:
            if self._thread_readings > MOST_THREAD_READINGS:
                self.note_unrecorded(f"more than {MOST_THREAD_READINGS:,} readings on other threads")
            elif self.path is not None:
                self._journal.add_from_thread(entries.THREAD + key, reading())
        except Exception as fault:
            self._give_up(fault)

    def note_unrecorded(self, what: str) -> None:
        if what not in self._unrecorded:
            self._unrecorded.add(what)
            self._put(entries.UNRECORDED, [_text(what), _text(games_line(sys._getframe()))])

    def _keep_bulky(self, spec: Input, key: str, plain: Any) -> None:
        """A reading that is large, or one of many."""
        if self.path is None:
            return
        if self.points > _FEW_READINGS and not spec.large and spec is not OUTSIDE:
            self._journal.add_polled(key, plain)
        else:
            self._journal.add_reading(key, plain, spec.large)

    @guarded
    def _keep_error(self, key: str, error: Exception) -> None:
        self.points += 1
        self._journal.add_in_place_of(key, entries.RAISED, freeze_error(error))

    def use_asset(self, path: str) -> None:
        """Safe on any thread."""
        file = os.path.abspath(path)
        if file not in self._assets and len(self._assets) < _MOST_ASSETS and (digest := asset_digest(file, CURRENT)):
            self._assets.add(file)
            self._put(entries.ASSET, [_text(self.program.relative(file)), digest])

    def _note_library(self, name: str, version: str) -> None:
        self._put(entries.LIBRARY, [name, version])

    # The game's code

    def source_of(self, module: str, file: str) -> bytes:
        """Read a file that is about to be compiled."""
        text = reloading.read(file)
        reloading.remember(file, text)
        if self.path is not None:
            self._put(entries.SOURCE, self._describe(module, file, text))
        return text

    def _note_imported(self, module: object) -> None:
        names = getattr(module, "__dict__", {})
        file = str(names.get("__file__"))
        if file.endswith((".py", ".pyw")) and is_recorded(file) and os.path.isfile(file):
            self.source_of(getattr(names.get("__spec__"), "name", "__main__"), os.path.realpath(file))

    def _describe(self, module: str, file: str, text: bytes) -> entries.SourceFile:
        source = describe_source(_text(self.program.relative(file, module == "__main__")), module, text)
        if not self._is_shipped:
            folders.store_source(source.digest, text)
        return source

    def _record_edits(self, call: InputCall, edits: dict[str, bytes]) -> Any:
        return [self._describe("", file, text) for file, text in edits.items()]

    # The world

    def _follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        self.points += 1
        super()._follow(world, options, catalog)

    @guarded
    def _enter(self) -> None:
        assert self.world is not None
        if ended := self._loans.ended():
            self._journal.add(entries.RETURNED, ended)
        self.update += 1
        self.points = self._failures = 0
        frame, stack = self.world.frame, self.world.list_states()
        self._journal.begin_update((frame - self._frame, self._checksum()))
        self._frame = frame
        if stack != self._stack:
            self._stack = stack
            self._mark("stack", data=[_text(name) for name in stack])
        self._journal.flush_if_due()

    def frame_started(self) -> None:
        if self._is_stepping:
            super().frame_started()
        if not isinstance(self.world, SearchedWorld):
            self._frame_began = perf_counter()

    def update_finished(self) -> None:
        self._frame_began = perf_counter()  # A plain game's frame begins as it reads its input.

    def frame_finished(self) -> None:
        super().frame_finished()
        self.points += 1
        if self.path is not None:
            if self._dt:
                self._journal.played += min(float(self._dt), _LONGEST_DT)
            self._journal.add(entries.FRAME, entries.ticks_of(perf_counter() - self._frame_began))

    def loaded(self) -> None:
        self._mark("load")


def _stop_in_child() -> None:
    if isinstance(hooks.box, RecordSession):
        hooks.box._stop()


def _places(error: BaseException) -> str:
    places = list(traceback.walk_tb(without_tools(error.__traceback__)))[-_MOST_PLACES:]
    lines = (f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}\n' for frame, line in places)
    return "Traceback (most recent call last):\n" + "".join(map(_text, lines))


def _text(text: str) -> str:
    """Short enough for the file, and free of the home folder and of what UTF-8 cannot hold."""
    return privacy.hide_home(text)[:_LONGEST_TEXT].encode(errors="backslashreplace").decode()
