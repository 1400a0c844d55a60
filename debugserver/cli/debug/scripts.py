"""`tecs-debug run FILE`: a command a line, up to the first failure."""

import codecs
import contextlib
import io
import json
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from debugserver.cli.debug import output
from debugserver.cli.debug.options import CliOptions, UsageError
from debugserver.cli.debug.paging import send
from debugserver.client import CommandError, NoGameError, SyncClient
from debugserver.client.crashes import CrashReporter
from debugserver.protocol.reports import built_in_name
from debugserver.protocol.syntax import Call, check_values, parse_words
from debugserver.protocol.text import printable
from debugserver.protocol.words import split

_BATCH_BYTES = 16 << 20


class _Line(NamedTuple):
    place: str
    text: str
    call: Call
    report: str


def run(options: CliOptions) -> None:
    """As JSON, the output is one list of the results, up to the failure if there is one."""
    if len(options.words) != 2:
        raise UsageError("run takes one file, or - for standard input.")
    path = options.words[1]
    name = "<stdin>" if path == "-" else path
    # Lines that arrive together are all checked before the first of them runs. A file arrives whole.
    batches = _read(sys.stdin.fileno(), name) if path == "-" else ["".join(_read(path, name))]
    results: list[Any] = []
    with options.connect() as game:
        crashes = CrashReporter(partial(game.call, "tecs.info"), options.strict, output.print_warning)
        try:
            for line in _parse(batches, name, game, options):
                with _at(line.place):
                    result = crashes.call(line.call.method, partial(send, game, line.call, options.all))
                if output.wants_json(options):
                    results.append(result)
                else:
                    print(f"> {printable(line.text.strip())}")
                    output.print_result(line.report, result, options)
                    print()
            # A script may well end by closing the game.
            with _at(name), contextlib.suppress(*(() if options.strict else (NoGameError,))):
                crashes.look()
        finally:
            if output.wants_json(options):
                output.print_json(results)


def _parse(batches: Iterable[str], name: str, game: SyncClient, options: CliOptions) -> Iterator[_Line]:
    catalog, number = game.catalog(), 0
    for batch in batches:
        lines = []
        for text in _unwrapped(batch).removesuffix("\n").split("\n"):
            number += 1
            with _at(place := f"{name}:{number}"):
                if not (words := split(text)):
                    continue
                if words[0] not in catalog:
                    catalog = options.catalog_for(game, words[0])
                call = parse_words(words, catalog)
                check_values(call, catalog)
                lines.append(_Line(place, text, call, built_in_name(call.method, catalog)))
        yield from lines


def _unwrapped(text: str) -> str:
    """`edits.export > FILE` writes JSON, as into any pipe. No line of a script starts with a brace."""
    with contextlib.suppress(ValueError, KeyError, RecursionError):
        if text.startswith("{") and isinstance(script := json.loads(text)["script"], str):
            return script
    return text


@contextlib.contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (CommandError, NoGameError) as error:
        error.add_note(place)
        raise


def _read(source: str | int, name: str) -> Iterator[str]:
    """Whole lines, as many at a time as have arrived."""
    decoder, rest = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True), ""
    try:
        with open(source, "rb", buffering=0, closefd=isinstance(source, str)) as file:
            while data := file.read(_BATCH_BYTES):
                lines, end, rest = (rest + decoder.decode(data)).rpartition("\n")
                if end:
                    yield lines + end
            yield rest + decoder.decode(b"", final=True)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
