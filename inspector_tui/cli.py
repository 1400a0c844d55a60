"""The `tecs-inspect` command."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence

from debugserver.client import ChildGame, running_games
from debugserver.client.replaying import start_replay
from debugserver.protocol.startup import importing

_PLAY = (sys.executable, "-P", "-m", "debugserver.play")
_SCRIPTS = (".py", ".pyw")


def main(argv: Sequence[str] | None = None) -> None:
    options = _parse(argv)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as cleanup:
        child = _start_child(options)
        if child:
            cleanup.enter_context(child)
        # Textual is slow to load. This way `--help` does not wait for it, and the game starts meanwhile.
        with importing(for_game=False):
            from inspector_tui.app import Inspector
            from inspector_tui.kit.graphics import find_graphics

        app = Inspector(child or options.game or os.environ.get("TECS_URL"), find_graphics())
        if exit_note := app.run():
            print(exit_note)
        sys.exit(app.return_code)


def play_demo(entities: int | None = None) -> ChildGame:
    size = [] if entities is None else [f"--entities={entities}"]
    return ChildGame([*_PLAY, "-m", "debugserver.demo", "--show", *size])


def _start_child(options: argparse.Namespace) -> ChildGame | None:
    if options.demo:
        return play_demo(options.entities)
    if not options.is_file:
        return None
    if options.game.endswith(_SCRIPTS):
        return ChildGame([*_PLAY, options.game, *options.args])
    return start_replay(options.game)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tecs-inspect", description="Look inside a game, live or recorded. Once it is open, ? lists the keys."
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "game",
        nargs="?",
        metavar="URL|NAME|FILE",
        help="a running game to attach to, a .py file to play, or a recording to open",
    )
    parser.add_argument("args", nargs="*", metavar="ARG", help="for the .py file; put -- before any that is an option")
    which.add_argument("--demo", action="store_true", help="start the demo game, and end it on quitting")
    parser.add_argument("--entities", type=int, metavar="N", help="about how many entities the demo has")
    options = parser.parse_args(argv)
    game = options.game or ""
    is_running = "://" in game or any(game in (each.name, str(each.pid)) for each in running_games())
    options.is_file = not is_running and os.path.isfile(game)
    if not is_running and not options.is_file and game.endswith((*_SCRIPTS, ".replay")):
        parser.error(f"there is no file {game!r}")
    if options.args and not (options.is_file and game.endswith(_SCRIPTS)):
        parser.error("only a .py file takes arguments")
    if options.entities is not None and not options.demo:
        parser.error("--entities goes with --demo")
    if options.entities is not None and options.entities < 0:
        parser.error("--entities cannot be negative")
    return options
