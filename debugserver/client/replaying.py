"""`tecs-replay` as a child process."""

import contextlib
import json
import os
import secrets
import sys

from debugserver.client.child import OWNER_TOKEN, ChildGame, StrPath
from debugserver.protocol.discovery import runtime_directory
from debugserver.protocol.errors import CommandError, NoGameError

REFUSAL_PREFIX = "tecs-replay refused: "
"""With `--child`, a file that cannot be read is refused by a line of output: this, and the error as JSON."""


def start_replay(
    path: StrPath,
    cwd: StrPath | None = None,
    frame: int | None = None,
    trust: bool = False,
    listed: bool = True,
    idle: float | None = None,
    may_run_code: bool = True,
) -> ChildGame:
    """Serve a recording, running its game from `cwd`. Unless it is `listed`, only its URL leads to it.

    It ends once it has had no client for `idle` seconds. `may_run_code` is only for a client with its URL.
    """
    flags = [*([] if frame is None else [f"--frame={frame}"]), *(["--trust"] if trust else [])]
    flags += [] if idle is None else [f"--idle={idle}"]
    argv = [sys.executable, "-P", "-m", "debugserver.cli.replay", "--child", *flags, os.path.abspath(path)]
    env = {} if listed else {"TECS_RUNTIME_DIR": str(runtime_directory().absolute() / "unlisted")}
    env |= {OWNER_TOKEN: secrets.token_hex(16)} if may_run_code else {}
    return ChildGame(argv, env=env, cwd=cwd)


def replay_url(child: ChildGame, timeout: float = 60) -> str:
    """The replay's URL. If the file cannot be replayed, the `CommandError` that says why."""
    try:
        return child.wait_for_url(timeout)
    except NoGameError:
        _, found, rest = child.output().partition(REFUSAL_PREFIX)
        with contextlib.suppress(ValueError):
            if found:
                raise CommandError.from_wire(json.loads(rest.splitlines()[0])) from None
        raise
