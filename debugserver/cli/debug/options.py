"""The options of `tecs-debug`. They may stand anywhere before `--`; every other word is the command's."""

import argparse
import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from debugserver.client import CommandError, SyncClient, connect_sync
from debugserver.protocol.catalog import Catalog


class UsageError(Exception):
    """The command line makes no sense, whatever the game."""


@dataclass
class CliOptions:
    target: str | None = None
    wait: float = 0.0
    json: bool | None = None
    """`None` leaves it to where the output goes."""
    all: bool = False
    output: str | None = None
    strict: bool = False
    help: bool = False
    words: list[str] = field(default_factory=list)

    def connect(self) -> SyncClient:
        return connect_sync(self.target, self.wait)

    def catalog_for(self, game: SyncClient, command: str) -> Catalog:
        """The game's commands. One that is starting may add its own at any time before its first update."""
        catalog = game.catalog()
        if command in catalog or not self.wait:
            return catalog
        with contextlib.suppress(CommandError):
            game.call("tecs.info")  # Answered once the game updates.
        return game.catalog()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def parse_options(argv: Sequence[str]) -> CliOptions:
    # No option has a single dash, so `-5` and `-Health.hp` are plain words.
    parser = _Parser(add_help=False, allow_abbrev=False)
    game = parser.add_mutually_exclusive_group()
    game.add_argument("--url", dest="target", type=_url)
    game.add_argument("--game", dest="target")
    parser.add_argument("--wait", type=_seconds)
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true")
    style.add_argument("--table", action="store_false", dest="json")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--output")
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--help", action="store_true")

    end = argv.index("--") if "--" in argv else len(argv)
    options, words = parser.parse_known_args(["--help" if w == "-h" else w for w in argv[:end]], CliOptions())
    unknown = [word for word in words if word.startswith("--")]
    if unknown and words[0] != "demo":  # The demo has options of its own.
        raise UsageError(f"There is no option {unknown[0]}. A command's params are written name=value.")
    options.words = [*words, *argv[end + 1 :]]
    return options


def _url(text: str) -> str:
    if not text.startswith(("ws://", "wss://")):
        raise argparse.ArgumentTypeError("a game's URL starts with ws://. For a name, use --game.")
    return text


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds.")
    return seconds
