"""Commands that put a question to any line of the run so far."""

from concurrent.futures import Future
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from debugserver.commands.queries import Limit
from debugserver.core import source_files
from debugserver.core.caller import Caller
from debugserver.core.declare import command
from debugserver.core.options import Options
from debugserver.inspection.values.showing import show_text
from debugserver.protocol.limits import MAX_REPLY_BYTES
from debugserver.protocol.roles import about
from debugserver.replay.queries.coverage import Coverage, find_coverage
from debugserver.replay.queries.expressions import Expression
from debugserver.replay.queries.hits import Printed, find_line_hits
from debugserver.replay.queries.pixel import Pixel, find_pixel
from debugserver.replay.queries.source import Location, SourceText, find_file, find_location, games_files
from debugserver.replay.workers import Past
from tecs.introspect import View

File = Annotated[str, about("One of the game's files: its path, or any end of that which no other has.")]
Coordinate = Annotated[int, Meta(ge=0, le=2**30), about("In pixels, from the top left.")]


class Source(Struct):
    file: str
    text: str


@command("read", "print")
def print_at(
    past: Past,
    options: Options,
    caller: Caller,
    location: Annotated[str, about("A file and a line of the recorded source, such as `rules.py:83`.")],
    expression: Annotated[str, about("Such as `d, enemy.mode`. With none, the locals.")] | None = None,
    condition: Annotated[str, about("Keep only the hits where this is true, such as `d < 80`.")] | None = None,
    limit: Limit = 20,
) -> Future[Printed]:
    """Add a print to the past: an expression's value just before a line ran, for its last hits, newest first.

    Names, paths and conditions in the filter syntax always work. Any other Python needs `allow_eval`.
    """
    past.require("print")
    may_run_code = caller.may_run_code(options)
    value = None if expression is None else Expression("expression", expression, may_run_code)
    test = None if condition is None else Expression("condition", condition, may_run_code)
    place = past.look(partial(_location, location))
    return past.ask("print", lambda replays: find_line_hits(replays, place, value, test, limit))


@command("read")
def coverage(past: Past, file: File | None = None) -> Future[Coverage]:
    """The lines of the game's files that ran in the whole run, and those that never did."""
    past.require("coverage")
    sources = past.look(partial(_sources, file))
    return past.ask("coverage", lambda replays: find_coverage(replays, sources, is_all=file is None))


@command("read")
def pixel(past: Past, x: Coordinate, y: Coordinate) -> Future[Pixel]:
    """The lines that changed a pixel as the latest picture was drawn, newest first, each with its variables."""
    past.require("pixel")
    return past.ask("pixel", lambda replays: find_pixel(replays, x, y))


@command("read")
def source(past: Past, file: File) -> Source:
    """One of the game's files as it ran, whatever is on disk today."""
    past.require("source")
    [found] = past.look(partial(_sources, file))
    return Source(found.file, show_text("\n".join(source_files.lines_of(found.text)), MAX_REPLY_BYTES // 8))


def _location(text: str, view: View) -> Location:
    return find_location(text)


def _sources(file: str | None, view: View) -> list[SourceText]:
    return games_files() if file is None else [find_file(file)]
