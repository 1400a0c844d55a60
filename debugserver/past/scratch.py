"""The folder in which players keep what their games write.

Its owner holds a lock on it, which the system lets go of however the owner ends. So the folder of a game that was
killed can be told from the others, and is removed when the next one is made.
"""

import contextlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PREFIX = "tecs-players-"
_LOCK = "lock"
# A new folder has no lock for a moment.
_SECONDS_TO_LOCK = 60


class Scratch:
    def __init__(self) -> None:
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with contextlib.suppress(OSError):
                _remove_if_abandoned(folder)
        self.path = tempfile.mkdtemp(prefix=_PREFIX)
        self._lock = Path(self.path, _LOCK).open("wb")  # noqa: SIM115
        if sys.platform != "win32":
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def close(self) -> None:
        self._lock.close()
        shutil.rmtree(self.path, ignore_errors=True)


def _remove_if_abandoned(folder: Path) -> None:
    lock = folder / _LOCK
    if not lock.is_file() or time.time() - os.path.getmtime(lock) < _SECONDS_TO_LOCK:
        return
    if sys.platform == "win32":
        lock.unlink()  # Windows refuses while the owner has it open.
    else:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    shutil.rmtree(folder)
