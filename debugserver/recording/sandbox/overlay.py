"""Gives a replayed game files of its own to change.

What it writes goes to a *scratch folder*, one file there for each path, and is read back from there.
"""

import builtins
import contextlib
import errno
import functools
import hashlib
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from typing import Any

from debugserver.recording.patching.wrapping import Layer, original, when_imported, wrap

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# Functions that open a path in C: the module, their names, the path's place and name, and what they do with it.
_IN_C = [
    ("pygame.image", "load", 0, "file", "read"),
    ("pygame.image", "save save_extended", 1, "file", "write"),
    ("readline", "read_history_file", 0, "filename", "read"),
    ("readline", "write_history_file", 0, "filename", "write"),
    ("readline", "append_history_file", 1, "filename", "change"),
    ("tcod.console", "load_xp", 0, "path", "read"),
    ("tcod.console", "save_xp", 0, "path", "write"),
    ("_gdbm", "open", 0, "filename", "change"),
]


class Overlay:
    def __init__(self, root: str) -> None:
        """Each process has a folder of its own in `root`."""
        self.root = os.path.abspath(root)
        self._begin_folder()
        self._written: dict[str, bool] = {}
        """Each path that the game has changed, and whether anything is there now."""

    def install(self) -> None:
        table: list[tuple[object, str, Callable[..., Any]]] = [
            (builtins, "open", self._open),
            (io, "open", self._open),
            (os, "open", self._open_descriptor),
            (os, "stat lstat access", functools.partial(self._redirect, 0, "path", "read")),
            (os, "truncate", functools.partial(self._redirect, 0, "path", "change")),
            (os, "listdir", self._list),
            (os, "mkdir", self._make_folder),
            (os, "remove unlink rmdir", self._remove),
            (shutil, "rmtree", self._remove),
            (os, "rename replace", self._rename),
            (os, "chflags chmod chown fchmod fchown lchmod lchown link mkfifo mknod", _do_nothing),
            (os, "removexattr setxattr symlink utime", _do_nothing),
        ]
        for owner, names, handler in table:
            guard(names, handler, owner)
        for module, names, position, name, use in _IN_C:
            when_imported(
                module, functools.partial(guard, names, functools.partial(self._redirect, position, name, use))
            )
        for function in vars(tempfile._TemporaryFileCloser).values():  # type: ignore[attr-defined]
            if defaults := getattr(function, "__defaults__", None):  # Bound as `tempfile` was imported.
                function.__defaults__ = tuple(os.unlink if os.unlink == each else each for each in defaults)

    def forked(self) -> None:
        """Take a copy of the scratch folder, in the child."""
        parents = self.folder
        self._begin_folder()
        for entry in list(original(os, "scandir")(parents)):
            copy = os.path.join(self.folder, entry.name)
            original(os, "mkdir")(copy) if entry.is_dir() else _copy(entry.path, copy)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            for entry in list(original(os, "scandir")(self.folder)):
                original(os, "rmdir" if entry.is_dir() else "remove")(entry.path)
            original(os, "rmdir")(self.folder)

    def _begin_folder(self) -> None:
        self.folder = os.path.join(self.root, f"{os.getpid()}-{original(os, 'urandom')(4).hex()}")
        original(os, "mkdir")(self.folder, 0o700)

    # Paths

    def is_outside(self, path: object) -> bool:
        if not isinstance(path, str | bytes | os.PathLike):
            return False
        name = os.fsdecode(path)
        return name != os.devnull and not (os.path.abspath(name) + os.sep).startswith(self.folder + os.sep)

    def to_read(self, path: Any) -> Any:
        if not self._written or not self.is_outside(path) or (full := _full(path)) not in self._written:
            return path
        if not self._written[full]:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self._copy_of(full)

    def to_write(self, path: Any, keep: bool) -> Any:
        """With `keep`, the scratch file starts as a copy of the real one."""
        if not self.is_outside(path):
            return path
        full = _full(path)
        copy = self._copy_of(full)
        if keep and full not in self._written and _is(stat.S_ISREG, full):
            _copy(full, copy)
        self._written[full] = True
        return copy

    def has_made(self, path: str, suffix: str) -> bool:
        """Whether code in C has made a file beside a path's scratch file."""
        return _is(stat.S_ISREG, self._copy_of(_full(path)) + suffix)

    def _copy_of(self, path: str) -> str:
        if (side := "-" + path.rpartition("-")[2]) in ("-journal", "-shm", "-wal"):  # SQLite finds these by name.
            return self._copy_of(path.removesuffix(side)) + side
        mark = hashlib.sha1(os.fsencode(os.path.normcase(path)), usedforsecurity=False).hexdigest()[:16]
        return os.path.join(self.folder, mark + os.path.splitext(path)[1][:20])

    # What takes the place of each function

    def _redirect(self, position: int, name: str, use: str, inner: Any, /, *args: Any, **kwargs: Any) -> Any:
        move = self.to_read if use == "read" else functools.partial(self.to_write, keep=use == "change")
        if position < len(args):
            args = (*args[:position], move(args[position]), *args[position + 1 :])
        elif name in kwargs:
            kwargs[name] = move(kwargs[name])
        elif name == "filename" and use != "read":  # readline's default, in the home folder.
            args += (move(os.path.expanduser("~/.history")),)
        return inner(*args, **kwargs)

    def _open(self, inner: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if "opener" in kwargs and _is(stat.S_ISDIR, file):  # `tempfile` names a folder, and opens a file of its own.
            return inner(self.folder, mode, *args, **kwargs)
        reads = "r" in mode and "+" not in mode
        opened = inner(self.to_read(file) if reads else self.to_write(file, "w" not in mode), mode, *args, **kwargs)
        raw = getattr(getattr(opened, "buffer", opened), "raw", opened)
        if isinstance(file, str | os.PathLike):
            raw.name = os.fspath(file)
        return opened

    def _open_descriptor(self, inner: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        if flags & WRITING and _is(stat.S_ISDIR, path):  # As for an unnamed temporary file.
            return inner(os.path.join(self.folder, "."), flags, *args, **kwargs)
        place = self.to_write(path, keep=not flags & os.O_TRUNC) if flags & WRITING else self.to_read(path)
        return inner(place, flags, *args, **kwargs)

    def _list(self, inner: Any, path: Any = ".") -> Any:
        names = inner(self.to_read(path))
        if not self._written or not isinstance(path, str | os.PathLike):
            return names
        folder = _full(path)
        here = {
            os.path.basename(each): there for each, there in self._written.items() if os.path.dirname(each) == folder
        }
        return [name for name, is_there in {**dict.fromkeys(names, True), **here}.items() if is_there]

    def _make_folder(self, inner: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        if os.path.exists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
        inner(self.to_write(path, keep=False))

    def _remove(self, inner: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        if not self.is_outside(path):
            inner(path, *args, **kwargs)
        elif self._written.get(full := _full(path)):
            is_folder = _is(stat.S_ISDIR, copy := self._copy_of(full))
            original(os, "rmdir" if is_folder else "remove")(copy)
        self._written[_full(path)] = False

    def _rename(self, inner: Any, src: Any, dst: Any, **kwargs: Any) -> None:
        os.stat(src)
        original(os, "replace")(self.to_write(src, keep=True), self.to_write(dst, keep=False))
        self._written[_full(src)] = False


def guard(names: str, handler: Callable[..., Any], owner: object) -> None:
    """Send every call of these functions to `handler(the function beneath, …)`."""
    for name in names.split():
        if hasattr(owner, name):
            wrap(owner, name, Layer.SANDBOX, lambda inner: functools.partial(handler, inner))


def _do_nothing(*args: object, **kwargs: object) -> None:
    return None


def _copy(source: str, copy: str) -> None:
    with io.FileIO(source) as old, io.FileIO(copy, "w") as new:
        shutil.copyfileobj(old, new)


def _is(test: Callable[[int], bool], path: Any) -> bool:
    """It asks the real file system, and not the tape."""
    try:
        return test(original(os, "stat")(path).st_mode)
    except OSError:
        return False


def _full(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))
