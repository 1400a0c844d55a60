"""Keeps a replay's process from changing anything outside itself, whoever in it is calling.

It may write in its scratch folder, use its pipes, and run the few programs below. `overlay` and `databases` give it
stand-ins for other files, an audit hook refuses whatever else Python reports, and `kernel` holds code in C too.
"""

import contextlib
import errno
import functools
import os
import re
import shlex
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from debugserver.recording.patching.callers import games_line
from debugserver.recording.patching.wrapping import when_imported
from debugserver.recording.sandbox import databases, kernel
from debugserver.recording.sandbox.overlay import WRITING, Overlay, guard

# These only look round the machine. Each has the pattern of its arguments.
_PROGRAMS = {
    "fc-list": r".*",  # For pygame's `SysFont`.
    "ldconfig": r"-p",  # For `ctypes.util.find_library`.
    "uname": r"-\w",  # For `platform`, as are the next two.
    "file": r"-b \S+",
    "ver": r"",
    "git": r"cat-file blob [0-9a-f]+|log --all --raw --no-abbrev --format= -- \S+",  # For a recorded `reload`.
}

# Any event in one of these families is refused, unless it is listed as harmless or has a rule in `_audit`.
_FAMILIES = {
    **dict.fromkeys(("socket", "syslog"), "used the network"),
    **dict.fromkeys(("subprocess", "pty", "_posixsubprocess", "_winapi"), "started or signalled a process"),
    "winreg": "wrote to the registry",
    "os": "changed something outside itself",
}
_HARMLESS = frozenset(
    """os.add_dll_directory os.chdir os.fwalk os.getxattr os.listdir os.listdrives os.listmounts os.listvolumes
    os.listxattr os.lockf os.putenv os.scandir os.unsetenv os.walk socket.__new__ socket.gethostname
    socket.getservbyname socket.getservbyport _winapi.CreatePipe winreg.ConnectRegistry winreg.EnumKey
    winreg.EnumValue winreg.ExpandEnvironmentStrings winreg.OpenKey winreg.OpenKey/result winreg.PyHKEY.Detach
    winreg.QueryInfoKey winreg.QueryValue""".split()  # noqa: SIM905
)
_PROCESSES = ("os.exec", "os.fork", "os.kill", "os.posix_spawn", "os.spawn", "os.startfile", "os.system")
# The place of the command line among each event's arguments.
_COMMANDS = {"subprocess.Popen": 1, "os.posix_spawn": 1, "_winapi.CreateProcess": 1, "_posixsubprocess.fork_exec": 1}
# How many of each event's first arguments are paths that it changes.
_CHANGES = {"os.mkdir": 1, "os.remove": 1, "os.rename": 2, "os.rmdir": 1, "os.truncate": 1, "sqlite3.connect": 1}


class _Audited(dict[str, bool]):
    def __missing__(self, event: str) -> bool:
        is_known = event.partition(".")[0] in _FAMILIES or event in (*_CHANGES, "open", "pickle.find_class")
        return self.setdefault(event, is_known and event not in _HARMLESS)


class Sandbox:
    """`refused` is told what the game was kept from doing. `check_trust` is called before `pickle` imports."""

    def __init__(self, root: str, refused: Callable[[str], None], check_trust: Callable[[str], None]) -> None:
        self.overlay = Overlay(root)
        self._refused = refused
        self._check_trust = check_trust
        self._permits: set[tuple[int, str]] = set()

    def install(self) -> None:
        sys.dont_write_bytecode = True
        kernel.restrict(self.overlay.root, _PROGRAMS)
        self.overlay.install()
        databases.install(self.overlay, self._refuse_change)
        guard("socketpair", self._make_pair, socket)
        for module, names in {"multiprocessing.util": "spawnv_passfds", "_posixshmem": "shm_open shm_unlink"}.items():
            when_imported(module, functools.partial(guard, names, self._reach_process))
        audited = _Audited()  # Python calls the hook for every `id()` too.
        sys.addaudithook(lambda event, args: self._audit(event, args) if audited[event] else None)

    @contextlib.contextmanager
    def permit(self, *events: str) -> Iterator[None]:
        """Let this thread do these, for a step that runs none of the game's code and stays within the replay."""
        permits = {(threading.get_ident(), event) for event in events}
        self._permits |= permits
        try:
            yield
        finally:
            self._permits -= permits

    def _make_pair(self, inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with self.permit("socket.bind", "socket.connect"):  # Windows makes one on loopback.
            return inner(*args, **kwargs)

    def _reach_process(self, *args: object, **kwargs: object) -> None:
        self._refuse(_FAMILIES["subprocess"])

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" or event in _CHANGES:
            for path in args[: _CHANGES.get(event, 1)] if event != "open" or args[2] & WRITING else ():
                if self.overlay.is_outside(path) and not databases.is_in_memory(path):
                    self._refuse_change(os.fsdecode(path))
        elif (threading.get_ident(), event) in self._permits:
            return
        elif event == "pickle.find_class":
            self._check_trust(f"Unpickling would import {'.'.join(args)}.")
        elif event not in _COMMANDS or not _only_looks(args[_COMMANDS[event]]):
            self._refuse(_FAMILIES["subprocess" if event.startswith(_PROCESSES) else event.partition(".")[0]])

    def _refuse_change(self, path: str) -> None:
        self._refuse(f"changed {path} in a way that has no stand-in")

    def _refuse(self, what: str) -> None:
        self._refused(f"The game {what} at {games_line(sys._getframe())}, which a replay does not allow.")
        raise PermissionError(errno.EACCES, "A replay changes nothing outside itself")


def _only_looks(command: Any) -> bool:
    if isinstance(command, str):  # Windows has one line, and its shell runs `ver`.
        command = shlex.split(re.sub(r'^\S*cmd\.exe /c "(ver)"$', r"\1", command, flags=re.IGNORECASE), posix=False)
    name, *arguments = map(os.fsdecode, command or [""])
    pattern = _PROGRAMS.get(os.path.basename(name).removesuffix(".exe"))
    return pattern is not None and re.fullmatch(pattern, " ".join(arguments), re.DOTALL) is not None
