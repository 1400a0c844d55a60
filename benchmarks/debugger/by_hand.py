"""The loops that one would write by hand, as commands, to time the built-in ones against."""

import heapq
import time
from collections import Counter

import tecs
from benchmarks.debugger.games import Health, Spot
from debugserver import DebugServer


def add_commands(server: DebugServer) -> None:
    server.command(lambda: time.thread_time(), name="cpu")

    @server.command
    def checkpoint_by_hand(world: tecs.World) -> float:
        began = time.thread_time()
        checkpoint = world.checkpoint()
        seconds = time.thread_time() - began
        del checkpoint  # Freeing it is no part of its cost.
        return seconds

    @server.command
    def filter_by_hand(world: tecs.World) -> int:
        return len([entity for entity, health in world.query(Health) if health.hp < 5])

    @server.command
    def both_by_hand(world: tecs.World) -> int:
        return len([entity for entity, health, spot in world.query(Health, Spot) if health.hp < 30 and spot.x < 100])

    @server.command
    def sort_by_hand(world: tecs.World) -> list[int]:
        rows = heapq.nlargest(100, world.query(Health), key=lambda row: row[1].hp)
        return [health.hp for _, health in rows]

    @server.command
    def map_by_hand(world: tecs.World, width: int, height: int) -> int:
        spots = [spot for _, spot in world.query(Spot)]
        xs, ys = [spot.x for spot in spots], [spot.y for spot in spots]
        left, top = min(xs), min(ys)
        across, down = (width - 1e-9) / (max(xs) - left), (height - 1e-9) / (max(ys) - top)
        return Counter((int((s.x - left) * across), int((s.y - top) * down)) for s in spots).total()
