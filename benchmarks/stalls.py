"""What reading commands and monitors do to a 60 Hz game, in worlds of awkward shapes."""

import contextlib
import time
from statistics import median
from typing import NamedTuple

from benchmarks.debugger.host import Frames, Host
from benchmarks.debugger.shapes import SHAPES
from benchmarks.report import Row, duration, print_grid, print_table, verdict
from debugserver import CommandError, connect_sync
from debugserver.client import SyncClient

LONGEST_STALL = 0.1
COMMANDS = {
    "entity": ("entity", {"entity": "first"}),
    "page": ("entities", {"values": ["Unit"], "limit": 1000}),
    "filter": ("entities", {"where": "Unit.hp > 50 and Unit.load != Unit.load"}),
    "sort": ("entities", {"sort": "-Unit.hp"}),
    "map": ("map", {"width": 80, "height": 24}),
    "components": ("components", {}),
    "archetypes": ("archetypes", {}),
    "systems": ("systems", {}),
    "frames": ("frames", {}),
    "diff": ("diff", {"from_frame": 10**9}),
}


class Costs(NamedTuple):
    """Each is the median of some rounds, in seconds."""

    stalls: list[float]
    total: float
    checkpoint: float


def run(quick: bool) -> None:
    size, rounds = (200, 1) if quick else (100_000, 3)
    stalls, growth, monitors = [], [], []
    with Host() as host:
        for name, build in list(SHAPES.items())[: 2 if quick else None]:
            small = _costs(host, host.tick(build, size // 10), rounds)
            url = host.tick(build, size)
            large = _costs(host, url, rounds)
            met = max(large.stalls) <= LONGEST_STALL + large.checkpoint
            stalls.append([name, *map(duration, large.stalls), duration(large.checkpoint), verdict(met)])
            growth.append(_growth(name, small.total, large.total))
            monitors.append(_monitors(host, url, name, 0.05 if quick else 4))
    title = f"The longest stall at {size:,}. The goal is 100 ms, beside one capture at a checkpoint's cost"
    print_grid(title, ["World", *COMMANDS, "A checkpoint", "Result"], stalls)
    print_table(f"Growth from {size // 10:,}, of all those commands together", growth)
    print_table("Two `match` breakpoints, a `change` one, two traces, a wait and two plots, all paced", monitors)


def _costs(host: Host, url: str, rounds: int) -> Costs:
    measured: dict[str, list[Frames]] = {name: [] for name in COMMANDS}
    checkpoints = []
    with connect_sync(url) as game:
        game.freeze()  # A slice is then at its longest, and no time goes on waiting for the budget.
        game.record.start(budget_mb=4_000)
        game.record.stop()
        for _ in range(rounds):
            for name, (method, params) in COMMANDS.items():
                host.frames()
                game.call(method, **params)
                measured[name].append(host.frames())
            checkpoints.append(game.checkpoint_by_hand())
        game.record.stop(discard=True)
        game.unfreeze()
    return Costs(
        stalls=[median(frames.worst_delay for frames in each) for each in measured.values()],
        total=sum(median(frames.overhead for frames in each) for each in measured.values()),
        checkpoint=median(checkpoints),
    )


def _growth(name: str, before: float, after: float) -> Row:
    measured = f"{after / before:.1f}×, to {duration(after)}"
    return Row(name, measured, "10×, give or take a quarter", after < 12.5 * before)


def _monitors(host: Host, url: str, name: str, seconds: float) -> Row:
    with connect_sync(url) as game:
        host.frames()
        time.sleep(seconds / 4)
        without = host.frames().overhead_share  # It includes calling the game's empty systems.
        game.freeze()  # In a running game, the first reading of a huge value takes a minute of slices.
        for where in ("Unit.hp < 0", "Place.x != Place.x"):
            game.breakpoint.add("match", where=where, paced=True)
        game.call("breakpoint.add", "change", entity="first", path="Unit.load", paced=True)
        for row in game.entities(limit=2)["entities"]:
            game.trace.add(row["id"])
        game.call("plot.add", entity="first", path="Place.x")
        game.call("plot.add", count="Unit.hp > 50")
        game.unfreeze()
        _wait(game, seconds / 2)
        host.frames()
        _wait(game, seconds)
        frames = host.frames()
    share = frames.overhead_share - without
    measured = f"{share:.1%} of the time; {frames.fps:.0f} frames a second"
    return Row(name, f"{measured}; the worst frame {duration(frames.worst_delay)}", "10%", share <= 0.1)


def _wait(game: SyncClient, seconds: float) -> None:
    with contextlib.suppress(CommandError):
        game.wait(where="Unit.hp > 1000", timeout=seconds, paced=True)
