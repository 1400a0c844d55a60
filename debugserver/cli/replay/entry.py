"""The `tecs-replay` command."""

import argparse
import contextlib
import json
import math
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from debugserver.cli.debug import entry, output
from debugserver.cli.debug.options import UsageError, parse_options
from debugserver.cli.debug.output import progress_line
from debugserver.client import Progress, kept
from debugserver.client.child import OWNER_TOKEN
from debugserver.client.replaying import REFUSAL_PREFIX
from debugserver.protocol.errors import CommandError
from debugserver.protocol.startup import importing
from debugserver.protocol.text import printable_lines
from debugserver.recording.file.folders import newest_run

_INTERRUPTED = 130

_DESCRIPTION = """Run a recorded game again from this folder, with no window, and stand at its crash or its end.
With a command, answer it as tecs-debug would, and exit. With none, serve until interrupted, as a game does."""

_EPILOG = """examples:
  tecs-replay crash.replay info
  tecs-replay --frame 1200 crash.replay entity player
  tecs-replay why player Health.hp
  tecs-replay crash.replay retry

`tecs-debug help all` lists the commands, and its options --json, --table, --all and --output work here too."""


def run(argv: Sequence[str] | None) -> NoReturn:
    parser, output.program = _parser(), "tecs-replay"
    argv = sys.argv[1:] if argv is None else argv
    end = argv.index("--") if "--" in argv else len(argv)
    options, words = parser.parse_known_args(["--help" if word == "-h" else word for word in argv[:end]])
    words += argv[end:]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if options.dap:
        if words or options.frame is not None:
            parser.error("--dap stands alone. The editor's launch request names the file.")
        with importing(for_game=False):
            from debugserver.cli.replay.dap.adapter import Adapter

        Adapter().serve()
        sys.exit(entry.DONE)
    try:
        path = _take_file(words)
        if words[:1] == ["help"]:
            sys.exit(entry.run(words))
        if words and not parse_options(words).words:
            raise UsageError(f"{words[0]} goes with a command.")
        path = path or _newest()
        sys.exit(_answer(path, options, words) if words else _serve(path, options))
    except CommandError as refusal:
        if options.child:
            print(REFUSAL_PREFIX + json.dumps(refusal.to_wire()), flush=True)
        _say(f"{refusal} ({refusal.kind})")
        sys.exit(entry.REFUSED)
    except UsageError as error:
        _say(str(error))
        sys.exit(entry.BAD_USAGE)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tecs-replay",
        usage="tecs-replay [--frame N] [--trust] [--allow-eval] [FILE] [COMMAND ...]",
        description=_DESCRIPTION + "\nFILE is by default the newest run that was recorded from this folder.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,  # With a `-h`, the word `-hp` would be an option.
    )
    parser.add_argument("--help", action="help", help="show this")
    parser.add_argument("--frame", type=int, metavar="N", help="stand at the start of this frame instead")
    parser.add_argument("--trust", action="store_true", help="run the eval and reload in a file from another machine")
    parser.add_argument("--allow-eval", action="store_true", help="as it serves, let every client run Python in it")
    parser.add_argument("--dap", action="store_true", help="be an editor's debug adapter, on standard input and output")
    # For a parent that wants a refusal as data: it goes on serving, and every command gives it.
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--idle", type=float, default=math.inf, help=argparse.SUPPRESS)
    return parser


def _take_file(words: list[str]) -> Path | None:
    """Remove the file from the words, if the first that is no option is one."""
    word = next(iter(parse_options(words).words), None)
    if word is None or not (word.endswith(".replay") or os.path.dirname(word) or _is_recording(word)):
        return None
    words.remove(word)
    return Path(word)


def _is_recording(word: str) -> bool:
    if not os.path.isfile(word):
        return False
    from debugserver.commands.builtin import built_in_commands  # Slow to import.

    return all(word != command.name for command in built_in_commands())


def _newest() -> Path:
    if path := newest_run(Path.cwd()):
        return path
    message = "No run has been recorded from this folder. Name a file, or record one with `tecs-play game.py`."
    raise CommandError("no_black_box", message)


def _answer(path: Path, options: argparse.Namespace, words: list[str]) -> int:
    call = kept.Call(options.frame, needs_world=parse_options(words).words[0] != "overview")
    with contextlib.ExitStack() as stack:
        with progress_line() as show:
            serving = kept.serving if kept.keep_seconds() and call.needs_world else _serving_here
            opened = stack.enter_context(serving(path, options.trust, call, lambda *each: show(Progress(*each))))
        _tell_of_damage(opened.damage)
        return entry.run(["--url", opened.url, *words])


@contextlib.contextmanager
def _serving_here(
    path: Path, trust: bool, call: kept.Call, progress: Callable[[int, int, str], None]
) -> Iterator[kept.Opened]:
    with importing(for_game=False):  # A kept replay's callers do without these.
        from debugserver.replay.workers.run import Run
        from debugserver.server.replaying.keeper import serving

    recorded = Run(path, Path.cwd(), trust=trust)
    with contextlib.closing(recorded), serving(recorded, call, progress, lambda: True) as opened:
        yield opened


def _serve(path: Path, options: argparse.Namespace) -> int:
    with importing(for_game=False):
        from debugserver.replay.workers.run import Run
        from debugserver.server.replaying.proxy import Proxy

    owner_token = os.environ.pop(OWNER_TOKEN, None)
    with contextlib.ExitStack() as stack:
        recorded = stack.enter_context(contextlib.closing(Run(path, Path.cwd(), trust=options.trust)))
        update = recorded.updates if options.frame is None else recorded.update_of(options.frame)
        _tell_of_damage(recorded.summary.damage)
        proxy = stack.enter_context(contextlib.closing(Proxy(recorded, update, True, options.allow_eval, owner_token)))
        opening = stack.enter_context(contextlib.ExitStack())
        show = opening.enter_context(progress_line())
        proxy.on_progress = lambda *progress: show(Progress(*progress))

        def on_open(refusal: CommandError | None) -> None:
            opening.close()
            if refusal is not None and not options.child:
                raise refusal
            _say(proxy.describe())

        _say(f"Serving at {proxy.url}")
        proxy.serve(on_open, options.idle)
    return entry.DONE


def _tell_of_damage(damage: str | None) -> None:
    if damage:
        _say(f"The file stops short, so the replay ends early: {damage}")


def _say(text: str) -> None:
    print(printable_lines(f"tecs-replay: {text}"), file=sys.stderr, flush=True)
