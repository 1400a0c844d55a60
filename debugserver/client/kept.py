"""Finds or starts the keeper of a recording, which is `server/replaying/keeper.py`, and has it serve one command."""

import contextlib
import hashlib
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path

from debugserver.protocol.discovery import running_games, runtime_directory
from debugserver.protocol.errors import CommandError

DEFAULT_SECONDS = 300.0
MOST_KEEPERS = 3
# The variables that may change how a replay runs. Those that the game reads are in its recording.
_SETTINGS = ("TECS_", "PYTHON", "PYGAME", "SDL_", "LD_", "DYLD_", "XDG_", "HOME", "LANG", "LC_")
_LOOK_SECONDS = 0.1
_GONE = (OSError, EOFError, AuthenticationError)


@dataclass(frozen=True)
class Call:
    frame: int | None
    needs_world: bool


@dataclass(frozen=True)
class Opened:
    url: str
    damage: str | None


def keep_seconds() -> float:
    """How long a replay that nobody uses is left running."""
    text = os.environ.get("TECS_REPLAY_KEEP") or DEFAULT_SECONDS
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise CommandError("invalid_value", f"TECS_REPLAY_KEEP is {text!r}, which is not a number of seconds.")


def folder() -> Path:
    """Apart from the games' runtime files, so that no client discovers a keeper."""
    return runtime_directory().absolute() / "kept"


@contextlib.contextmanager
def serving(path: Path, trust: bool, call: Call, progress: Callable[[int, int, str], None]) -> Iterator[Opened]:
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    identity = (os.path.abspath(path), os.getcwd(), os.stat(os.curdir).st_ino, trust, sys.executable, settings)
    name = hashlib.sha256(ascii(identity).encode()).hexdigest()
    for address in _keepers(name, path, trust):
        with contextlib.ExitStack() as stack:
            try:
                opened = _open(link := stack.enter_context(_connect(address)), call, progress)
            except _GONE:
                continue
            yield opened
            with contextlib.suppress(*_GONE):  # So that the next command finds its worker free.
                link.send(None)
                link.recv()
            return
    raise CommandError("replay_failed", "The process that keeps the replay died. TECS_REPLAY_KEEP=0 does without it.")


def _keepers(name: str, path: Path, trust: bool) -> Iterator[str]:
    """The addresses of those that run, and then of a new one, for which the oldest others make room."""
    running = sorted(running_games(folder()), key=lambda each: each.launch or "")
    yield from (each.url for each in running if each.name == name)
    for oldest in [each for each in running if each.name != name][: 1 - MOST_KEEPERS]:
        with contextlib.suppress(*_GONE), _connect(oldest.url) as link:
            link.send(None)
    module = "debugserver.server.replaying.keeper"
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module, name, os.path.abspath(path), str(trust)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdout
    with process.stdout:
        address = process.stdout.readline().decode()
    process.returncode = 0  # Nobody is to wait for it.
    if address:
        yield address


def _connect(address: str) -> Connection:
    port, secret = address.split()
    link = Client(("127.0.0.1", int(port)), authkey=bytes.fromhex(secret))
    assert isinstance(link, Connection)  # And no named pipe.
    return link


def _open(link: Connection, call: Call, progress: Callable[[int, int, str], None]) -> Opened:
    link.send(call)
    while True:
        match link.recv() if link.poll(_LOOK_SECONDS) else None:
            case Opened() as opened:
                return opened
            case (done, total, text):
                progress(done, total, text)
            case dict(refusal):
                raise CommandError.from_wire(refusal)
