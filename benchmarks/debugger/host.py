"""The other process: it runs one game at a time, and times it."""

import asyncio
import gc
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, Self

from websockets.asyncio.server import ServerConnection, serve

import tecs
from benchmarks.debugger import by_hand
from benchmarks.debugger.games import SYSTEMS, Game, System
from debugserver import DebugServer

FRAME_SECONDS = 1 / 60
Build = Callable[[int], Game]


class Frames(NamedTuple):
    """Some frames of a ticking game. *Overhead* is all that `update` spends outside the game's systems."""

    fps: float
    overhead_share: float
    """Of the wall time, in CPU time of the game's thread."""
    worst_delay: float
    """The most CPU time that a frame's overhead and the server's thread took together."""
    overhead: float


class Host:
    def __enter__(self) -> Self:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        # Out of the way of the user's own games.
        self._runtime = tempfile.TemporaryDirectory()
        self._process = context.Process(target=_obey, args=[theirs, self._runtime.name], daemon=True)
        self._process.start()
        theirs.close()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.join()
        self._runtime.cleanup()

    def tick(self, build: Build, entities: int, polls: bool = False) -> str:
        """Run a game at 60 Hz, and give its URL. If it `polls`, it does so in place of sleeping."""
        return self._ask(_tick, build, entities, polls)

    def frames(self) -> Frames:
        """The frames of the ticking game since this was last called."""
        return self._ask(None)

    def poll(self, build: Build, entities: int) -> str:
        """Run a game that is idle in `poll`, and give its URL."""
        return self._ask(_poll, build, entities)

    def echo(self) -> str:
        """Run a bare websockets echo server, and give its URL."""
        return self._ask(_echo)

    def attached_cost(self, build: Build, entities: int, frames: int) -> float:
        """The seconds that a server with no client adds to a frame of empty systems."""
        return self._ask(_attached_cost, build, entities, frames)

    def _ask(self, *order: object) -> Any:
        self._pipe.send(order)
        return self._pipe.recv()


def _obey(pipe: Connection, runtime_directory: str) -> None:
    """An order is a function and its arguments. It runs until the next order comes, and returns that."""
    os.environ["TECS_RUNTIME_DIR"] = runtime_directory
    order = pipe.recv()
    while True:
        order = order[0](pipe, *order[1:])


def _tick(pipe: Connection, build: Build, entities: int, polls: bool) -> Any:
    world, systems = build(entities)
    meter = _Meter(world, systems)
    with _server(world) as server:
        by_hand.add_commands(server)
        pipe.send(server.url)
        while True:
            due = time.perf_counter()
            while not pipe.poll():
                meter.update()
                # Like pygame's clock, it never runs frames early to catch up.
                due = max(due + FRAME_SECONDS, time.perf_counter())
                (server.poll if polls else time.sleep)(max(0.0, due - time.perf_counter()))
            if (order := pipe.recv())[0] is not None:
                return order
            pipe.send(meter.read())


def _poll(pipe: Connection, build: Build, entities: int) -> Any:
    with _server(build(entities)[0]) as server:
        by_hand.add_commands(server)
        pipe.send(server.url)
        while not pipe.poll():
            server.poll(0.02)
    return pipe.recv()


def _echo(pipe: Connection) -> Any:
    async def echo(socket: ServerConnection) -> None:
        async for message in socket:
            await socket.send(message)

    async def listen() -> Any:
        async with serve(echo, "127.0.0.1", 0, compression=None) as server:
            pipe.send(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/")
            return await asyncio.to_thread(pipe.recv)

    return asyncio.run(listen())


def _attached_cost(pipe: Connection, build: Build, entities: int, frames: int) -> Any:
    world, _ = build(entities)
    for _ in range(SYSTEMS):
        world.add_system(lambda dt, world: None)

    def frame_time() -> float:
        began = time.thread_time()
        for _ in range(frames):
            world.update(FRAME_SECONDS)
        return (time.thread_time() - began) / frames

    costs = []
    for _ in range(5):
        alone = frame_time()
        with DebugServer(world):
            costs.append(frame_time() - alone)
    pipe.send(statistics.median(costs))
    return pipe.recv()


def _server(world: tecs.World) -> DebugServer:
    world.commit()
    gc.collect()  # The last game's garbage is not this one's cost.
    return DebugServer(world, name="benchmark")


class _Meter:
    def __init__(self, world: tecs.World, systems: list[System]) -> None:
        self._world = world
        self._in_systems = 0.0
        self._overheads: list[float] = []
        self._delays: list[float] = []
        self._began = time.perf_counter()
        self._other_threads = time.process_time() - time.thread_time()
        for system in systems:
            world.add_system(self._timed(system), name=system.__name__)
        for _ in range(SYSTEMS - len(systems)):
            world.add_system(lambda dt, world: None)

    def update(self) -> None:
        self._in_systems, began = 0.0, time.thread_time()
        self._world.update(FRAME_SECONDS)
        ended = time.thread_time()
        before, self._other_threads = self._other_threads, time.process_time() - ended
        self._overheads.append(ended - began - self._in_systems)
        self._delays.append(self._overheads[-1] + self._other_threads - before)

    def read(self) -> Frames:
        began, self._began = self._began, time.perf_counter()
        elapsed = self._began - began
        frames = Frames(
            len(self._overheads) / elapsed,
            sum(self._overheads) / elapsed,
            max(self._delays, default=0.0),
            sum(self._overheads),
        )
        self._overheads, self._delays = [], []
        return frames

    def _timed(self, system: System) -> System:
        def timed(dt: float, world: tecs.World) -> None:
            began = time.thread_time()
            system(dt, world)
            world.commit()
            self._in_systems += time.thread_time() - began

        return timed
