"""How quickly clients are answered, and what the worst of them can do to a game."""

import asyncio
import contextlib
import json
import socket
import statistics
import threading
import time
from collections.abc import Iterator

from websockets.asyncio.client import connect
from websockets.frames import Frame, Opcode

from benchmarks.debugger import games
from benchmarks.debugger.bare import ask, dial, plain_socket, request
from benchmarks.debugger.host import FRAME_SECONDS, Host
from benchmarks.report import Row, duration

INFO = json.dumps(request("info"))
_FILLING = (1 << 20) - 200
FLOODS = {
    "small requests": INFO,
    "1 MiB of text": json.dumps(request("set", entity="nobody", path="Health.hp", value="x" * _FILLING)),
    # About the dearest JSON that there is to decode.
    "1 MiB of tiny lists": json.dumps(
        request("set", entity="nobody", path="Health.hp", value=[[]] * (_FILLING // 3)), separators=(",", ":")
    ),
}


def rows(host: Host, quick: bool) -> Iterator[Row]:
    yield from _against_an_echo(host, *((1, 20) if quick else (3, 2_000)))
    url = host.tick(games.typical, 100 if quick else 2_000)
    p99 = statistics.quantiles(_round_trips(url, 5 if quick else 400), n=100, method="inclusive")[-1]
    yield Row("Round trip, game ticking", f"p99 {duration(p99)}", "under two frames", p99 < 2 * FRAME_SECONDS)
    for name, message in FLOODS.items():
        yield _flood(host, url, name, message, 0.05 if quick else 10)


def _against_an_echo(host: Host, rounds: int, count: int) -> Iterator[Row]:
    def measure(url: str) -> tuple[float, float]:
        return statistics.median(_round_trips(url, count)), asyncio.run(_pipelined_rate(url, 5 * count))

    runs = [(*measure(host.poll(games.packed, 1_000)), *measure(host.echo())) for _ in range(rounds)]
    trip, rate, echo_trip, echo_rate = map(statistics.median, zip(*runs, strict=True))
    yield Row(
        "Round trip, game idle in `poll`",
        f"{duration(trip)}, {trip / echo_trip:.2f}× an echo's {duration(echo_trip)}",
        "within 3×",
        trip <= 3 * echo_trip,
    )
    yield Row(
        "Pipelined commands, game idle in `poll`",
        f"{rate:,.0f} a second, {rate / echo_rate:.2f}× an echo's {echo_rate:,.0f}",
        "0.25× or better",
        rate >= echo_rate / 4,
    )


def _round_trips(url: str, count: int) -> list[float]:
    # The asyncio client is the quicker one, so it hides less of the server's time.
    async def measure() -> list[float]:
        times = []
        async with connect(url, proxy=None, compression=None) as client:
            for _ in range(count):
                began = time.perf_counter()
                await client.send(INFO)
                reply = await client.recv()
                times.append(time.perf_counter() - began)
                assert "error" not in reply
        return times

    return asyncio.run(measure())


async def _pipelined_rate(url: str, count: int) -> float:
    async with connect(url, proxy=None, compression=None, max_queue=None) as client:
        began = time.perf_counter()
        for _ in range(count):
            await client.send(INFO)
        for _ in range(count):
            assert "error" not in await client.recv()
        return count / (time.perf_counter() - began)


def _flood(host: Host, url: str, name: str, message: str, seconds: float) -> Row:
    page = json.dumps(request("entities", limit=1000, values=["Body"]))
    with flooding(url, page, reads=False), flooding(url, message, reads=True) as answered, dial(url) as third:
        host.frames()
        slowest, end = 0.0, time.perf_counter() + seconds
        while (began := time.perf_counter()) < end:
            assert "result" in ask(third, request("info"))
            slowest = max(slowest, time.perf_counter() - began)
        fps = host.frames().fps
    return Row(
        f"One client stalled, one flooding with {name}",
        f"{fps:.1f} frames a second, with {sum(answered):,} of the flood answered in {seconds:g} s; "
        f"a third client answered within {duration(slowest)}",
        "55 frames a second",
        fps >= 55,
    )


@contextlib.contextmanager
def flooding(url: str, message: str, reads: bool) -> Iterator[list[int]]:
    """Send a message without pause. Gives a list whose sum is about the number of replies.

    It uses a plain socket, because websockets' blocking client stops reading while a send is blocked.
    """
    frame = Frame(Opcode.TEXT, message.encode()).serialize(mask=True)
    answered: list[int] = []

    def send() -> None:
        with contextlib.suppress(OSError):
            while True:
                client.sendall(frame * max(1, 10_000 // len(frame)))

    def read() -> None:
        with contextlib.suppress(OSError):
            while reads and (data := client.recv(1 << 20)):
                answered.append(data.count(b'"jsonrpc"'))

    with plain_socket(url) as client:
        threads = [threading.Thread(target=work, daemon=True) for work in (send, read)]
        for thread in threads:
            thread.start()
        try:
            yield answered
        finally:
            client.shutdown(socket.SHUT_RDWR)
            for thread in threads:
                thread.join()
