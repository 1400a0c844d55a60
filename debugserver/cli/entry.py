"""Picks the verb, and turns its outcome into an exit status."""

import importlib.util
import io
import os
import sys
from collections.abc import Callable, Sequence

from debugserver.cli import helping, output, scripts, watching
from debugserver.cli.options import Options, UsageError, parse_options
from debugserver.cli.paging import send
from debugserver.client import CommandError, NoGameError, running_games
from debugserver.protocol.display import table
from debugserver.protocol.errors import COMMAND_ERROR
from debugserver.protocol.syntax import parse_words

DONE, REFUSED, BAD_USAGE, NO_GAME = 0, 1, 2, 3


def run(argv: Sequence[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A game's text may not fit the terminal's encoding.
    try:
        _dispatch(parse_options(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes the output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CommandError, NoGameError, UsageError) as error:
        output.print_error(error)
        if isinstance(error, NoGameError):
            return NO_GAME
        return REFUSED if isinstance(error, CommandError) and error.code == COMMAND_ERROR else BAD_USAGE
    return DONE


def _dispatch(options: Options) -> None:
    if not options.words and not options.help:
        raise UsageError("Give a command, such as `states`. `tecs-debug help` lists them.")
    if not options.words:
        helping.print_usage()
        return
    if options.help and options.words[0] != "demo":
        options.words = ["help", options.words[0]]
    _VERBS.get(options.words[0], _send_command)(options)


def _send_command(options: Options) -> None:
    with options.connect() as game:
        call = parse_words(options.words, options.catalog_for(game, options.words[0]))
        output.print_result(call.method, send(game, call, options.all), options)


def _list_games(options: Options) -> None:
    _refuse_more_words(options)
    games = [{"name": game.name, "pid": game.pid, "url": game.url} for game in running_games()]
    if output.wants_json(options):
        output.print_json(games)
    elif games:
        print(*table(games, width=output.UNLIMITED_WIDTH), sep="\n")  # A wrapped URL could not be copied.
    else:
        print("No game is running. `tecs-debug demo` starts one.")


def _run_demo(options: Options) -> None:
    from debugserver.demo.main import main

    name = [f"--name={options.target}"] if options.target else []
    main(["--help"] if options.help else [*name, *options.words[1:]], prog="tecs-debug demo")


def _serve_mcp(options: Options) -> None:
    _refuse_more_words(options)
    if importlib.util.find_spec("mcp") is None:
        raise UsageError("This needs the `mcp` extra: install tecs again as tecs[mcp].")
    from debugserver.mcp import serve

    serve(options.target, options.wait)


def _refuse_more_words(options: Options) -> None:
    if len(options.words) > 1:
        raise UsageError(f"{options.words[0]} takes no params.")


_VERBS: dict[str, Callable[[Options], None]] = {
    "list": _list_games,
    "help": helping.help,
    "watch": watching.watch,
    "run": scripts.run,
    "demo": _run_demo,
    "mcp": _serve_mcp,
}
