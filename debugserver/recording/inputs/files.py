"""The file system's inputs: what the game reads, whether a file exists, and how its writes turned out.

A key has the file's name and not its folder, since a player's folders are not the developer's. A replay reads
from the tape, and also makes each change, in the sandbox beneath, for the reads that the tape does not have.
"""

import contextlib
import functools
import inspect
import io
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any, Self

from debugserver.core.ownership import is_recorded
from debugserver.recording.inputs import privacy
from debugserver.recording.inputs.plain import freeze, thaw
from debugserver.recording.inputs.tape import Input, InputCall, Last, Secret, Tape, also_run, run_anyway
from debugserver.recording.patching.callers import Role, roles, steers_game
from debugserver.recording.patching.wrapping import Layer, original, when_imported, wrap
from debugserver.recording.sandbox import databases

LARGEST_FILE = 16 * 2**20
"""A larger one counts as an asset."""

_LARGEST_SETTINGS = 2**20
_MOST_SEARCHED = 2**14
_HOME = os.fsencode(privacy.HOME)
_BINARY = getattr(os, "O_BINARY", 0)
_SIDE_FILES = ("-wal", "-journal")
_SEPARATOR = re.compile(r"[/\\]")
_ASSETS = frozenset(
    """.bmp .gif .ico .jpeg .jpg .png .svg .tga .tif .tiff .webp .flac .it .mid .mod .mp3 .ogg .opus .wav .xm
    .avi .mp4 .webm .fon .otf .ttc .ttf .woff .dll .dylib .pyd .so .py .pyc .pyw""".split()  # noqa: SIM905
)


def _path(call: InputCall) -> str | None:
    path = call.args[0] if call.args else call.kwargs.get("file", call.kwargs.get("path", "."))
    return os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else None


def _by_name(name: str, call: InputCall) -> str | None:
    path = _path(call)
    if path is None or call.kwargs.get("dir_fd") is not None:
        return None
    with contextlib.suppress(OSError, ValueError):
        if os.path.abspath(path) in (os.getcwd(), *sys.path[:1], privacy.HOME):
            path = "."  # These go by other names on another machine.
    return ascii(f"{name.rpartition('.')[2]} {_SEPARATOR.split(path.rstrip('/'))[-1]}")[1:-1]


def _is_asked_by_game(frame: FrameType) -> bool:
    """Resolving a path asks about more or fewer folders, by platform and by Python's version."""
    caller: FrameType | None = frame
    while caller is not None and roles[caller.f_code.co_filename] is Role.LIBRARY:
        if caller.f_code.co_name in ("resolve", "realpath"):
            return False
        caller = caller.f_back
    return steers_game(caller)


def _mode(call: InputCall) -> str:
    return str(call.argument(1, "mode", "r"))


def _needs_content(mode: str) -> bool:
    return "r" in mode or ("+" in mode and "a" in mode)


def _open_key(name: str, call: InputCall) -> str | None:
    path, mode = _path(call), _mode(call)
    if path is None or call.argument(7, "opener") is not None:
        return None
    if not _needs_content(mode):
        return _by_name("write", call)
    if os.path.isabs(path) and not is_recorded(path):  # A library's own.
        return None
    if os.path.splitext(path)[1].lower() in _ASSETS:
        call.tape.use_asset(path)
        return None
    return _by_name("read", call)


def _content(call: InputCall, path: str) -> bytes | None:
    status = original(os, "stat")(place := call.tape.place_of(path))
    if not stat.S_ISREG(status.st_mode):
        return None
    if status.st_size > LARGEST_FILE:
        call.tape.use_asset(path)
        return None
    with io.FileIO(place) as file:
        return file.readall()


def _record_open(call: InputCall, file: Any) -> bytes:
    """The text's encoding, whose default depends on the machine; then a zero byte and the content, if it is kept.

    After a leading `~`, each further zero byte stands for the home folder.
    """
    content = _content(call, str(_path(call))) if _needs_content(_mode(call)) else None
    encoding: bytes = getattr(file, "encoding", "").encode()
    if content is None:
        return encoding
    if len(content) <= _LARGEST_SETTINGS and b"\0" not in content and _HOME in content:
        return b"~%b\0%b" % (encoding, content.replace(_HOME, b"\0"))
    return b"%b\0%b" % (encoding, content)


def _if_credentials(call: InputCall, plain: bytes) -> Secret | None:
    encoding, is_kept, start = plain[:_LARGEST_SETTINGS].partition(b"\0")
    if not is_kept or not privacy.is_credential_file(path := str(_path(call)), start):
        return None
    text = start[:_MOST_SEARCHED].decode(errors="replace")
    placeholder = b"{}" if path.endswith(".json") else b""
    values = [*privacy.credentials_in(text), *([text.strip()] if len(text.split()) == 1 else [])]
    return Secret(f"the file {os.path.basename(path)}", encoding + b"\0" + placeholder, values)


class _Recorded(io.BytesIO):
    """A file in memory, since forks of a replay would share the position of one on disk."""

    name: Any
    mode = "rb"
    _copy: io.FileIO | None = None

    def writable(self) -> bool:
        return False

    def fileno(self) -> int:
        """For NumPy, `mmap` and the like. It is that of a copy, made when it is first wanted."""
        if self._copy is None:
            with tempfile.NamedTemporaryFile() as copy:
                copy.write(self.getvalue())
                copy.flush()
                self._copy = io.FileIO(os.open(copy.name, os.O_RDONLY | _BINARY | getattr(os, "O_TEMPORARY", 0)))
            self._copy.seek(self.tell())
        return self._copy.fileno()


def _replay_open(call: InputCall, plain: bytes) -> Any:
    encoding, is_kept, content = plain.partition(b"\0")
    if encoding.startswith(b"~"):
        encoding, content = encoding[1:], content.replace(b"\0", _HOME)
    path, mode = call.argument(0, "file"), _mode(call)
    text = {"encoding": encoding.decode(), "errors": call.argument(4, "errors"), "newline": call.argument(5, "newline")}
    if "r" in mode and "+" not in mode and is_kept:
        raw = _Recorded(content)
        raw.name = os.fspath(path)
        if "b" in mode:
            return io.BufferedReader(raw)
        file = io.TextIOWrapper(io.BufferedReader(raw), **text)
        file.mode = mode  # type: ignore[misc]
        return file
    if is_kept:
        with call.function(path, "wb") as copy:
            copy.write(content)
    return call.function(
        path, mode.replace("x", "w"), call.argument(2, "buffering", -1), **({} if "b" in mode else text)
    )


def _descriptor_key(name: str, call: InputCall) -> str | None:
    path, flags = _path(call), call.argument(1, "flags")
    if path is None or type(flags) is not int or flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        return None
    if os.path.splitext(path)[1].lower() in _ASSETS or (os.path.isabs(path) and not is_recorded(path)):
        return None
    return _by_name("descriptor", call)


def _record_descriptor(call: InputCall, descriptor: int) -> bytes:
    content = _content(call, str(_path(call)))
    return b"" if content is None else b"\0" + content


def _replay_descriptor(call: InputCall, plain: bytes) -> Any:
    if plain:
        with open(str(_path(call)), "wb") as copy:
            copy.write(plain[1:])
    return call.run()


def _database_path(call: InputCall) -> str:
    name = str(_path(call) if call.args else os.fsdecode(call.kwargs.get("database", "")))
    return databases.path_of(name) if call.kwargs.get("uri") else name


_databases: dict[tuple[int, int], io.FileIO] = {}
"""They stay open. On POSIX, closing any descriptor of a file drops the locks that SQLite holds on it."""


def _record_database(call: InputCall, connection: object) -> bytes | None:
    with contextlib.suppress(OSError):
        path = _database_path(call)
        status = original(os, "stat")(path)
        if os.name == "nt" or not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
            return _content(call, path)
        for key in [key for key, file in _databases.items() if not os.fstat(file.fileno()).st_nlink]:
            _databases.pop(key).close()
        if (key := (status.st_dev, status.st_ino)) not in _databases:
            _databases[key] = io.FileIO(path)
        _databases[key].seek(0)
        return _databases[key].readall()
    return None


def _replay_database(call: InputCall, content: bytes | None) -> Any:
    path = _database_path(call)
    if content is not None and not databases.is_open(path):
        with open(path, "wb") as copy:
            copy.write(content)
    return call.run()


def _with_side_files(tape: Tape, inner: Callable[..., Any]) -> Callable[..., Any]:
    """What a database has not yet merged lies beside it, and is recorded as a file that the game reads."""

    def connect(*args: Any, **kwargs: Any) -> Any:
        path = _database_path(InputCall(tape, inner, args, kwargs))
        for side in () if databases.is_in_memory(path) else _SIDE_FILES:
            with contextlib.suppress(OSError), open(path + side, "rb") as file:
                if tape.replaying and not databases.is_open(path):
                    content = file.read()
                    with tape.pause(), open(path + side, "wb") as copy:
                        copy.write(content)
        return inner(*args, **kwargs)

    return connect


def _record_status(call: InputCall, status: os.stat_result) -> list[Any]:
    return [status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _replay_status(call: InputCall, plain: list[Any]) -> os.stat_result:
    mode, size, modified, changed = plain
    times = {"st_atime": modified, "st_mtime": modified, "st_ctime": changed}
    extras: dict[str, Any] = {f"{name}_ns": ns for name, ns in times.items()}
    extras |= {name: ns // 10**9 + ns % 10**9 * 1e-9 for name, ns in times.items()}
    extras |= {"st_file_attributes": 0, "st_reparse_tag": 0} if os.name == "nt" else {}
    inode = hash(os.path.abspath(str(_path(call)))) % 2**32  # For `samefile`.
    return os.stat_result((mode, inode, 0, 1, 0, 0, size, *(ns // 10**9 for ns in times.values())), extras)


class _Entry:
    """An `os.DirEntry`."""

    def __init__(self, folder: str, name: str, is_dir: bool) -> None:
        self.name, self.path, self._is_dir = name, os.path.join(folder, name), is_dir

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is_dir

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self._is_dir

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)


class _Entries:
    """What `os.scandir` gives."""

    def __init__(self, entries: list[Any]) -> None:
        self._left = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._left)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._left = iter(())


def _record_entries(call: InputCall, entries: object) -> Any:
    with call.run() as again:  # The game's own iterator must stay unread.
        return freeze([(os.fsdecode(entry.name), _is_folder(entry)) for entry in again])


def _is_folder(entry: "os.DirEntry[Any]") -> bool:
    try:
        return entry.is_dir()
    except OSError:  # Such as a loop of links.
        return False


def _replay_entries(call: InputCall, plain: Any) -> _Entries:
    return _Entries([_Entry(str(_path(call)), name, is_dir) for name, is_dir in thaw(plain)])


def _file(owner: str, names: str, **how: Any) -> Input:
    return Input(owner, names, **{"key": _by_name, "stand_in": run_anyway, "varies": True, "on_threads": True, **how})


def _question(names: str, record: Callable[[InputCall, Any], Any], replay: Callable[[InputCall, Any], Any]) -> Input:
    """One that another version of Python may ask twice where the recording's asked once."""

    def stand_in(call: InputCall, last: Last) -> Any:
        return replay(call, last.plain) if last.plain is not None and last.is_fresh else call.run()

    return _file("os", names, record=record, replay=replay, stand_in=stand_in, applies_to=_is_asked_by_game)


def _result_here(call: InputCall, plain: None) -> Any:
    with contextlib.suppress(OSError):
        return call.run()
    return call.argument(1, "dst")


INPUTS = [
    _file(
        "builtins", "open", record=_record_open, replay=_replay_open, key=_open_key, large=True, secret=_if_credentials
    ),
    _file("io", "open", record=_record_open, replay=_replay_open, key=_open_key, large=True, secret=_if_credentials),
    _file("sqlite3", "connect", record=_record_database, replay=_replay_database, large=True),
    _file("sqlite3.dbapi2", "connect", record=_record_database, replay=_replay_database, large=True, since=3),
    _file(
        "os",
        "open",
        record=_record_descriptor,
        replay=_replay_descriptor,
        key=_descriptor_key,
        large=True,
        secret=_if_credentials,
        since=3,
    ),
    _question("stat lstat", _record_status, _replay_status),
    _question("scandir", _record_entries, _replay_entries),
    _file("os", "access listdir"),
    _file("os", "chdir chmod mkdir makedirs remove rename replace rmdir unlink utime", replay=also_run),
    _file("shutil", "rmtree", replay=also_run),
    _file("shutil", "copy copy2 copyfile copytree move", record=lambda call, result: None, replay=_result_here),
]


def install(tape: Tape) -> None:
    """Send the other ways of asking through those in the table."""
    # These keep the `open` that they found as they were imported, which may have been before it was patched.
    when_imported("bz2", lambda module: vars(module).update(_builtin_open=open))
    when_imported("tarfile", lambda module: vars(module).update(bltn_open=open))
    when_imported("numpy.lib._datasource", lambda module: module._file_openers._file_openers.update({None: open}))
    when_imported("glob", _patch_globber)
    for name in ("sqlite3", "sqlite3.dbapi2") if tape.format.has_side_files else ():
        side_files = functools.partial(_with_side_files, tape)
        when_imported(name, functools.partial(wrap, name="connect", layer=Layer.LOOP, wrapper=side_files))
    # On Windows these are written in C.
    for name, test in {"exists": bool, "isfile": stat.S_ISREG, "isdir": stat.S_ISDIR}.items():
        if inspect.isbuiltin(getattr(os.path, name)):
            wrap(os.path, name, Layer.BLACK_BOX, functools.partial(_through_stat, test))


def _patch_globber(glob: ModuleType) -> None:
    """In Python 3.13, `Path.glob` keeps the functions that it found as it was imported."""
    for name in ("lstat", "scandir"):
        if inspect.isbuiltin(getattr(globber := getattr(glob, "_StringGlobber", None), name, None)):
            setattr(globber, name, staticmethod(getattr(os, name)))


def _through_stat(test: Callable[[int], bool], inner: object) -> Callable[[Any], bool]:
    def ask(path: Any) -> bool:
        try:
            return test(os.stat(path).st_mode)
        except (OSError, ValueError):
            return False

    return ask
