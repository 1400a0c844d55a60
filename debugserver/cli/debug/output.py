"""Where results go: tables to a terminal, JSON to a pipe, and errors to standard error."""

import contextlib
import json
import shutil
import sys
from collections.abc import Callable, Iterator
from typing import Any

from debugserver.cli.debug.options import CliOptions
from debugserver.client import Progress
from debugserver.protocol.errors import CommandError
from debugserver.protocol.reports import report
from debugserver.protocol.text import printable, printable_lines

UNLIMITED_WIDTH = 10_000
_BAR_CELLS = 20

program = "tecs-debug"
"""The name in front of an error. `tecs-replay` gives its own."""


def wants_json(options: CliOptions) -> bool:
    return not sys.stdout.isatty() if options.json is None else options.json


def width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else UNLIMITED_WIDTH


def print_result(method: str, result: Any, options: CliOptions) -> None:
    if wants_json(options):
        print_json(result)
    else:
        print(report(method, result, width()), flush=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None), flush=True)


def print_error(error: Exception) -> None:
    """Say what went wrong, after the place in a script if there is one, and then show any Python stack."""
    place = getattr(error, "__notes__", [program])[0]
    text = f"{place}: {error}"
    if isinstance(error, CommandError):
        text += "".join(f"\n{error.data[key]}".rstrip() for key in ("traceback", "stack") if key in error.data)
    print(printable_lines(text), file=sys.stderr, flush=True)


def print_warning(text: str) -> None:
    print(printable_lines(f"{program}: warning: {text}"), file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[Progress], None]]:
    """Shows how long work gets on, on a terminal's standard error, and wipes that when the work ends."""
    shown = ""

    def draw(line: str) -> None:
        nonlocal shown
        if line or shown:
            print(f"\r{line.ljust(len(shown))}\r", end="", file=sys.stderr, flush=True)
        shown = line

    def show(progress: Progress) -> None:
        if sys.stderr.isatty():
            share = min(1.0, progress.done / progress.total) if progress.total else 0.0
            bar = ("#" * int(share * _BAR_CELLS)).ljust(_BAR_CELLS, ".")
            line = f"[{bar}] {share:4.0%}  {printable(progress.text)}  (Ctrl-C cancels)"
            draw(line[: shutil.get_terminal_size().columns - 1])

    try:
        yield show
    finally:
        draw("")
