"""Timing, and checking that contenders agree."""

import gc
import statistics
from collections.abc import Callable, Mapping
from time import perf_counter


def timed(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def take_turns(works: Mapping[str, Callable[[], object]], rounds: int, warm: bool = False) -> dict[str, list[float]]:
    """Time each work in turn, round after round, so that a machine whose speed drifts treats all alike.

    With `warm`, each is first run untimed, since the others have had the processor's caches meanwhile.
    """
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            gc.freeze()  # So that nobody pays for the garbage collector's visits to another's objects.
            gc.collect()  # Resets the counts that decide when a full collection is due.
            if warm:
                work()
            times[name].append(timed(work))
    gc.unfreeze()
    return times


def medians(times: Mapping[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(each) for name, each in times.items()}


def check_agreement(work: str, results: Mapping[str, object]) -> None:
    if len(set(results.values())) != 1:
        raise AssertionError(f"the contenders disagree on {work}: {dict(results)}")
