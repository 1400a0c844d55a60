"""The game's command line and its loop."""

import argparse
import contextlib
import importlib.util
import logging
import signal
import sys
import time
from collections.abc import Sequence

import tecs
from debugserver import DebugServer
from debugserver.demo.commands import add_commands
from debugserver.demo.game import DEFAULT_ENTITIES, create_world

# So that there is a past to look at straight away.
FRAMES_TO_HURRY = 3_600
MOST_SECONDS_TO_HURRY = 8


def main(argv: Sequence[str] | None = None, prog: str = "python -m debugserver.demo") -> None:
    parser = argparse.ArgumentParser(prog, description="Run the demo game, with no window, until Ctrl-C.")
    parser.add_argument("--entities", type=int, default=DEFAULT_ENTITIES, metavar="N", help="about how many")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the same seed gives the same game")
    parser.add_argument("--name", default="demo", help="what clients call this game")
    parser.add_argument("--show", action="store_true", help="hurry through the first minute, and draw with pygame")
    options = parser.parse_args(argv)
    if options.entities < 0:
        parser.error("--entities cannot be negative")

    logging.basicConfig(level=logging.INFO, format="%(levelname)-7s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    world = create_world(options.entities, options.seed)
    if options.show and importlib.util.find_spec("pygame"):
        from debugserver.demo import screen

        world.add_plugin(screen.plugin)
    with contextlib.suppress(KeyboardInterrupt), DebugServer(world, name=options.name) as server:
        add_commands(server)
        print("Running. In another terminal, try `tecs-inspect` or `tecs-debug help`.", flush=True)
        hurry_until = time.monotonic() + MOST_SECONDS_TO_HURRY
        while options.show and world.frame < FRAMES_TO_HURRY and not world.frozen and time.monotonic() < hurry_until:
            world.update(world.timestep)
        play(world, server)


def play(world: tecs.World, server: DebugServer) -> None:
    due = time.monotonic()
    while True:
        # Always the same dt, the one that `step` uses, so stepping after a rewind repeats the game exactly.
        world.update(world.timestep)
        now = time.monotonic()
        due = max(due + world.timestep, now)
        server.poll(due - now)  # In place of a sleep, so commands are answered at once.
