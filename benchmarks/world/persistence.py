"""Checkpoints beside `deepcopy` and array copies, and saves beside pickling esper's entities."""

import copy
import pickle
from collections.abc import Iterator, Sequence
from functools import partial

import esper
import numpy as np

import tecs
from benchmarks.report import Row, duration, print_table
from benchmarks.world.contenders import Esper, Objects, Packed
from benchmarks.world.operations import GOAL_SIZE, against
from benchmarks.world.timing import check_agreement, medians, take_turns


def pickle_round_trip() -> None:
    """esper has no saves. The quickest way is to pickle its two dicts, and put them back."""
    data = pickle.dumps((esper._entities, esper._components), pickle.HIGHEST_PROTOCOL)
    esper._entities, esper._components = pickle.loads(data)
    esper.clear_cache()


def rows(size: int) -> Iterator[Row]:
    rounds = 3 if 1_000 <= size <= GOAL_SIZE else 1
    _, packed, objects = contenders = Esper(), Packed(), Objects()
    for contender in contenders:
        contender.spawn(size)
    components = [esper.components_for_entity(entity)[:2] for entity in esper.get_entities()]
    arrays = [np.arange(size, dtype=float) for _ in range(4)]

    def reload(world: tecs.World) -> None:
        world.load_snapshot(world.save_snapshot())

    quick = {
        "arrays": lambda: [array.copy() for array in arrays],
        "packed checkpoint": packed.world.checkpoint,
        "packed save": partial(reload, packed.world),
    }
    slow = {
        "deepcopy": partial(copy.deepcopy, components),
        "object checkpoint": objects.world.checkpoint,
        "pickle": pickle_round_trip,
        "object save": partial(reload, objects.world),
    }
    times = medians(take_turns(quick, rounds * 7, warm=True) | take_turns(slow, rounds))
    for ours in (packed, objects):
        checkpoint = ours.world.checkpoint()
        ours.move()
        ours.world.restore(checkpoint)
    check_agreement("restoring and loading", {contender.name: contender.digest() for contender in contenders})
    esper.clear_database()
    for work, seconds, baseline, other, factor in (
        ("Checkpoint, packed", times["packed checkpoint"], "copying the arrays", times["arrays"], 1 / 3),
        ("Checkpoint, objects", times["object checkpoint"], "`deepcopy`", times["deepcopy"], 20),
        ("Save and load, packed", times["packed save"], "pickle", times["pickle"], 100),
        ("Save and load, objects", times["object save"], "pickle", times["pickle"], 4),
    ):
        measured = f"{duration(seconds)}, {against(other / seconds)} than {baseline} ({duration(other)})"
        goal = f"{factor}× faster" if factor > 1 else f"within {1 / factor:.0f}×"
        judged = size == GOAL_SIZE
        yield Row(f"{work}, {size:,}", measured, goal if judged else "", other / seconds >= factor if judged else None)


def run(sizes: Sequence[int]) -> None:
    print_table("Checkpoints and saves", (row for size in sizes for row in rows(size)))
