"""Checkpoints beside `deepcopy` and array copies, and saves beside pickling esper's entities."""

import copy
import pickle
from collections.abc import Iterator, Sequence
from typing import Any

import esper
import numpy as np

from benchmarks.report import Row, duration, print_table
from benchmarks.world.contenders import Esper, Objects, Packed
from benchmarks.world.operations import GOAL_SIZE, against
from benchmarks.world.timing import check_agreement, median_time


def pickle_round_trip() -> None:
    """esper has no saves. The quickest way is to pickle its two dicts, and put them back."""
    data = pickle.dumps((esper._entities, esper._components), pickle.HIGHEST_PROTOCOL)
    esper._entities, esper._components = pickle.loads(data)
    esper.clear_cache()


def ours(make: type[Objects], size: int, repeats: int, results: dict[str, object]) -> tuple[float, float]:
    contender = make()
    contender.spawn(size)
    world = contender.world
    checkpoint = world.checkpoint()
    taking = median_time(world.checkpoint, repeats)
    contender.move()
    world.restore(checkpoint)
    del checkpoint
    saving = median_time(lambda: world.load_snapshot(world.save_snapshot()), repeats)
    results[make.name] = contender.digest()
    return taking, saving


def rows(size: int) -> Iterator[Row]:
    repeats = 3 if 1_000 <= size <= GOAL_SIZE else 1
    results: dict[str, object] = {}
    peer = Esper()
    peer.spawn(size)
    components: Any = [esper.components_for_entity(entity)[:2] for entity in esper.get_entities()]
    deep = median_time(lambda: copy.deepcopy(components), repeats)
    components.clear()
    pickling = median_time(pickle_round_trip, repeats)
    results[peer.name] = peer.digest()
    esper.clear_database()
    arrays = [np.arange(size, dtype=float) for _ in range(4)]
    copying = median_time(lambda: [array.copy() for array in arrays], repeats * 7)
    packed_checkpoint, packed_save = ours(Packed, size, repeats * 7, results)
    object_checkpoint, object_save = ours(Objects, size, repeats, results)
    check_agreement("restoring and loading", results)
    for work, seconds, baseline, other, factor in (
        ("Checkpoint, packed", packed_checkpoint, "copying the arrays", copying, 1 / 3),
        ("Checkpoint, objects", object_checkpoint, "`deepcopy`", deep, 20),
        ("Save and load, packed", packed_save, "pickle", pickling, 100),
        ("Save and load, objects", object_save, "pickle", pickling, 4),
    ):
        measured = f"{duration(seconds)}, {against(other / seconds)} than {baseline} ({duration(other)})"
        goal = f"{factor}× faster" if factor > 1 else f"within {1 / factor:.0f}×"
        judged = size == GOAL_SIZE
        yield Row(f"{work}, {size:,}", measured, goal if judged else "", other / seconds >= factor if judged else None)


def run(sizes: Sequence[int]) -> None:
    print_table("Checkpoints and saves", (row for size in sizes for row in rows(size)))
