"""Runs one of the games: `tecs-play -m examples.bugs killed`."""

import argparse
import contextlib
import importlib
import logging

from debugserver import DebugServer

GAMES = ["killed", "pushed", "frozen_enemies", "nan", "crash", "leak", "archers", "white"]

parser = argparse.ArgumentParser("python -m examples.bugs", description="Run a game that has a bug, until Ctrl-C.")
parser.add_argument("game", choices=GAMES)
name = parser.parse_args().game

logging.basicConfig()
world = importlib.import_module(f"examples.bugs.{name}").create_world()
on_error = "freeze" if name == "crash" else "raise"
server = DebugServer(world, name=name, frozen=True, on_error=on_error, allow_eval=name == "white")
with contextlib.suppress(KeyboardInterrupt), server:
    print("Frozen at frame 0. Use tecs-debug or tecs-inspect in another terminal.", flush=True)
    while True:
        # Always the dt that `step` uses, so that stepping after a rewind repeats the game exactly.
        world.update(world.timestep)
        server.poll(world.timestep)
