"""What a server was started with, checked and with its defaults filled in."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from debugserver.core.declare import Part

OnError = Literal["raise", "freeze"]


@dataclass(frozen=True)
class Options(Part):
    name: str
    host: str
    port: int
    token: str = field(repr=False)
    read_only: bool
    allow_eval: bool
    frozen: bool
    on_error: OnError
    snapshot_dir: Path | None
    timeout: float
    replaying: bool = False
    """The world is a replay's, whose course nothing may change."""
    owner_token: str | None = field(default=None, repr=False)
    """A client that also gives this may run code. It is for whoever started a replay that others can find."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"name must be a string that is not empty, not {self.name!r}.")
        if not isinstance(self.port, int) or not 0 <= self.port <= 65535:
            raise ValueError(f"port must be a number from 0 to 65535, not {self.port!r}.")
        if not isinstance(self.token, str) or not self.token.strip():
            raise ValueError("token must be a string that is not empty. Leave it out to have one generated.")
        if self.on_error not in ("raise", "freeze"):
            raise ValueError(f"on_error must be 'raise' or 'freeze', not {self.on_error!r}.")
        if not self.timeout > 0:
            raise ValueError(f"timeout must be more than 0 seconds, not {self.timeout!r}.")
        if self.read_only and (self.frozen or self.on_error == "freeze"):
            other = "frozen=True or TECS_FROZEN=1" if self.frozen else "on_error='freeze'"
            raise ValueError(f"read_only cannot be combined with {other}: no client could unfreeze the game.")


def program_name() -> str:
    """The running script's name, or its package's under `python -m`."""
    script = Path(sys.argv[0] if sys.argv else "")
    name = script.absolute().parent.name if script.stem == "__main__" else script.stem
    return name if name and not name.startswith("-") else "game"
