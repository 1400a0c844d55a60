"""Forking a worker, which only Linux does."""

import contextlib
import ctypes
import os
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Callable, Iterator

assert sys.platform == "linux"

import fcntl  # noqa: E402

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Forks outlive their parents. They then fall to this process, and leave no zombie when they end."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def outlive_forks() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def can_fork(scratch: str | None) -> bool:
    """Whether a copy of this process would go on as the game did.

    It would lack any other thread. And an open database knows its path, which is in the parent's scratch folder.
    """
    is_updating = any(flags & os.O_ACCMODE == os.O_RDWR and _is_in(path, scratch) for _, path, flags in _open_files())
    return threading.active_count() == 1 and not is_updating


def fork(scratch: Callable[[], str | None]) -> bool:
    """Whether this is the child, which is given a copy of the scratch folder as it starts."""
    parents = scratch()
    with warnings.catch_warnings(action="ignore"):  # Of native threads, such as NumPy's idle ones.
        if os.fork():
            return False
    # Otherwise they would share an offset in each file, such as a font's, which stays open while it is used.
    for descriptor, path, flags in _open_files():
        if parents and _is_in(path, parents):
            _reopen(descriptor, f"{scratch()}{path.removeprefix(os.path.realpath(parents))}", flags)
        elif flags & os.O_ACCMODE == os.O_RDONLY:
            _reopen(descriptor, f"/proc/self/fd/{descriptor}", flags)
    return True


def _is_in(path: str, folder: str | None) -> bool:
    return folder is not None and path.startswith(os.path.realpath(folder) + os.sep)


def _open_files() -> Iterator[tuple[int, str, int]]:
    """The descriptor, path and flags of each ordinary file."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                yield descriptor, os.readlink(f"/proc/self/fd/{descriptor}"), fcntl.fcntl(descriptor, fcntl.F_GETFL)


def _reopen(descriptor: int, path: str, flags: int) -> None:
    with contextlib.suppress(OSError):  # The game may have deleted it.
        own = os.open(path, flags & (os.O_ACCMODE | os.O_APPEND))
        os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(own, descriptor, inheritable=False)
        os.close(own)
