"""Picks the verb, and turns its outcome into an exit status."""

import errno
import importlib.util
import io
import os
import re
import sys
from collections.abc import Callable, Sequence

from debugserver.cli.debug import files, helping, output, scripts, watching
from debugserver.cli.debug.options import CliOptions, UsageError, parse_options
from debugserver.cli.debug.paging import send
from debugserver.client import CommandError, NoGameError, running_games
from debugserver.protocol.display import table
from debugserver.protocol.errors import COMMAND_ERROR
from debugserver.protocol.reports import built_in_name
from debugserver.protocol.syntax import parse_words

DONE, REFUSED, BAD_USAGE, NO_GAME = 0, 1, 2, 3

_QUOTING = (
    r"""cmd.exe takes no single quotes. Use double ones, with \" inside: spawn "{\"Health\": {\"hp\": 3}}" """.strip()
)


def run(argv: Sequence[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A game's text may not fit the terminal's encoding.
    argv = sys.argv[1:] if argv is None else argv
    try:
        status = _dispatch(parse_options(argv))
        sys.stdout.flush()
    except (CommandError, NoGameError, UsageError) as error:
        output.print_error(error)
        if isinstance(error, NoGameError):
            return NO_GAME
        if _kept_single_quotes(argv):
            print(_QUOTING, file=sys.stderr)
        return REFUSED if isinstance(error, CommandError) and error.code == COMMAND_ERROR else BAD_USAGE
    except OSError as error:
        # This is how Windows says that a pipe's reader has left.
        if not (isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)):
            raise
        # Python flushes the output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    return status


def _kept_single_quotes(words: Sequence[str]) -> bool:
    return re.search(r"(^|\0)(\w+=)?'.*'($|\0)", "\0".join(words)) is not None


def _dispatch(options: CliOptions) -> int:
    if not options.words and not options.help:
        raise UsageError("Give a command, such as `states`. `tecs-debug help` lists them.")
    if not options.words:
        helping.print_usage()
        return DONE
    if options.help and options.words[0] != "demo":
        options.words = ["help", options.words[0]]
    elif options.strict and options.words[0] != "run":
        raise UsageError("--strict is for `run`.")
    elif options.output is not None and options.words[0] in _VERBS:
        raise UsageError(f"{options.words[0]} cannot take --output.")
    # Where any value will do, the mangled JSON would pass for text.
    if sys.platform == "win32" and any(re.match(r"(\w+=)?'[{\[]", word) for word in options.words):
        raise UsageError("The quotes around this JSON were left in.")
    if options.words[0] not in _VERBS:
        return _send_command(options)
    _VERBS[options.words[0]](options)
    return DONE


def _send_command(options: CliOptions) -> int:
    with options.connect() as game:
        catalog = options.catalog_for(game, options.words[0])
        name = built_in_name(options.words[0], catalog)
        if options.output is not None:
            files.check(options.words[0], name)
        result = send(game, parse_words(options.words, catalog), options.all)
    if options.output is not None:
        result = files.write(name, result, options.output)
    output.print_result(name, result, options)
    return REFUSED if name == "retry" and result["outcome"] != "fixed" else DONE


def _list_games(options: CliOptions) -> None:
    _refuse_more_words(options)
    games = [{"name": game.name, "pid": game.pid, "url": game.url} for game in running_games()]
    if output.wants_json(options):
        output.print_json(games)
    elif games:
        print(*table(games, width=output.UNLIMITED_WIDTH), sep="\n")  # A wrapped URL could not be copied.
    else:
        print("No game is running. `tecs-debug demo` starts one.")


def _run_demo(options: CliOptions) -> None:
    from debugserver.demo.main import main

    name = [f"--name={options.target}"] if options.target else []
    main(["--help"] if options.help else [*name, *options.words[1:]], prog="tecs-debug demo")


def _serve_mcp(options: CliOptions) -> None:
    _refuse_more_words(options)
    if importlib.util.find_spec("mcp") is None:
        raise UsageError("This needs the `mcp` extra: install tecs again as tecs[mcp].")
    from debugserver.cli.mcp import serve

    serve(options.target, options.wait)


def _refuse_more_words(options: CliOptions) -> None:
    if len(options.words) > 1:
        raise UsageError(f"{options.words[0]} takes no params.")


_VERBS: dict[str, Callable[[CliOptions], None]] = {
    "list": _list_games,
    "help": helping.help,
    "watch": watching.watch,
    "run": scripts.run,
    "demo": _run_demo,
    "mcp": _serve_mcp,
}
