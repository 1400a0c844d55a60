"""Minutes of random commands, watches, recording and reconnects against the demo game.

The game's memory, threads and descriptors must level off. They are sampled between *rounds*, once the
round's clients have left and the game is back in its first state.
"""

import argparse
import asyncio
import contextlib
import logging
import multiprocessing
import os
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import debugserver
from benchmarks.random_requests import RandomRequests
from benchmarks.report import Row, print_grid, print_table
from debugserver import CommandError, DebugServer, connect
from debugserver.client import Client
from debugserver.demo.commands import add_commands
from debugserver.demo.game import create_world

CLIENTS = 3
ROUND_SECONDS = 3.0
WATCHED = ["info", "states", "entities", "systems", "logs", "history", "changes", "timeline"]
WORDS: dict[str, list[Any]] = {
    "state": ["game", "pause", "menu", "cutscene", "dead"],
    "component": ["Health", "Position", "Hunter", "Enemy", "Bag"],
    "entity": ["player", *range(1, 30)],
    "filter": ["Boss", "Bullet", "Hunter and Health.hp < 3", "Position.x > 380", 'state == "pause"'],
    "path": ["Health.hp", "Position.x", "Weapon.damage", "Score.points"],
    "sort": ["-Health.hp", "Position.x"],
    "position": ["Position"],
    "snapshot": ["one", "two"],
    "components": [{"Health": {"hp": 3}, "Position": {}}],
    "value": [1, 7, 30],
    "budget_mb": [4, 8],
    "timeout": [0, 0.05],
}
# A random value could make these hold a client up for the whole round.
MOST = {"timeout": 0.05, "frames": 50}


class Sample(NamedTuple):
    seconds: float
    megabytes: float
    threads: int
    descriptors: int


def run(quick: bool) -> None:
    soak(0.3 if quick else 600)


def soak(seconds: float) -> bool:
    """Print the samples and the verdicts, and return whether all is well."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        game = context.Process(target=_play, args=[theirs, folder], daemon=True)
        game.start()
        theirs.close()
        try:
            outcomes: Counter[str] = Counter()
            samples, escaped = asyncio.run(_drive(ours.recv(), seconds, outcomes))
        finally:
            game.kill()
            game.join()
    shown = [*samples[: -1 : max(1, len(samples) // 12)], samples[-1]]
    lines = [(f"{at:.0f} s", f"{memory:.1f} MB", str(threads), str(fds)) for at, memory, threads, fds in shown]
    print_grid("Soak: the game's process", ("After", "Memory", "Threads", "Descriptors"), lines)
    rows = _verdicts(samples, escaped, outcomes)
    print_table("Soak: verdicts", rows)
    return all(row.met is not False for row in rows)


def _verdicts(samples: list[Sample], escaped: list[str], outcomes: Counter[str]) -> list[Row]:
    third = len(samples) // 3
    middle, last = (Sample(*map(max, *part, part[0])) for part in (samples[third:-third], samples[-third:]))
    same = "no higher in the last third"
    return [
        Row("Outcomes", ", ".join(f"{count:,} {kind}" for kind, count in outcomes.most_common()), "", None),
        Row("Debugger errors in the game's loop", "; ".join(escaped) or "none", "none", not escaped),
        Row(
            "Memory, peak of the middle and last thirds",
            f"{middle.megabytes:.1f} and {last.megabytes:.1f} MB",
            "within 5%",
            last.megabytes <= middle.megabytes * 1.05,
        ),
        Row("Threads", f"{middle.threads} and {last.threads}", same, last.threads <= middle.threads),
        Row(
            "Descriptors", f"{middle.descriptors} and {last.descriptors}", same, last.descriptors <= middle.descriptors
        ),
    ]


def _play(pipe: Connection, folder: str) -> None:
    os.environ["TECS_RUNTIME_DIR"] = folder
    logging.basicConfig(level=logging.INFO, filename=os.devnull)
    world, escaped = create_world(), set()
    with DebugServer(world, snapshot_dir=folder, timeout=60) as server:
        add_commands(server)
        server.command(lambda: sorted(escaped), name="escaped", read_only=True)
        pipe.send(server.url)
        while True:
            try:
                world.update(world.timestep)
            except Exception as error:
                # Random edits may well break the game's own systems.
                if _came_from_the_debugger(error):
                    escaped.add(repr(error))
            server.poll(0.005)


def _came_from_the_debugger(error: Exception) -> bool:
    package = Path(debugserver.__file__).parent
    files = (Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__))
    return any(file.is_relative_to(package) and not file.is_relative_to(package / "demo") for file in files)


async def _drive(url: str, seconds: float, outcomes: Counter[str]) -> tuple[list[Sample], list[str]]:
    async with connect(url) as game:
        requests = RandomRequests(await game.call("rpc.discover"), WORDS, seed=0)
        pid = (await game.info())["pid"]
        await game.snapshot.save("first")
        samples, chance, began = [], random.Random(0), time.monotonic()
        while len(samples) < 3 or time.monotonic() - began < seconds:
            await game.record.start(budget_mb=8)
            end = time.monotonic() + min(ROUND_SECONDS, seconds / 3)
            await asyncio.gather(*(_visit(url, requests, chance, end, outcomes) for _ in range(CLIENTS)))
            await _reset(game)
            samples.append(_sample(pid, time.monotonic() - began))
        return samples, await game.call("escaped")


async def _visit(url: str, requests: RandomRequests, chance: random.Random, end: float, outcomes: Counter[str]) -> None:
    """Connect, watch, send random commands and leave, over and over."""
    while time.monotonic() < end:
        outcomes["connections"] += 1
        async with connect(url) as game:
            for method in chance.sample(WATCHED, 3):
                await game.call("watch", method)
            for _ in range(chance.randrange(30)):
                method, params = requests.next()
                if isinstance(params, list) or any(_exceeds(params.get(name), MOST[name]) for name in MOST):
                    continue
                try:
                    await game.call(method, **({"timeout": 0} if method == "wait" else {}) | params)
                    outcomes["results"] += 1
                except CommandError as error:
                    outcomes[f"× `{error.message:.100}`" if error.kind.endswith("_failed") else "refusals"] += 1
            await game.unfreeze()


def _exceeds(value: object, most: float) -> bool:
    return value is not None and not (isinstance(value, int | float) and value <= most)


async def _reset(game: Client) -> None:
    """Undo what random commands rightly leave behind, so that what remains is a leak."""
    await game.freeze()
    for breakpoint in (await game.breakpoint.list())["breakpoints"]:
        await game.breakpoint.remove(breakpoint["id"])
    # One removal ends two traces when an entity is traced by both key and id.
    while traces := (await game.trace.list())["traces"]:
        named = {name: traces[0][name] for name in ("resource", "where") if name in traces[0]}
        await game.trace.remove(**(named or {"entity": traces[0]["key"] or traces[0]["entity"]}))
    for plot in (await game.plots())["plots"]:
        await game.plot.remove(plot["id"])
    for system in (await game.systems())["systems"]:
        await game.system.enable(system["name"])
    with contextlib.suppress(CommandError):  # A random command may have stopped it.
        await game.record.stop()
    await game.snapshot.load("first")
    await game.speed(1)
    await game.unfreeze()


def _sample(pid: int, seconds: float) -> Sample:
    process = Path("/proc", str(pid))
    megabytes = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return Sample(seconds, megabytes, len(os.listdir(process / "task")), len(os.listdir(process / "fd")))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="how long to run (default: ten minutes)")
    seconds = parser.parse_args().seconds
    if sys.platform != "linux":
        parser.error("the soak reads /proc, so it needs Linux")
    sys.exit(0 if soak(seconds) else 1)


if __name__ == "__main__":
    main()
