"""`tecs-debug run FILE`: a command a line, up to the first failure."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from debugserver.cli import output
from debugserver.cli.options import Options, UsageError
from debugserver.cli.paging import send
from debugserver.client import CommandError, NoGameError
from debugserver.protocol.syntax import parse_words
from debugserver.protocol.text import printable
from debugserver.protocol.words import split


def run(options: Options) -> None:
    """As JSON, the output is one list of the results, up to the failure if there is one."""
    if len(options.words) != 2:
        raise UsageError("run takes one file, or - for standard input.")
    path = options.words[1]
    name = "<stdin>" if path == "-" else path
    # A file is read whole, so that nothing runs if its end is unreadable. Typed lines run as they come.
    lines: Iterable[str] = _read(sys.stdin.fileno(), name) if path == "-" else list(_read(path, name))
    results: list[Any] = []
    with options.connect() as game:
        catalog = game.catalog()
        try:
            for number, line in enumerate(lines, start=1):
                try:
                    if not (words := split(line)):
                        continue
                    if words[0] not in catalog:
                        catalog = options.catalog_for(game, words[0])
                    call = parse_words(words, catalog)
                    results.append(send(game, call, options.all))
                except (CommandError, NoGameError) as error:
                    error.add_note(f"{name}:{number}")
                    raise
                if not output.wants_json(options):
                    print(f"> {printable(line.strip())}")
                    output.print_result(call.method, results.pop(), options)
                    print()
        finally:
            if output.wants_json(options):
                output.print_json(results)


def _read(source: str | int, name: str) -> Iterator[str]:
    try:
        with open(source, encoding="utf-8-sig", closefd=isinstance(source, str)) as file:
            for line in file:
                yield line.removesuffix("\n")
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
