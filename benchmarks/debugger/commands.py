"""What single commands cost the game's thread, in CPU time."""

import statistics
from collections.abc import Iterator
from typing import Any

from benchmarks.debugger import games
from benchmarks.debugger.bare import ask, dial, request
from benchmarks.debugger.host import Host
from benchmarks.report import Row, duration


def rows(host: Host, quick: bool) -> Iterator[Row]:
    yield from _searches(host, 1_000 if quick else 100_000, 1 if quick else 9)
    yield from _large_world(host, 2_000 if quick else 1_000_000, 1 if quick else 31)


def _searches(host: Host, entities: int, repeats: int) -> Iterator[Row]:
    size = {"width": 80, "height": 24}
    searches = [
        ("Filter,", request("entities", where="Health.hp < 5"), request("filter_by_hand"), _total),
        (
            "Filter on two fields,",
            request("entities", where="Health.hp < 30 and Spot.x < 100"),
            request("both_by_hand"),
            _total,
        ),
        ("Sort,", request("entities", sort="-Health.hp", values=["Health"]), request("sort_by_hand"), _hps),
        ("Map,", request("map", position="Spot", **size), request("map_by_hand", **size), _total),
    ]
    with dial(host.poll(games.objects, entities)) as socket:
        for name, built_in, by_hand, essence in searches:
            (ours, result), (theirs, expected) = _costs(socket, repeats, built_in, by_hand)
            assert essence(result) == expected, name
            measured = f"{duration(ours)}, {ours / theirs:.2f}× a hand-written loop's {duration(theirs)}"
            yield Row(f"{name} {entities:,} object entities", measured, "within 2×", ours <= 2 * theirs)


def _large_world(host: Host, entities: int, repeats: int) -> Iterator[Row]:
    with dial(host.poll(games.packed, 1_000)) as socket:
        [(small, _)] = _costs(socket, repeats, request("states"))
    with dial(host.poll(games.packed, entities)) as socket:
        [(large, _)] = _costs(socket, repeats, request("states"))
        offsets = (0, entities // 2, entities - 100)
        pages = [request("entities", offset=at, **only) for at in offsets for only in ({}, {"state": "game"})]
        costs = _costs(socket, repeats, *pages)
    assert all(len(page["entities"]) == 100 for _, page in costs)
    worst = max(seconds for seconds, _ in costs)
    measured = f"{duration(small)} and {duration(large)}"
    yield Row(f"`states` at 1,000 and {entities:,} entities", measured, "the same (1.5×)", large < 1.5 * small)
    yield Row(f"A page of {entities:,} entities, worst offset", duration(worst), "under 10 ms", worst < 0.01)


def _costs(socket: Any, repeats: int, *requests: object) -> list[tuple[float, Any]]:
    """The median CPU time and the result of each request. They take turns, to share any noise."""
    clock = request("cpu")
    rounds = [[ask(socket, [clock, each, clock]) for each in requests] for _ in range(repeats)]
    return [
        (statistics.median(end["result"] - start["result"] for start, _, end in runs), runs[0][1]["result"])
        for runs in zip(*rounds, strict=True)
    ]


def _total(result: Any) -> int:
    return result["total"]


def _hps(result: Any) -> list[int]:
    return [row["values"]["Health"]["hp"] for row in result["entities"]]
