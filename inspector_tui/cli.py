"""The `tecs-inspect` command."""

import argparse
import contextlib
import gc
import os
import sys
from collections.abc import Sequence

from debugserver.client import start_demo


def main(argv: Sequence[str] | None = None) -> None:
    options = _parse(argv)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as cleanup:
        demo = cleanup.enter_context(start_demo(options.entities)) if options.demo else None
        # Textual is slow to load. This way `--help` does not wait for it, and the demo starts meanwhile.
        from inspector_tui.app import Inspector

        gc.freeze()  # A full collection that went through all those modules would be felt while scrolling.
        app = Inspector(demo or options.game or os.environ.get("TECS_URL"))
        if exit_note := app.run():
            print(exit_note)
        sys.exit(app.return_code)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tecs-inspect", description="Look inside a running tecs game. Once it is open, ? lists the keys."
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument("game", nargs="?", metavar="URL|NAME", help="the game to attach to, if several are running")
    which.add_argument("--demo", action="store_true", help="start the demo game, and end it on quitting")
    parser.add_argument("--entities", type=int, metavar="N", help="about how many entities the demo has")
    options = parser.parse_args(argv)
    if options.entities is not None and not options.demo:
        parser.error("--entities goes with --demo")
    if options.entities is not None and options.entities < 0:
        parser.error("--entities cannot be negative")
    return options
