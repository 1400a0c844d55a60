"""Starting this process again with a known hash seed, on which the order of a set of strings depends.

Python takes its seed only as it starts. This module loads nothing heavy, so that the first start costs little.
"""

import ctypes
import os
import signal
import subprocess
import sys

from debugserver.core import cpython

_SEED = "PYTHONHASHSEED"
# Holds what the user had in the other variable, so that the game can be given the environment that it expects.
_RELAUNCHED = "TECS_RELAUNCHED"

_seed: int | None = None


def hash_seed() -> int | None:
    """This process's seed, if it is known."""
    global _seed
    text = os.environ.get(_SEED, "")
    if _seed is None and text.isdecimal() and not sys.flags.ignore_environment:
        _seed = int(text)
    elif _seed is None and (sys.flags.ignore_environment or getattr(sys, "frozen", False)):
        _seed = cpython.hash_seed()  # PyInstaller's option `hash_seed` gives one.
    if (users := os.environ.pop(_RELAUNCHED, None)) is not None:
        os.environ.pop(_SEED, None)
        os.environ.update({_SEED: users[1:]} if users[1:] else {})
    return _seed


def environment(seed: int | None) -> dict[str, str]:
    """This process's environment, for a child that must have a seed. Any will do for None."""
    return {**os.environ, _SEED: str(seed or 0)}


def relaunch(seed: int | None = None) -> None:
    """Go on only in a process that has this seed; or for None, any known one. Some Pythons cannot be given one."""
    known = hash_seed()
    if (known is not None and seed in (None, known)) or sys.flags.ignore_environment or getattr(sys, "frozen", False):
        return
    chosen = int.from_bytes(os.urandom(4)) if seed is None else seed
    variables = {**environment(chosen), _RELAUNCHED: "=" + os.environ.get(_SEED, "")}
    argv = [sys.executable, *sys.orig_argv[1:]]
    if sys.platform != "win32":
        os.execve(sys.executable, argv, variables)
    # On Windows `exec` would let the caller think that the game had ended.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    from debugserver.client.windows import WindowsJob  # type: ignore[attr-defined, unused-ignore]

    job = WindowsJob(with_descendants=False)  # What the game starts may outlive it, as under `python`.
    child = subprocess.Popen(argv, env=variables, close_fds=False, **job.popen_options)
    job.adopt(child)
    os._exit(ctypes.c_int(child.wait()).value)
