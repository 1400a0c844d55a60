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

from debugserver.core.catalog import Catalog
from debugserver.core.options import Options
from debugserver.patches import imports
from debugserver.patches.callers import Role, roles
from debugserver.patches.plain import freeze_error
from debugserver.patches.tape import Call, Source
from debugserver.recording import folders, launch
from debugserver.recording import format as entries
from debugserver.recording.checksums import full_checksum
from debugserver.recording.file import Entry, Writer
from debugserver.recording.format import End, Header, Mark
from debugserver.recording.origins import asset_digest, describe_source
from debugserver.recording.program import Program, without_tools
from debugserver.recording.session import Session, crash_of, versions
from debugserver.reload import sources as reloading
from tecs import World

P = ParamSpec("P")

_FLUSH_SECONDS = 0.25
_FLUSH_ENTRIES = 512
_LONGEST_AMONG_OTHERS = 2048
"""More bytes than this get a chunk of their own."""
_MOST_REMEMBERED = 100_000
_LONGEST_TEXT = 20_000


def warn(message: str) -> None:
    with contextlib.suppress(Exception):  # A windowed program has no standard error, and a full disk may hold it.
        print(f"tecs: {message}", file=sys.__stderr__ or sys.stderr, flush=True)


def guarded(method: Callable[Concatenate[Any, P], None]) -> Callable[Concatenate[Any, P], None]:
    @functools.wraps(method)
    def run(self: "Recorder", /, *args: P.args, **kwargs: P.kwargs) -> None:
        if self.path is not None:
            self.deaf += 1
            try:
                method(self, *args, **kwargs)
            except RecursionError:  # The game's, which is about to crash of it.
                raise
            except Exception as error:
                self._give_up(error)
            finally:
                self.deaf -= 1

    return run


class Recorder(Session):
    """It records the game. `actions.ActionRecorder` adds what the debugger does to it."""

    def __init__(self, program: Program, name: str, is_shipped: bool) -> None:
        super().__init__(program)
        self._name = name
        self._is_shipped = is_shipped
        self._entries: list[Entry] = []
        self._writer: Writer | None = None
        self._began = self._frame_began = perf_counter()
        self._flush_at = 0.0
        self._frame = 0
        self._stack: list[str] = []
        self._large: dict[str, int] = {}
        self._assets: set[str] = set()

    def start(self, place: Callable[[], Path]) -> None:
        """Record from now on, in the file that `place` gives."""
        seed, folder, program = int.from_bytes(os.urandom(7)), os.getcwd(), self.program
        try:
            path = place().absolute()
            self._writer = Writer(path, folders.secret_key(create=True) or os.urandom(32))
        except OSError as error:
            warn(f"this run is not being recorded: {error}")
            self.stand_by()
            return
        self.path = path
        for each in {folder, program.home}:
            folders.list_run(path, each)
        header = Header(
            *versions(),
            name=_text(self._name),
            started=time(),
            folder=_text(folder),
            home=_text(program.home),
            program=program.name,
            is_module=program.is_module,
            arguments=program.arguments,
            hash_seed=launch.hash_seed(),
            seed=seed,
            is_shipped=self._is_shipped,
        )
        self._entries.append((entries.HEADER, header))
        program.claim()
        if self._is_shipped:
            for module in list(sys.modules.values()):
                self._note_imported(module)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._stop)
        imports.install(self.source_of)
        self._listen(seed)
        self._flush()

    def stand_by(self) -> None:
        """Record nothing, and only follow the game's world and note its source."""
        self.thread = None
        self.program.claim()
        imports.install(self.source_of)
        self.install()

    def finish(self, ending: BaseException | None) -> End | None:
        """Record how the program ended, and stop. None if the recording had stopped before."""
        ends: list[End] = []
        self._end(ending, ends)
        ends = ends if self.path else []
        self._stop()
        return next(iter(ends), None)

    def leave(self) -> None:
        self.finish(None)

    @guarded
    def _end(self, ending: BaseException | None, ends: list[End]) -> None:
        world, error = self.world, crash_of(ending)
        self._flush()  # First, in case what follows is slow and the user loses patience.
        end = End("exit", *((0, 0) if world is None else (world.frame, full_checksum(world))))
        if error is not None:
            trace = "".join(traceback.format_exception(type(error), error, without_tools(error.__traceback__)))
            line = traceback.format_exception_only(error)[0].strip()
            details = (type(error).__name__, _text(line), _text(trace), self._system_of(error))
            end = End("crash", end.frame, end.checksum, *details)
        self._entries.append((entries.END, end))
        self._flush()
        ends.append(end)

    def _give_up(self, error: Exception) -> None:
        if self.path is not None:
            problem = error if isinstance(error, OSError | ValueError) else repr(error)
            warn(f"the recording has stopped, and the game goes on: {problem}. What came before is in {self.path}.")
            self._stop()

    def _stop(self) -> None:
        self.path = self.thread = None
        self._entries.clear()
        if self._writer is not None:
            with contextlib.suppress(OSError):
                self._writer.close()

    # The file

    def flush(self) -> Path | None:
        self._flush()
        return self.path

    @guarded
    def _flush(self) -> None:
        now = perf_counter()
        self._flush_at = now + _FLUSH_SECONDS
        # Another thread may be adding an import, so the list is not swapped.
        if (count := len(self._entries)) and self._writer is not None:
            chunk = self._entries[:count]
            del self._entries[:count]
            clock = [] if chunk[-1][0] == entries.END else [(entries.CLOCK, int((now - self._began) * 1000))]
            self._writer.write(chunk + clock)

    def _put(self, key: str, value: object) -> None:
        if self.path is not None:
            self._entries.append((key, value))

    def _mark(self, kind: Any, text: str = "", data: object = None) -> None:
        self._put(
            entries.MARK, Mark(max(0, self.update), 0 if self.world is None else self.world.frame, kind, text, data)
        )

    # Sources

    def read(self, source: Source, key: str, call: Call) -> Any:
        # A game may be killed while it waits, and then nothing more can be written.
        seconds = source.waits and source.waits(call)
        if isinstance(seconds, (int, float)) and perf_counter() + seconds >= self._flush_at:
            self._flush()
        self.deaf += 1
        try:
            result = call.function(*call.args, **call.kwargs)
            try:
                self._keep(source, key, source.record(call, result))
            except RecursionError:
                raise
            except Exception as fault:
                self._give_up(fault)
        except Exception as error:
            self._keep_error(key, error)
            raise
        finally:
            self.deaf -= 1
        return result

    def _keep(self, source: Source, key: str, plain: Any) -> None:
        self._points += 1
        if source.large and self._is_unchanged(key, plain):
            key, plain = entries.AGAIN, key
        if type(plain) is bytes and len(plain) > _LONGEST_AMONG_OTHERS:
            self._flush()
            if self.path is not None and self._writer is not None:
                self._writer.write([(key, plain)])
        else:
            self._entries.append((key, plain))
            if len(self._entries) >= _FLUSH_ENTRIES:
                self._flush()

    def _is_unchanged(self, key: str, plain: object) -> bool:
        if len(self._large) > _MOST_REMEMBERED:
            self._large.clear()
        before, self._large[key] = self._large.get(key), hash(plain)
        return before == self._large[key]

    @guarded
    def _keep_error(self, key: str, error: Exception) -> None:
        self._points += 1
        self._entries.append((entries.RAISED, [key, freeze_error(error)]))
        if len(self._entries) >= _FLUSH_ENTRIES:
            self._flush()

    @guarded
    def use_asset(self, path: str) -> None:
        file = os.path.abspath(path)
        if file not in self._assets and len(self._assets) < _MOST_REMEMBERED and (digest := asset_digest(file)):
            self._assets.add(file)
            self._entries.append((entries.ASSET, [_text(self.program.relative(file)), digest]))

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
        if file.endswith((".py", ".pyw")) and roles[file] is Role.GAME and os.path.isfile(file):
            self.source_of(getattr(names.get("__spec__"), "name", "__main__"), os.path.realpath(file))

    def _describe(self, module: str, file: str, text: bytes) -> entries.Source:
        source = describe_source(_text(self.program.relative(file)), module, text)
        if not self._is_shipped:
            folders.store_source(source.digest, text)
        return source

    def _record_edits(self, call: Call, edits: dict[str, bytes]) -> Any:
        return [self._describe("", file, text) for file, text in edits.items()]

    # The world

    def _follow(self, world: World, options: Options | None, catalog: Catalog | None) -> None:
        self._points += 1
        super()._follow(world, options, catalog)

    @guarded
    def _enter(self) -> None:
        assert self.world is not None
        self.update += 1
        self._points = self._failures = 0
        frame, stack = self.world.frame, self.world.list_states()
        self._entries.append((entries.UPDATE, (frame - self._frame, self._cheap_checksum())))
        self._frame = frame
        if stack != self._stack:
            self._stack = stack
            self._mark("stack", data=list(map(_text, stack)))
        if perf_counter() >= self._flush_at or len(self._entries) >= _FLUSH_ENTRIES:
            self._flush()

    def frame_started(self) -> None:
        super().frame_started()
        self._frame_began = perf_counter()

    def frame_finished(self) -> None:
        self._points += 1
        self._put(entries.FRAME, entries.ticks_of(perf_counter() - self._frame_began))

    def loaded(self) -> None:
        self._mark("load")


def _text(text: str) -> str:
    """Short enough for the file, and free of what UTF-8 cannot hold."""
    return text[-_LONGEST_TEXT:].encode(errors="backslashreplace").decode()
