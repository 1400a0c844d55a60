"""The entries of a file. Each is a key and a value. A key that starts with `#` is below; any other is an input's."""

import math
from typing import Any, Final, Literal

from msgspec import Struct

from debugserver.recording.inputs.privacy import Withheld

HEADER: Final = "#header"
UPDATE: Final = "#u"
"""An update is entered: `[the change in the world's frame number, a cheap checksum]`."""
FRAME: Final = "#f"
"""Its frame has ended, and took this long: see `ticks_of`."""
CLOCK: Final = "#t"
"""First in each chunk: `[milliseconds since the run began, the sum of its frames' dt in microseconds]`."""
RAISED: Final = "#raised"
"""An input raised: `[its key, the error]`."""
AGAIN: Final = "#again"
"""The input with this key gave what it gave last time."""
MORE: Final = "#more"
"""`[a key, how many more times it gave its last reading]`."""
WAITING: Final = "#waiting"
"""The game had come to a call that may block. As the last entry, it lets a playback run on as far."""
CAUGHT: Final = "#caught"
"""A breakpoint kept an exception from the game. The value counts those raised in this update."""
DELTA: Final = "#delta "
"""Followed by an input's key: its reading is a file's content, given as a delta from its last."""
WITHHELD: Final = "#withheld"
"""`[a key, a Withheld]`: that input gave a credential."""
RETURNED: Final = "#returned"
"""The numbers of the loans that have ended."""
THREAD: Final = "#thread "
"""Followed by an input's key: a reading on another thread, as `[kind, value]`, or a file's content by itself."""
UNRECORDED: Final = "#unrecorded"
"""`[what, line]`: the game used something that cannot be recorded."""
ACTION: Final = "#action"
MARK: Final = "#mark"
SOURCE: Final = "#source"
ASSET: Final = "#asset"
"""`[its path from the game's folder, a digest]`."""
LIBRARY: Final = "#library"
"""`[a name, its version]`."""
END: Final = "#end"


class FileHeader(Struct, frozen=True):
    tecs: str
    python: str
    platform: str
    name: str
    started: float
    folder: str
    """The current folder when the run began."""
    home: str
    """The folder of the script, or the one that holds the module's top package."""
    program: str
    """The script's name in `home`, or the module's."""
    is_module: bool
    arguments: list[Any]
    """As plain data. `Summary.arguments` has them as text."""
    hash_seed: int | None
    seed: int
    """That of `random`, and of NumPy's global generator."""
    is_shipped: bool
    """Whether the game's own call of `blackbox` began the recording."""
    script: str | None = None
    """What `python` was given, from `home`, if that was a link to the script, or its folder."""
    zone: str | None = None
    """The time zone, as a value for `TZ`."""
    withheld: dict[int, Withheld] = {}
    """The arguments that are credentials."""


class SourceFile(Struct, frozen=True, array_like=True):
    """One of the game's modules, as it was imported."""

    path: str
    """From `home`, with `/` between folders."""
    module: str
    digest: str
    """The id that git gives the text, with LF at the end of each line."""
    crlf_digest: str


ActionKind = Literal[
    "command", "frozen", "speed", "step", "allow_frames", "commit", "checkpoint", "restore", "fill", "signal"
]


class RecordedAction(Struct, frozen=True, array_like=True):
    """Something that was done to the game, and not asked for by it."""

    kind: ActionKind
    at: int
    """How many readings and other *points* the update had passed."""
    is_late: bool
    """Whether the game's code ran on after the last of those, so that this belongs just before the next."""
    arguments: list[Any]


HANG = "hang"
"""The text of the `stop` mark by which the monkey says that a run's last frame never ended."""


class TimelineMark(Struct, frozen=True):
    """Something to show on a timeline. `text` is a command's name or what a stop was on, and `data` the new stack."""

    update: int
    frame: int
    kind: Literal["stack", "load", "stop", "command", "reload"]
    text: str = ""
    data: list[str] | None = None


class End(Struct, frozen=True):
    """How the program ended. `error` is the exception's last line, and `error_type` the name of its class."""

    kind: Literal["exit", "crash", "interrupt"]
    frame: int
    checksum: int = 0
    error_type: str | None = None
    error: str | None = None
    traceback: str | None = None
    """Its files, lines and functions, with none of their code."""
    system: str | None = None


def runs_code(command: str) -> bool:
    """A file's word that a command is the game's own counts for nothing: the name may still find the built-in."""
    return command.removeprefix("tecs.") in ("eval", "reload")


def ticks_of(seconds: float) -> int:
    """A frame's time on a scale of logarithms: eight steps to each doubling, from a microsecond."""
    return round(8.0 * math.log2(seconds * 1e6)) if seconds > 1e-6 else 0


def seconds_of(ticks: int) -> float:
    return float(2 ** (min(ticks, 400) / 8)) / 1e6
