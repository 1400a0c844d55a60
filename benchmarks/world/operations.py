"""Single operations on a whole world, at several sizes."""

import gc
import random
import statistics
import tracemalloc
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import esper
import numpy as np

from benchmarks.report import Row, duration, print_grid, print_table, verdict
from benchmarks.world.contenders import DT, Contender, Esper, Objects, Packed, Snecs, Tcod
from benchmarks.world.timing import check_agreement, median_time, timed

GOAL_SIZE = 100_000
PEERS = (Esper.name, Snecs.name, Tcod.name)

Results = dict[str, dict[str, float]]
"""The median seconds (or bytes) by work, then by contender."""

# The row's title, the work, our contender, and how many times faster than the best peer it must be.
GOALS = (
    ("Pause and resume a state", "pause", Objects.name, 200),
    ("Pop a state, packed", "pop", Packed.name, 50),
    ("Pop a state, objects", "pop", Objects.name, 2),
    ("Move all, packed", "move", Packed.name, 50),
    ("Move all, objects", "move", Objects.name, 1 / 1.1),
    ("Churn frame, packed", "churn", Packed.name, 30),
    ("Churn frame, objects", "churn", Objects.name, 4),
    ("Spawn one by one, objects", "spawn", Objects.name, 1),
    ("`spawn_many`, packed", "spawn", Packed.name, 30),
    ("`get` by random id, objects", "get", Objects.name, 1 / 1.25),
)


def life(contender: Contender, size: int, repeats: int) -> Iterator[tuple[str, float, object]]:
    """Take one world from its first spawn to its pop, yielding each work's time and result."""
    born: list[Any] = []
    gc.collect()
    yield "spawn", timed(lambda: born.append(contender.spawn(size))), contender.digest()
    handles = born[0].tolist() if isinstance(born[0], np.ndarray) else born[0]
    born.clear()
    contender.move()  # Warms whatever the library caches.
    yield "move", median_time(contender.move, repeats * 3), contender.digest()
    wanted = random.Random(1).choices(handles, k=min(size, 100_000))
    yield "get", median_time(lambda: contender.get(wanted), repeats) / len(wanted), contender.get(wanted)
    wanted.clear()
    contender.pause()
    paused = contender.digest()
    contender.resume()
    cycles = max(repeats, 15) if isinstance(contender, Objects) else repeats
    yield "pause", median_time(lambda: (contender.pause(), contender.resume()), cycles), (paused, contender.digest())
    queue = deque(handles)
    handles.clear()
    yield "churn", median_time(lambda: contender.churn(queue), repeats + 2), contender.digest()
    queue.clear()
    gc.collect()
    yield "pop", timed(contender.pop), contender.digest()


def bytes_each(make: Callable[[], Contender], size: int) -> float:
    contender = make()
    gc.collect()
    tracemalloc.start()
    contender.spawn(size)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / size


def bare_numpy_move(size: int, repeats: int) -> float:
    x, y, vx, vy = (np.arange(size, dtype=float) for _ in range(4))

    def move() -> None:
        nonlocal x, y
        x += vx * DT
        y += vy * DT

    return median_time(move, repeats)


def measure(size: int) -> Results:
    lives, repeats = (1, 1) if size < 1_000 else (9, 9) if size < GOAL_SIZE else (3, 3) if size == GOAL_SIZE else (1, 1)
    makers: list[Any] = [Packed, Objects, Esper, Snecs, *([Tcod] if size <= GOAL_SIZE else [])]
    times: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    results: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for round_ in range(max(lives, 3 if size >= 1_000 else 1)):
        times["move"]["numpy"].append(bare_numpy_move(size, repeats * 3))
        for make in makers if round_ < lives else makers[:2]:  # A peer's life at a million takes half a minute.
            for work, seconds, result in life(make(), size, repeats):
                times[work][make.name].append(seconds)
                results[work][make.name] = result
    for work, by_name in results.items():
        check_agreement(work, by_name)
    medians = {work: {name: statistics.median(each) for name, each in times[work].items()} for work in times}
    medians["memory"] = {make.name: bytes_each(make, size) for make in (makers if size <= GOAL_SIZE else makers[:2])}
    esper.clear_database()
    return medians


def against(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 2}f}× faster" if ratio >= 1 else f"{1 / ratio:.2f}× slower"


def lines(size: int, results: Results) -> Iterator[list[str]]:
    for title, work, ours, factor in GOALS:
        times = results[work]
        ratio = min(times[peer] for peer in PEERS if peer in times) / times[ours]
        needed = factor if size == GOAL_SIZE else 1 / 2.5 if (work, size) == ("get", 1_000) else None
        goal = "" if needed is None else f"{needed}× faster" if needed >= 1 else f"within {1 / needed:.3g}×"
        figures = [duration(times[name]) if name in times else "skipped" for name in (ours, *PEERS)]
        met = None if needed is None else ratio >= needed
        yield [title, *figures, against(ratio), "no slower" if needed == 1 else goal, verdict(met)]
    memory = results["memory"]
    for title, ours, limit in (("packed", Packed.name, 80), ("objects", Objects.name, 300)):
        figures = [f"{memory[name]:,.0f} B" if name in memory else "skipped" for name in (ours, *PEERS)]
        goal_and_verdict = [f"{limit} B", verdict(memory[ours] <= limit)] if size == GOAL_SIZE else ["", ""]
        yield [f"Memory per entity, {title}", *figures, "", *goal_and_verdict]


def scaling(small: Results, large: Results) -> Iterator[Row]:
    moved = small["move"][Packed.name] / small["move"]["numpy"]
    yield Row("Move 100,000 packed, against bare NumPy", f"{moved:.2f}× the time", "within 1.5×", moved <= 1.5)
    paused = large["pause"][Objects.name] / small["pause"][Objects.name]
    yield Row("Pause and resume", f"{paused:.2f}× the time", "no slower (1.25× allows for noise)", paused <= 1.25)
    for work in ("spawn", "move", "churn", "pop"):
        growth = {name: large[work][name] / small[work][name] for name in large[work]}
        baseline = ", ".join(f"{name} {growth[name]:.1f}×" for name in ("numpy", *PEERS) if name in growth)
        worst = max(growth[Packed.name], growth[Objects.name])
        measured = f"packed {growth[Packed.name]:.1f}×, objects {growth[Objects.name]:.1f}× ({baseline})"
        yield Row(work.capitalize(), measured, "linear: 10× (12.5× allows for noise)", worst <= 12.5)
    each = max(large["memory"][name] / small["memory"][name] for name in large["memory"])
    yield Row("Memory", f"at most {each * 10:.1f}×", "linear: 10× (11× allows for spare capacity)", each <= 1.1)


def run(sizes: Sequence[int]) -> None:
    results = {}
    for size in sizes:
        results[size] = measure(size)
        header = ("Work", "tecs", *PEERS, "Against the best", "Goal", "Result")
        print_grid(f"{size:,} entities", header, lines(size, results[size]))
    if GOAL_SIZE * 10 in results:
        print_table("From 100,000 to 1,000,000 entities", scaling(results[GOAL_SIZE], results[GOAL_SIZE * 10]))
