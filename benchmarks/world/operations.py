"""Single operations on a whole world, at several sizes."""

import gc
import random
import tracemalloc
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import esper
import numpy as np

from benchmarks.report import Row, duration, print_grid, print_table, verdict
from benchmarks.world.contenders import DT, Contender, Esper, Objects, Packed, Snecs, Tcod
from benchmarks.world.timing import check_agreement, medians, take_turns

GOAL_SIZE = 100_000
LOOKUPS = 20_000
TOGGLES = 200
REPEATS = {100: (21, 9), 1_000: (9, 15), 100_000: (5, 3), 1_000_000: (1, 3)}
"""For each size: how many worlds a contender makes, and how often a work is timed in each."""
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
    (f"Add and remove a component, {TOGGLES} times", "toggle", Objects.name, None),
)
SMALL_SIZES = (100, 1_000)
SMALL_GOALS = {"get": 1 / 1.25, "spawn": 1, "move": 1, "toggle": 1 / 1.5, "churn": 2}
"""For objects, in a world of one of those sizes."""


class Life:
    """One contender's world, from its first spawn to its pop. Each method is a work to time."""

    def __init__(self, make: Callable[[], Contender], size: int) -> None:
        self.contender = make()
        self._size = size
        self.move, self.pop = self.contender.move, self.contender.pop

    def spawn(self) -> None:
        self._born = self.contender.spawn(self._size)

    def prepare(self) -> None:
        handles = self._born.tolist() if isinstance(self._born, np.ndarray) else self._born
        self._wanted = random.Random(1).choices(handles, k=LOOKUPS)
        chosen = random.Random(2).sample(handles, min(TOGGLES, len(handles)))
        self._batches = [chosen] * (TOGGLES // len(chosen))
        self._handles, self._born = deque(handles), []

    def get(self) -> float:
        return self.contender.get(self._wanted)

    def toggle(self) -> int:
        return sum(map(self.contender.toggle, self._batches))

    def pause(self) -> None:
        self.contender.pause()
        self.contender.resume()

    def churn(self) -> None:
        self.contender.churn(self._handles)

    def let_go(self) -> None:
        self._wanted.clear()
        self._batches.clear()
        self._handles.clear()


def race(
    lives: dict[str, Life], rounds: int, extra: Callable[[], None]
) -> Iterator[tuple[str, dict[str, list[float]]]]:
    """Time every work, with the contenders taking turns, and check after each that they agree."""

    def run(work: str, rounds: int, warm: bool = False, **more: Callable[[], None]) -> dict[str, list[float]]:
        times = take_turns({name: getattr(life, work) for name, life in lives.items()} | more, rounds, warm)
        check_agreement(work, {name: life.contender.digest() for name, life in lives.items()})
        return times

    yield "spawn", run("spawn", 1)
    for life in lives.values():
        life.prepare()
    yield "move", run("move", rounds, warm=True, numpy=extra)
    check_agreement("get", {name: life.get() for name, life in lives.items()})
    yield "get", {name: [each / LOOKUPS for each in times] for name, times in run("get", rounds).items()}
    for life in lives.values():
        life.contender.pause()
    check_agreement("pause", {name: life.contender.digest() for name, life in lives.items()})
    for life in lives.values():
        life.contender.resume()
    yield "pause", run("pause", max(1, rounds // 3))
    check_agreement("toggle", {name: life.toggle() for name, life in lives.items()})
    yield "toggle", run("toggle", rounds, warm=True)
    yield "churn", run("churn", rounds, warm=True)
    for life in lives.values():
        life.let_go()
    yield "pop", run("pop", 1)


def bytes_each(make: Callable[[], Contender], size: int) -> float:
    contender = make()
    gc.collect()
    tracemalloc.start()
    contender.spawn(size)
    contender.move()  # Whatever a library keeps for its loops counts too.
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / size


def bare_numpy_move(size: int) -> Callable[[], None]:
    x, y, vx, vy = (np.arange(size, dtype=float) for _ in range(4))

    def move() -> None:
        nonlocal x, y
        x += vx * DT
        y += vy * DT

    return move


def measure(size: int) -> Results:
    repeats, rounds = REPEATS.get(size, (1, 1))
    makers: list[Any] = [Packed, Objects, Esper, Snecs, *([Tcod] if size <= GOAL_SIZE else [])]
    times: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(repeats):
        makers = [*makers[2:], *makers[:2]]  # Whoever spawns first fills the holes in the heap.
        gc.collect()
        for work, by_name in race({make.name: Life(make, size) for make in makers}, rounds, bare_numpy_move(size)):
            for name, seconds in by_name.items():
                times[work][name] += seconds
    results = {work: medians(by_name) for work, by_name in times.items()}
    results["memory"] = {
        make.name: bytes_each(make, size) for make in (makers if size <= GOAL_SIZE else (Packed, Objects))
    }
    esper.clear_database()
    return results


def against(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 2}f}× faster" if ratio >= 1 else f"{1 / ratio:.2f}× slower"


def lines(size: int, results: Results) -> Iterator[list[str]]:
    for title, work, ours, factor in GOALS:
        times = results[work]
        ratio = min(times[peer] for peer in PEERS if peer in times) / times[ours]
        is_small = size in SMALL_SIZES and ours == Objects.name
        needed = factor if size == GOAL_SIZE else SMALL_GOALS.get(work) if is_small else None
        goal = "" if needed is None else f"{needed}× faster" if needed >= 1 else f"within {1 / needed:.3g}×"
        figures = [duration(times[name]) if name in times else "skipped" for name in (ours, *PEERS)]
        met = None if needed is None else ratio >= needed
        yield [title, *figures, against(ratio), "no slower" if needed == 1 else goal, verdict(met)]
    packed, bare = results["move"][Packed.name], results["move"]["numpy"]
    goal_and_verdict = ["within 1.5×", verdict(packed <= 1.5 * bare)] if size == GOAL_SIZE else ["", ""]
    yield [
        "Move all, packed, against bare NumPy",
        duration(packed),
        "",
        "",
        "",
        against(bare / packed),
        *goal_and_verdict,
    ]
    memory = results["memory"]
    for title, ours, limit in (("packed", Packed.name, 80), ("objects", Objects.name, 300)):
        figures = [f"{memory[name]:,.0f} B" if name in memory else "skipped" for name in (ours, *PEERS)]
        goal_and_verdict = [f"{limit} B", verdict(memory[ours] <= limit)] if size == GOAL_SIZE else ["", ""]
        yield [f"Memory per entity, {title}", *figures, "", *goal_and_verdict]


def scaling(small: Results, large: Results) -> Iterator[Row]:
    """Our own times are taken again here, so that the two sizes take turns."""
    sizes = {"small": GOAL_SIZE, "large": GOAL_SIZE * 10}

    def growth(works: dict[str, Callable[[], object]], rounds: int, warm: bool = False) -> float:
        times = medians(take_turns(works, rounds, warm))
        return times["large"] / times["small"]

    grown: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for make in (Packed, Objects) * 3:
        lives = {name: Life(make, size) for name, size in sizes.items()}
        for work, rounds in (("spawn", 1), ("move", 3), ("pause", 25), ("churn", 3), ("pop", 1)):
            works = {name: getattr(life, work) for name, life in lives.items()}
            grown[work][make.name].append(growth(works, rounds, warm=work == "move"))
            for life in lives.values() if work == "spawn" else ():
                life.prepare()
    bare = growth({name: bare_numpy_move(size) for name, size in sizes.items()}, 9, warm=True)
    for work, by_name in grown.items():
        packed, objects = medians(by_name).values()
        measured = f"packed {packed:.1f}×, objects {objects:.1f}×" + (f" (bare NumPy {bare:.1f}×)" * (work == "move"))
        goal = 1 if work == "pause" else 10
        yield Row(work.capitalize(), measured, f"{goal}×, give or take a quarter", max(packed, objects) <= goal * 1.25)
    each = max(large["memory"][name] / small["memory"][name] for name in large["memory"])
    yield Row("Memory", f"at most {each * 10:.1f}×", "10×, give or take a tenth", each <= 1.1)


def run(sizes: Sequence[int]) -> None:
    results = {}
    for size in sizes:
        results[size] = measure(size)
        header = ("Work", "tecs", *PEERS, "Against the best", "Goal", "Result")
        print_grid(f"{size:,} entities", header, lines(size, results[size]))
    if GOAL_SIZE * 10 in results:
        print_table("From 100,000 to 1,000,000 entities", scaling(results[GOAL_SIZE], results[GOAL_SIZE * 10]))
