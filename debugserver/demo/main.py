"""The game's command line and its loop."""

import argparse
import contextlib
import logging
import signal
import sys
import time
from collections.abc import Sequence

import tecs
from debugserver import DebugServer
from debugserver.demo.commands import add_commands
from debugserver.demo.game import DEFAULT_ENTITIES, create_world


def main(argv: Sequence[str] | None = None, prog: str = "python -m debugserver.demo") -> None:
    parser = argparse.ArgumentParser(prog, description="Run the demo game, with no window, until Ctrl-C.")
    parser.add_argument("--entities", type=int, default=DEFAULT_ENTITIES, metavar="N", help="about how many")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the same seed gives the same game")
    parser.add_argument("--name", default="demo", help="what clients call this game")
    options = parser.parse_args(argv)
    if options.entities < 0:
        parser.error("--entities cannot be negative")

    logging.basicConfig(level=logging.INFO, format="%(levelname)-7s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    world = create_world(options.entities, options.seed)
    with contextlib.suppress(KeyboardInterrupt), DebugServer(world, name=options.name) as server:
        add_commands(server)
        print("Running. In another terminal, try `tecs-inspect` or `tecs-debug help`.", flush=True)
        play(world, server)


def play(world: tecs.World, server: DebugServer) -> None:
    due = time.monotonic()
    while True:
        # Always the same dt, the one that `step` uses, so stepping after a rewind repeats the game exactly.
        world.update(world.timestep)
        now = time.monotonic()
        due = max(due + world.timestep, now)
        server.poll(due - now)  # In place of a sleep, so commands are answered at once.
