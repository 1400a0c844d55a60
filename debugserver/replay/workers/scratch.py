"""The folder in which workers keep what their games write.

Its owner holds a lock on it, which the system lets go of however the owner ends. So the folder of a game that was
killed can be told from the others, and is removed when the next one is made.
"""

import contextlib
import shutil
import sys
import tempfile
import time
from pathlib import Path

from debugserver.protocol.discovery import is_held

if sys.platform != "win32":
    import fcntl

_PREFIX = "tecs-workers-"
_LOCK = "lock"
# A new folder has no lock for a moment.
_SECONDS_TO_LOCK = 60


class Scratch:
    def __init__(self) -> None:
        for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
            with contextlib.suppress(OSError):
                if lock.is_file() and time.time() - lock.stat().st_mtime > _SECONDS_TO_LOCK and not is_held(lock):
                    shutil.rmtree(lock.parent)
        self.path = tempfile.mkdtemp(prefix=_PREFIX)
        self._lock = Path(self.path, _LOCK).open("wb")  # noqa: SIM115
        if sys.platform != "win32":
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def close(self) -> None:
        self._lock.close()
        shutil.rmtree(self.path, ignore_errors=True)
