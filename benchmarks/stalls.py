"""What reading commands and monitors do to a 60 Hz game, in worlds of awkward shapes."""

import contextlib
import time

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


def run(quick: bool) -> None:
    size = 200 if quick else 100_000
    stalls, growth, monitors = [], [], []
    with Host() as host:
        for name, build in list(SHAPES.items())[: 2 if quick else None]:
            small = _commands(host, host.tick(build, size // 10))
            checkpoint = host.checkpoint_cost(build, size)
            url = host.tick(build, size)
            large = _commands(host, url)
            worst = [frames.worst_delay for frames in large.values()]
            met = max(worst) <= LONGEST_STALL + checkpoint
            stalls.append([name, *map(duration, worst), duration(checkpoint), verdict(met)])
            growth.append(_growth(name, small, large))
            monitors.append(_monitors(host, url, name, 0.05 if quick else 4))
    title = f"The longest stall at {size:,}. The goal is 100 ms, beside one capture at a checkpoint's cost"
    print_grid(title, ["World", *COMMANDS, "A checkpoint", "Result"], stalls)
    print_table(f"Growth from {size // 10:,}, of all those commands together", growth)
    print_table("Two `match` breakpoints, a `change` one, two traces, a wait and two plots", monitors)


def _commands(host: Host, url: str) -> dict[str, Frames]:
    measured = {}
    with connect_sync(url) as game:
        game.freeze()  # A slice is then at its longest, and no time goes on waiting for the budget.
        game.record.start(budget_mb=4_000)
        game.record.stop()
        for name, (method, params) in COMMANDS.items():
            host.frames()
            game.call(method, **params)
            measured[name] = host.frames()
        game.record.stop(discard=True)
        game.unfreeze()
    return measured


def _growth(name: str, small: dict[str, Frames], large: dict[str, Frames]) -> Row:
    before, after = (sum(frames.overhead for frames in each.values()) for each in (small, large))
    return Row(
        name, f"{after / before:.1f}×, to {duration(after)}", "10×, give or take a quarter", after < 12.5 * before
    )


def _monitors(host: Host, url: str, name: str, seconds: float) -> Row:
    with connect_sync(url) as game:
        host.frames()
        time.sleep(seconds / 4)
        without = host.frames().overhead_share  # It includes calling the game's empty systems.
        game.freeze()  # In a running game, the first reading of a huge value takes a minute of slices.
        for where in ("Unit.hp < 0", "Place.x != Place.x"):
            game.breakpoint.add("match", where=where)
        game.call("breakpoint.add", "change", entity="first", path="Unit.load")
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
        game.wait(where="Unit.hp > 1000", timeout=seconds)
