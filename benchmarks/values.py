"""Diffs beside checkpoints, restores in place, traces of large values, and saves of many types."""

import time
from collections.abc import Callable, Iterator
from dataclasses import make_dataclass
from functools import partial

import tecs
from benchmarks.debugger import shapes
from benchmarks.report import Row, duration, print_table
from debugserver import DebugServer
from debugserver.commands.checkpoints import compare
from tecs.introspect import View


def best(work: Callable[[], object], rounds: int = 3) -> float:
    """In CPU time."""
    times = []
    for _ in range(rounds):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return max(min(times), 1e-6)


def _diff(view: View, checkpoint: tecs.Checkpoint) -> int:
    return compare(view, View(view.open(checkpoint)), view).total


def _against_a_checkpoint(name: str, view: View, checkpoint: tecs.Checkpoint) -> Row:
    taking, diff = best(view.world.checkpoint), best(partial(_diff, view, checkpoint))
    measured = f"{duration(diff)}, {diff / taking:.1f}× a checkpoint ({duration(taking)})"
    return Row(f"`diff`: {name}", measured, "within 5×", diff <= 5 * taking)


def copies(size: int) -> Iterator[Row]:
    for name in ("Plain objects", "A shared graph", "Back-pointers", "Big containers"):
        world, [stir] = shapes.SHAPES[name](size)
        view, checkpoint = View(world), world.checkpoint()
        stir(0, world)
        assert _diff(view, checkpoint) == 1
        yield _against_a_checkpoint(f"{name.lower()}, {size:,}", view, checkpoint)
        in_place, copying = (best(partial(world.restore, checkpoint, in_place=each)) for each in (True, False))
        yield Row(
            f"Restore in place: {name.lower()}", f"{duration(in_place)}; by copying, {duration(copying)}", "", None
        )


def wandering(size: int) -> Row:
    world, _ = shapes.shared_graph(size)
    view, checkpoint = View(world), world.checkpoint()
    for _, unit in world.query(shapes.Unit):
        unit.load = unit.load.neighbours[unit.hp % 4]
    return _against_a_checkpoint(f"a shared graph in which every unit has moved, {size:,}", view, checkpoint)


def traced_set(frames: int) -> Row:
    world, seen = tecs.World(), {(n, n) for n in range(5_000)}
    entity = world.spawn(shapes.Unit(10, seen))
    world.add_system(lambda dt, world: seen.add((world.frame, -1)))

    def play(count: int) -> None:
        for _ in range(count):
            world.update(1 / 60)

    with DebugServer(world) as server, server.client() as game:
        untraced = best(partial(play, frames), rounds=1)
        seen.difference_update([cell for cell in seen if cell[1] < 0])
        game.trace.add(entity)
        play(120)  # It starts with time saved up.
        share = (best(partial(play, frames), rounds=1) - untraced) / (frames / 60)
    return Row("Trace a set of 5,000 tuples that gains one a frame", f"{share:.1%} of 60 Hz", "3%", share <= 0.03)


def many_types(count: int) -> Row:
    def saving(count: int) -> float:
        world = tecs.World()
        for at in range(count):
            world.spawn(make_dataclass(f"Kind{at}", [("level", int, 0)])())
        return best(world.save_snapshot)

    few, many = saving(count // 10), saving(count)
    measured = f"{duration(many)}, {many / few:.1f}× a tenth as many"
    return Row(f"Save {count:,} component types", measured, "within 15×", many <= 15 * few)


def run(quick: bool = False) -> None:
    size, frames, types = (400, 10, 20) if quick else (20_000, 1_200, 2_000)
    print_table("Values", [*copies(size), wandering(size // 7), traced_set(frames), many_types(types)])


if __name__ == "__main__":
    run()
