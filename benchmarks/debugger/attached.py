"""What it costs a game to leave the server on, and to have the inspector attached."""

from collections.abc import Iterator

from benchmarks.debugger import games
from benchmarks.debugger.host import Host
from benchmarks.report import Row, duration


def rows(host: Host, quick: bool) -> Iterator[Row]:
    for entities in (1_000,) if quick else (1_000, 1_000_000):
        cost = host.attached_cost(games.packed, entities, 20 if quick else 3_000)
        work = f"Server attached, no client, {games.SYSTEMS} systems, {entities:,} entities"
        yield Row(work, f"{duration(cost)} a frame", "under 20 µs", cost < 20e-6)
