"""What a frame itself costs, and whether that changes in a long game."""

import gc
import statistics
import tracemalloc
from collections.abc import Iterator

import tecs
from benchmarks.report import Row, duration, print_table
from benchmarks.world.contenders import Burning, Objects, Position, Velocity
from benchmarks.world.timing import timed
from tecs.introspect import View


def empty_systems() -> Row:
    world = tecs.World()
    systems = [lambda dt, world: None for _ in range(50)]
    for system in systems:
        world.add_system(system)

    def ours() -> None:
        for _ in range(200):
            world.update(1 / 60)

    def bare() -> None:
        for _ in range(200):
            for system in systems:
                system(1 / 60, world)

    pairs = [(timed(ours) / 200, timed(bare) / 200) for _ in range(51)]
    update, loop = map(statistics.median, zip(*pairs, strict=True))
    measured = f"{duration(update)}, {update / loop:.2f}× a bare loop ({duration(loop)})"
    return Row("`update` with 50 empty systems", measured, "within 3×", update <= 3 * loop)


class LongGame(Objects):
    """2,000 entities. Each cycle replaces ten, some of them under a pause, which splits and merges tables."""

    def __init__(self, cycles: int) -> None:
        super().__init__()
        self.handles = self.spawn(2_000)
        self.cycles = 0
        self.world.add_system(lambda dt, world: self.move())
        for _ in range(cycles):
            self.cycle()

    def cycle(self) -> None:
        world = self.world
        world.push_state("pause")
        world.spawn(Position(0, 0))
        for number in range(10):
            slot = (self.cycles * 10 + number) % len(self.handles)
            world.despawn(self.handles[slot])
            tags = [Burning] * (number % 2)
            self.handles[slot] = world.spawn(Position(slot + 0.0, 0.0), Velocity(slot % 3.0, 0.0), *tags, state="game")
        world.commit()
        world.pop_state()
        world.commit()
        self.cycles += 1

    def frame(self) -> None:
        self.cycle()
        self.world.update(1 / 60)


def held_after(cycles: int) -> tuple[LongGame, int]:
    gc.collect()
    tracemalloc.start()
    game = LongGame(cycles)
    game.frame()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return game, held


def long_game(cycles: int) -> Iterator[Row]:
    (young, young_bytes), (old, old_bytes) = held_after(100), held_after(cycles)
    work = f"After 100 and {cycles:,} push and pop cycles"
    before, after = len(View(young.world).tables()), len(View(old.world).tables())
    yield Row(f"{work}: tables", f"{before} and {after}", "the same", before == after)
    memory = f"{young_bytes / 1024:,.0f} and {old_bytes / 1024:,.0f} KiB"
    yield Row(f"{work}: memory", memory, "the same, within 5%", old_bytes <= young_bytes * 1.05)
    pairs = [(timed(young.frame), timed(old.frame)) for _ in range(101)]
    early, late = map(statistics.median, zip(*pairs, strict=True))
    yield Row(
        f"{work}: a frame", f"{duration(early)} and {duration(late)}", "the same, within 10%", late <= early * 1.1
    )


def run(quick: bool) -> None:
    print_table("Frames", [empty_systems(), *long_game(200 if quick else 10_000)])
