"""Forking a player, which only Linux does."""

import contextlib
import ctypes
import os
import signal
import stat
import sys
import warnings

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


def fork() -> bool:
    """Whether this is the child."""
    with warnings.catch_warnings(action="ignore"):  # Of native threads, such as NumPy's idle ones.
        is_child = os.fork() == 0
    if is_child:
        _unshare_files()
    return is_child


def _unshare_files() -> None:
    """Give a fork its own offset in each file that is open for reading, as a font's is for as long as it is used."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            is_read = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
            if is_read and stat.S_ISREG(os.fstat(descriptor).st_mode):
                own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
                os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, descriptor, inheritable=False)
                os.close(own)
