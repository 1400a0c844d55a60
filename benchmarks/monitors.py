"""What traces, a `match` breakpoint and recording cost a game of 2,000 entities and 20 systems.

The game times its own systems. *Overhead* is the rest of its frames' time, with the garbage collector's
passes, less the same for a game that nothing follows.
"""

import contextlib
import gc
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter

import numpy as np

import tecs
from benchmarks.report import Row, duration, print_table
from debugserver import DebugServer

ENTITIES, SYSTEMS, TRACED = 2_000, 20, 10


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


@dataclass(slots=True)
class Velocity:
    x: float
    y: float


@dataclass(slots=True)
class Health:
    hp: int = 100


class Enemy(tecs.Tag): ...


class Bullet(tecs.Tag): ...


def move(dt: float, world: tecs.World) -> None:
    for _, position, velocities in world.query(Position, Velocity).chunks():
        position.x += [velocity.x * dt for velocity in velocities]
        position.y += [velocity.y * dt for velocity in velocities]


def hurt(dt: float, world: tecs.World) -> None:
    for entity, health in world.query(Health):
        if (entity + world.frame) % 10 == 0:
            health.hp = health.hp - 1 or 100


def fire(dt: float, world: tecs.World) -> None:
    for _ in range(5):
        world.spawn(Position(), Velocity(world.random.random(), 1.0), Bullet)


def expire(dt: float, world: tecs.World) -> None:
    world.despawn_many(world.query(Bullet).entities()[:5])


def look_around(dt: float, world: tecs.World) -> None:
    for _, velocity in world.query(Velocity, include=[Bullet]):
        if velocity.x > 1:
            raise AssertionError("No bullet is that fast.")


class Game:
    """Every traced entity moves in every frame, and bullets come and go."""

    def __init__(self, after_each_system: Callable[[tecs.World, str], None] | None = None) -> None:
        self.world = world = tecs.World(seed=1)
        self.in_systems = 0.0
        self.is_in_system = False
        for number in range(ENTITIES):
            kinds = [Health(), Enemy] if number < ENTITIES * 0.9 else [Bullet]
            key = [tecs.EntityKey(f"hero {number}")] if number < TRACED else []
            world.spawn(Position(number, 0), Velocity(world.random.random(), 1.0), *kinds, *key)
        world.commit()
        for number, system in enumerate([move, hurt, fire, expire, *[look_around] * (SYSTEMS - 4)]):
            name = world.add_system(self._timed(system), name=f"{system.__name__} {number}")
            if after_each_system:
                world.add_system(lambda dt, world, name=name: after_each_system(world, name))

    def _timed(self, system: Callable[[float, tecs.World], None]) -> Callable[[float, tecs.World], None]:
        def timed(dt: float, world: tecs.World) -> None:
            self.is_in_system, began = True, perf_counter()
            system(dt, world)
            self.is_in_system = False
            self.in_systems += perf_counter() - began

        return timed

    def frame(self) -> tuple[float, float]:
        """Run a frame. Give its time, and the part of that which was outside the systems."""
        self.in_systems, began = 0.0, perf_counter()
        (self.world.step if self.world.frozen else self.world.update)(1 / 60)
        seconds = perf_counter() - began
        return seconds, seconds - self.in_systems


def nan_by_hand(world: tecs.World) -> set[int]:
    found = set()
    for ids, position in world.query(Position).chunks():
        if (broken := np.isnan(position.x)).any():
            found.update(ids[broken].tolist())
    return found


def dead_by_hand(world: tecs.World) -> set[int]:
    return {entity for entity, health in world.query(Health) if health.hp <= 0}


class ByHand:
    """What a programmer would write for these very components, with no debugger."""

    PATHS = ("Position.x", "Position.y", "Velocity.x", "Velocity.y", "Health.hp", "Enemy", "Paused")

    def __init__(self, matching: Callable[[tecs.World], set[int]]) -> None:
        self._matching = matching
        self._matched: set[int] = set()
        self._last: dict[str, tuple[object, ...]] = {}
        self._keys = [f"hero {number}" for number in range(TRACED)]
        self.changes: list[tuple[object, ...]] = []

    def check(self, world: tecs.World, system: str) -> None:
        for key in self._keys:
            entity = world.by_key(key)
            position, velocity = world.get(entity, Position), world.get(entity, Velocity)
            values = (position.x, position.y, velocity.x, velocity.y, world.get(entity, Health).hp)
            now = (*values, world.has(entity, Enemy), world.has(entity, tecs.Paused))
            if now != (last := self._last.get(key, now)):
                for path, old, new in zip(self.PATHS, last, now, strict=True):
                    if old != new:
                        self.changes.append((world.frame, entity, path, old, new, f"system {system}"))
            self._last[key] = now
        matched = self._matching(world)
        if matched - self._matched:
            world.frozen = True
        self._matched = matched


def checks_row(work: str, where: str, matching: Callable[[tecs.World], set[int]], frames: int) -> Row:
    by_hand = ByHand(matching)
    bare, manual, served, followed = games = Game(), Game(by_hand.check), Game(), Game()
    by_hand.check(manual.world, "")
    with DebugServer(served.world), DebugServer(followed.world) as server, server.client() as client:
        for number in range(TRACED):
            client.trace.add(f"hero {number}")
        client.breakpoint.add("match", where=where)
        client.freeze()  # Stepped, the checks stay exact whatever they cost.
        # In turns, so that the machine's moods touch all four alike.
        outside = [[game.frame()[1] for game in games] for _ in range(frames)]
        fields = ("frame", "entity", "path", "old", "new", "cause")
        noted = [tuple(change[field] for field in fields) for change in client.changes()["changes"]]
    assert noted, "The traces noted nothing."
    assert set(noted) <= set(by_hand.changes), "The traces and the checks by hand disagree."
    assert len(noted) == min(len(by_hand.changes), 10_000), "The traces missed changes."
    medians = dict(zip(games, map(statistics.median, zip(*outside, strict=True)), strict=True))
    ours, theirs = medians[followed] - medians[served], medians[manual] - medians[bare]
    measured = f"{duration(ours)} a frame, {ours / theirs:.2f}× the {duration(theirs)} by hand"
    return Row(work, measured, "within 3×", ours <= 3 * theirs)


@contextlib.contextmanager
def collections_as_overhead(game: Game) -> Iterator[None]:
    """Checkpoints make work for the collector, which may do it inside any system."""

    def note(phase: str, info: object) -> None:
        if game.is_in_system:
            game.in_systems += perf_counter() if phase == "start" else -perf_counter()

    gc.callbacks.append(note)
    try:
        yield
    finally:
        gc.callbacks.remove(note)


def play(game: Game, seconds: float) -> tuple[float, float]:
    """Run frames back to back. Give the share of the time that was outside the systems, and the longest frame."""
    frames, end = [], perf_counter() + seconds
    with collections_as_overhead(game):
        while perf_counter() < end:
            frames.append(game.frame())
    whole, outside = zip(*frames, strict=True)
    return sum(outside) / sum(whole), max(whole)


def recording_row(work: str, seconds: float, **options: float) -> Row:
    game = Game()
    gc.collect()  # The last game's garbage would count as this one's usual overhead.
    with DebugServer(game.world) as server, server.client() as client:
        usual, _ = play(game, seconds / 5)
        client.record.start(**options)
        share, longest = play(game, seconds)
        timeline = client.timeline()
    assert timeline["recording"], timeline["problem"]
    cost = 1 - (1 - share) / (1 - usual)
    kept = f"{len(timeline['frames'])} checkpoints in {timeline['used_mb']:.0f} MB"
    return Row(work, f"{cost:.1%} of the time; {kept}; longest frame {duration(longest)}", "at most 5%", cost <= 0.05)


def run(quick: bool) -> None:
    frames, seconds = (15, 0.3) if quick else (300, 6.0)
    rows = [
        checks_row("Ten traces and a `match` on an object field", "Health.hp <= 0", dead_by_hand, frames),
        checks_row("Ten traces and a `match` on a packed field", "Position.x != Position.x", nan_by_hand, frames),
        recording_row("Recording", seconds),
        recording_row("Recording, with a full budget of 8 MB", seconds, budget_mb=8),
    ]
    print_table(f"Breakpoints, traces and recording: {ENTITIES:,} entities, {SYSTEMS} systems", rows)


if __name__ == "__main__":
    run(quick=False)
