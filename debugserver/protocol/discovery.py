"""How clients find the games that run on this machine.

Each server keeps a *runtime file* with its name, pid and URL, and holds it open while it lives. The
system lets go of it however the process ends, so a file that nobody holds belongs to a dead game.
"""

import contextlib
import os
import sys
import tempfile
import warnings
from pathlib import Path

import msgspec
import platformdirs

from debugserver.protocol.messages import encode

if sys.platform != "win32":
    import fcntl


class RunningGame(msgspec.Struct, frozen=True):
    name: str
    pid: int
    url: str
    launch: str | None = None
    """The game's `TECS_LAUNCH` variable, by which a parent knows its child even through a wrapper."""


def runtime_directory() -> Path:
    if chosen := os.environ.get("TECS_RUNTIME_DIR"):
        return Path(chosen)
    # platformdirs warns wherever there is no login session, as in a container. Its fallback serves well.
    with warnings.catch_warnings(action="ignore"):
        return platformdirs.user_runtime_path("tecs")


def running_games(directory: Path | None = None) -> list[RunningGame]:
    """The live games of this user, by name. Dead games' files are removed on the way."""
    games = []
    for path in (directory or runtime_directory()).glob("*.json"):
        with contextlib.suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
            if not path.is_file():
                continue
            game = msgspec.json.decode(path.read_bytes(), type=RunningGame)
            if is_held(path):
                games.append(game)
            else:
                path.unlink(missing_ok=True)
    return sorted(games, key=lambda game: (game.name, game.pid))


class RuntimeFile:
    """Announces one game until it is removed."""

    def __init__(self, game: RunningGame, directory: Path | None = None) -> None:
        directory = directory or runtime_directory().absolute()
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # mkstemp makes the file private to the user from its first moment.
        descriptor, path = tempfile.mkstemp(".json", f"{game.pid}-", directory)
        self._path = Path(path)
        self._file = os.fdopen(descriptor, "wb", buffering=0)
        try:
            # Locked before it is written, so that a whole file with no lock is surely dead.
            if sys.platform != "win32":
                fcntl.flock(self._file, fcntl.LOCK_EX)
            self._file.write(encode(game))
        except OSError:
            self.remove()
            raise

    def release(self) -> None:
        """Let go of the file and leave it in place, as a forked child must."""
        self._file.close()

    def remove(self) -> None:
        self.release()
        with contextlib.suppress(OSError):
            self._path.unlink()


def is_held(path: Path) -> bool:
    """Whether a living process holds a file as `RuntimeFile` does. On Windows, asking removes one that none holds."""
    try:
        if sys.platform == "win32":
            path.unlink()  # Windows refuses while the game has it open.
        else:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    return False
