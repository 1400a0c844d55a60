"""A child process with all that it starts, such as a wrapper and its game. They end together, and with this process."""

import contextlib
import os
import signal
import subprocess
import sys
from typing import Any

_SECONDS_TO_QUIT = 2

# The guard's input is a pipe from the parent, which the system closes however the parent ends.
_GUARD = """
import os, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sys.stdin.read()
os.killpg(os.getpid(), signal.SIGKILL)
"""

if sys.platform == "win32":
    from debugserver.client.windows import WindowsJob as ProcessGroup
else:

    class ProcessGroup:
        """A process group. Its leader is a *guard*: a tiny process that kills the group if this one dies first."""

        def __init__(self) -> None:
            argv = [sys.executable, "-I", "-S", "-c", _GUARD]
            self._guard = subprocess.Popen(argv, stdin=subprocess.PIPE, process_group=0)
            self.popen_options: dict[str, Any] = {"process_group": self._guard.pid}

        def adopt(self, process: subprocess.Popen[bytes]) -> None:
            """It was born into the group."""

        def end(self, process: subprocess.Popen[bytes]) -> None:
            """Ask them to quit, then kill whatever is left."""
            for number in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(self._guard.pid, number)
                    process.wait(_SECONDS_TO_QUIT)

        def close(self) -> None:
            self._guard.kill()
            self._guard.communicate()


__all__ = ["ProcessGroup"]
