"""Timing one call, and checking that contenders agree."""

import gc
import statistics
from collections.abc import Callable, Mapping
from time import perf_counter


def timed(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def median_time(work: Callable[[], object], repeats: int) -> float:
    gc.collect()
    return statistics.median(timed(work) for _ in range(repeats))


def check_agreement(work: str, results: Mapping[str, object]) -> None:
    if len(set(results.values())) != 1:
        raise AssertionError(f"the contenders disagree on {work}: {dict(results)}")
