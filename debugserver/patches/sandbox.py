"""Keeps a replayed game from changing anything outside itself.

What it writes goes to a *scratch folder*, one file there for each path, and is read back from there. An audit
hook refuses whatever else would reach outside. The debugger's own calls pass. This guards against accidents,
and not against a game that sets out to escape.
"""

import builtins
import errno
import functools
import hashlib
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

from debugserver.patches.callers import Role, games_line, is_tools, roles
from debugserver.patches.wrapping import Layer, original, when_imported, wrap

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CONNECTIONS = "socket.bind socket.connect socket.getaddrinfo socket.gethostbyname socket.sendmsg socket.sendto"
_PROCESSES = """os.exec os.fork os.forkpty os.kill os.killpg os.posix_spawn os.spawn os.startfile os.system
    subprocess.Popen _winapi.CreateProcess"""
_REGISTRY = "winreg.CreateKey winreg.DeleteKey winreg.DeleteValue winreg.SetValue"
_REFUSED = {
    **dict.fromkeys(_CONNECTIONS.split(), "used the network"),
    **dict.fromkeys(_PROCESSES.split(), "started or signalled a process"),
    **dict.fromkeys(_REGISTRY.split(), "wrote to the registry"),
}
_CHANGES = frozenset({"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect"})
_LOOKING = ("pygame.sysfont", "ctypes.util", "platform", "uuid")
_AUDITED = frozenset({*_REFUSED, *_CHANGES, "open", "pickle.find_class"})


class Sandbox:
    """`refused` is told what the game was kept from doing. `check_trust` is called before `pickle` imports."""

    def __init__(self, refused: Callable[[str], None], check_trust: Callable[[str], None]) -> None:
        self.folder = tempfile.mkdtemp(prefix="tecs-replay-")
        self._refused = refused
        self._check_trust = check_trust
        self._written: dict[str, bool] = {}
        """Each path that the game has changed, and whether anything is there now."""

    def install(self) -> None:
        sys.dont_write_bytecode = True
        table: list[tuple[object, str, Callable[..., Any]]] = [
            (builtins, "open", self._open),
            (io, "open", self._open),
            (os, "open", self._open_descriptor),
            (os, "stat lstat access", self._read),
            (os, "listdir", self._list),
            (os, "mkdir", self._make_folder),
            (os, "remove unlink rmdir", self._remove),
            (shutil, "rmtree", self._remove),
            (os, "rename replace", self._rename),
            (os, "truncate", self._change),
            (os, "chmod chown link mkfifo removexattr setxattr symlink utime", lambda *args, **kwargs: None),
        ]
        for owner, names, handler in table:
            self._guard(names, handler, owner)
        when_imported("sqlite3", functools.partial(self._guard, "connect", self._connect))
        when_imported("pygame.image", self._guard_images)
        when_imported("multiprocessing.util", functools.partial(self._guard, "spawnv_passfds", self._spawn))
        for function in vars(tempfile._TemporaryFileCloser).values():  # type: ignore[attr-defined]
            if defaults := getattr(function, "__defaults__", None):  # Bound as `tempfile` was imported.
                function.__defaults__ = tuple(os.unlink if os.unlink == each else each for each in defaults)
        # Python calls it for every `id()` too.
        sys.addaudithook(lambda event, args: self._audit(event, args, sys._getframe(1)) if event in _AUDITED else None)

    def forked(self) -> None:
        """Take a copy of the scratch folder, in the child."""
        parents, self.folder = self.folder, tempfile.mkdtemp(prefix="tecs-replay-")
        shutil.copytree(parents, self.folder, dirs_exist_ok=True)

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _guard(self, names: str, handler: Callable[..., Any], owner: object) -> None:
        def wrapper(inner: Callable[..., Any]) -> Callable[..., Any]:
            def guarded(*args: Any, **kwargs: Any) -> Any:
                if is_tools(sys._getframe(1)):
                    return inner(*args, **kwargs)
                return handler(inner, *args, **kwargs)

            return guarded

        for name in names.split():
            if hasattr(owner, name):
                wrap(owner, name, Layer.SANDBOX, wrapper)

    def _guard_images(self, image: ModuleType) -> None:
        self._guard("load", self._read, image)
        self._guard("save save_extended", self._save_image, image)

    # Paths

    def _is_outside(self, path: object) -> bool:
        if not isinstance(path, str | bytes | os.PathLike):
            return False
        name = os.fsdecode(path)
        return name != os.devnull and not os.path.abspath(name).startswith(self.folder + os.sep)

    def _copy_of(self, path: str) -> str:
        mark = hashlib.sha1(os.fsencode(os.path.normcase(path)), usedforsecurity=False).hexdigest()[:16]
        return os.path.join(self.folder, mark + os.path.splitext(path)[1][:20])

    def _to_read(self, path: Any) -> Any:
        if not self._written or not self._is_outside(path) or (full := _full(path)) not in self._written:
            return path
        if not self._written[full]:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self._copy_of(full)

    def _to_write(self, path: Any, keep: bool) -> Any:
        if not self._is_outside(path):
            return path
        full = _full(path)
        copy = self._copy_of(full)
        if keep and full not in self._written and _is(stat.S_ISREG, full):
            with io.FileIO(full) as old, io.FileIO(copy, "w") as new:
                shutil.copyfileobj(old, new)
        self._written[full] = True
        return copy

    # What takes the place of each function

    def _open(self, inner: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if "opener" in kwargs and _is(stat.S_ISDIR, file):  # `tempfile` names a folder, and opens a file of its own.
            return inner(self.folder, mode, *args, **kwargs)
        reads = "r" in mode and "+" not in mode
        opened = inner(self._to_read(file) if reads else self._to_write(file, "w" not in mode), mode, *args, **kwargs)
        raw = getattr(getattr(opened, "buffer", opened), "raw", opened)
        if isinstance(file, str | os.PathLike):
            raw.name = os.fspath(file)
        return opened

    def _open_descriptor(self, inner: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        if flags & _WRITING and _is(stat.S_ISDIR, path):  # As for an unnamed temporary file.
            return inner(os.path.join(self.folder, "."), flags, *args, **kwargs)
        place = self._to_write(path, keep=not flags & os.O_TRUNC) if flags & _WRITING else self._to_read(path)
        return inner(place, flags, *args, **kwargs)

    def _read(self, inner: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return inner(self._to_read(path), *args, **kwargs)

    def _change(self, inner: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return inner(self._to_write(path, keep=True), *args, **kwargs)

    def _list(self, inner: Any, path: Any = ".") -> Any:
        names = inner(self._to_read(path))
        if not isinstance(path, str | os.PathLike):
            return names
        here = {os.path.basename(each): is_there for each, is_there in self._written.items() if _parent(each, path)}
        return [name for name, is_there in {**dict.fromkeys(names, True), **here}.items() if is_there]

    def _make_folder(self, inner: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        if os.path.exists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
        inner(self._to_write(path, keep=False))

    def _remove(self, inner: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        if not self._is_outside(path):
            inner(path, *args, **kwargs)
        elif self._written.get(full := _full(path)):
            is_folder = _is(stat.S_ISDIR, copy := self._copy_of(full))
            original(os, "rmdir" if is_folder else "remove")(copy)
        self._written[_full(path)] = False

    def _rename(self, inner: Any, src: Any, dst: Any, **kwargs: Any) -> None:
        os.stat(src)
        original(os, "replace")(self._to_write(src, keep=True), self._to_write(dst, keep=False))
        self._written[_full(src)] = False

    def _connect(self, inner: Any, database: Any, *args: Any, **kwargs: Any) -> Any:
        name = os.fsdecode(database)
        if kwargs.get("uri"):
            name = ":memory:" if "mode=memory" in name else name.removeprefix("file:").partition("?")[0]
        return inner(name if name in ("", ":memory:") else self._to_write(name, keep=True), *args, **kwargs)

    def _save_image(self, inner: Any, surface: Any, file: Any, *args: Any, **kwargs: Any) -> Any:
        return inner(surface, self._to_write(file, keep=False), *args, **kwargs)

    def _spawn(self, inner: Any, *args: Any) -> None:
        self._refuse(_REFUSED["os.spawn"])

    # Everything else

    def _audit(self, event: str, args: tuple[Any, ...], caller: FrameType) -> None:
        if event in _REFUSED:
            if not is_tools(caller) and not _is_harmless(caller):
                self._refuse(_REFUSED[event])
        elif event in _CHANGES or (event == "open" and args[2] & _WRITING):
            is_file = args[0] not in ("", ":memory:") and self._is_outside(args[0])
            if is_file and os.path.abspath(args[0]) != self.folder and not is_tools(caller):
                self._refuse(f"changed {os.fsdecode(args[0])} in a way that has no stand-in")
        elif event == "pickle.find_class" and not is_tools(caller):
            self._check_trust(f"Unpickling would import {'.'.join(args)}.")

    def _refuse(self, what: str) -> None:
        self._refused(f"The game {what} at {games_line(sys._getframe())}, which a replay does not allow.")
        raise PermissionError(errno.EACCES, "A replay changes nothing outside itself")


def _is_harmless(frame: FrameType | None) -> bool:
    """Whether a library is only looking round this machine, as `SysFont` does, or making a pair of sockets."""
    while frame is not None and roles[frame.f_code.co_filename] is not Role.GAME:
        if frame.f_globals.get("__name__") in _LOOKING or "socketpair" in frame.f_code.co_name:
            return True
        frame = frame.f_back
    return False


def _is(test: Callable[[int], bool], path: Any) -> bool:
    """It asks the real file system, and not the tape."""
    try:
        return test(original(os, "stat")(path).st_mode)
    except OSError:
        return False


def _full(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))


def _parent(path: str, folder: Any) -> bool:
    return os.path.dirname(path) == _full(folder)
