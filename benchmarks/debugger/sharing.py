"""How the budget treats clients that ask a lot of a running game. Each row is there for one of its rules."""

import contextlib
import json
import time
from collections.abc import Iterator

from websockets.sync.client import ClientConnection

from benchmarks.debugger import games
from benchmarks.debugger.bare import ask, dial, request
from benchmarks.debugger.host import Frames, Host
from benchmarks.debugger.traffic import flooding
from benchmarks.report import Row, duration
from debugserver.core.budget import SAVED_SECONDS

LIGHT = request("info")
PAGE = request("entities", limit=100, values=["Spot"])
HEAVY = request("entities", where="Health.hp < 0 or Spot.x < 0 or Spot.y < 0", sort="Spot.x")
WRITE = request("set", where="Health.hp >= 0", path="Spot.y", value=1)


def rows(host: Host, quick: bool) -> Iterator[Row]:
    entities, seconds = (1_000, 0.05) if quick else (100_000, 4)
    url = host.tick(games.objects, entities)
    seconds_taken, frames = _last_reply(host, url, [PAGE] * 20)
    yield Row("A burst of 20 pages", f"{duration(seconds_taken)}; the worst frame {duration(frames.worst_delay)}")
    waits = " and ".join(map(duration, _waits_after_writes(url)))
    yield Row("A light request after one heavy write, and after a second", waits)
    yield _floods(host, url, "Four floods of pages", [PAGE] * 4, seconds)
    yield _floods(host, url, "A flood of searches that each take a frame", [HEAVY], seconds)
    yield _watches(host, url, seconds)
    with dial(url) as client:
        ask(client, request("freeze"))
        with flooding(url, json.dumps(PAGE), reads=True):
            yield Row("Another client's wait beside a flood, in a frozen game", duration(_slowest(client, seconds / 2)))
    url = host.tick(games.objects, entities, True)
    seconds_taken, _ = _last_reply(host, url, [PAGE] * (5 if quick else 200))
    yield Row("200 pages, from a game that idles in `poll`", duration(seconds_taken))


def _last_reply(host: Host, url: str, requests: list[dict[str, object]]) -> tuple[float, Frames]:
    time.sleep(2 * SAVED_SECONDS)
    with dial(url) as client:
        host.frames()
        began = time.perf_counter()
        for each in requests:
            client.send(json.dumps(each))
        for _ in requests:
            assert "result" in json.loads(client.recv())
        return time.perf_counter() - began, host.frames()


def _waits_after_writes(url: str) -> Iterator[float]:
    time.sleep(2 * SAVED_SECONDS)
    with dial(url) as client:
        for _ in range(2):
            assert "result" in ask(client, WRITE)
            began = time.perf_counter()
            ask(client, LIGHT)
            yield time.perf_counter() - began


def _floods(host: Host, url: str, work: str, messages: list[dict[str, object]], seconds: float) -> Row:
    with contextlib.ExitStack() as stack:
        counts = [stack.enter_context(flooding(url, json.dumps(each), reads=True)) for each in messages]
        light = stack.enter_context(dial(url))
        time.sleep(seconds / 2)
        host.frames()
        before, slowest = sum(map(sum, counts)), _slowest(light, seconds)
        frames, answered = host.frames(), sum(map(sum, counts)) - before
    measured = f"{frames.overhead_share:.1%} of the time, {frames.fps:.1f} frames a second, {answered:,} answered"
    return Row(work, f"{measured}; another client waited {duration(slowest)}", "55 frames a second", frames.fps >= 55)


def _watches(host: Host, url: str, seconds: float) -> Row:
    with dial(url) as client:
        for _ in range(10):
            ask(client, request("watch", method=PAGE["method"], params=PAGE["params"], hz=30))
        time.sleep(seconds / 2)
        host.frames()
        time.sleep(seconds)
        frames = host.frames()
    measured = f"{frames.overhead_share:.1%} of the time; the worst frame {duration(frames.worst_delay)}"
    return Row("Ten watches of a page at 30 Hz", measured)


def _slowest(client: ClientConnection, seconds: float) -> float:
    slowest, end = 0.0, time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        ask(client, LIGHT)
        slowest = max(slowest, time.perf_counter() - began)
        time.sleep(0.05)
    return slowest
