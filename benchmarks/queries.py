"""Filters, listings and edits on awkward data, in CPU time, with no server between."""

import enum
import gc
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, make_dataclass
from decimal import Decimal
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

import tecs
from benchmarks.report import Row, duration, print_table
from debugserver.commands import components, editing, entities, map, states
from debugserver.inspection.slicing import Task
from debugserver.live.edits.undo_stack import UndoStack
from tecs.introspect import View

LONGEST_STRETCH = 0.02
LONGEST_EDIT = 0.5


class Mode(enum.Enum):
    IDLE = 1
    CHASE = 2


class Place(tecs.Packed):
    x: float = 0.0
    y: float = 0.0
    heat: np.float32 = 0.0


@dataclass
class Tile:
    neighbours: list["Tile"] = field(default_factory=list)
    occupant: tecs.Entity | None = None


@dataclass
class Unit:
    hp: int
    label: str
    mode: Mode
    coins: Decimal
    target: tecs.Entity
    tile: Tile
    shared: list[int]


@dataclass
class Cell:
    x: int
    y: int


@dataclass
class Level:
    anything: Any = None
    heights: list[float] = field(default_factory=list)
    modes: list[Mode] = field(default_factory=list)
    pairs: list[tuple[int, int]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    walls: dict[tuple[int, int], int] = field(default_factory=dict)


def run(quick: bool) -> None:
    size = 500 if quick else 100_000
    title = f"The longest stretch in which the game cannot run, at {size:,} entities, the garbage collector aside"
    print_table(title, (row for tables in (1, size // 100) for row in _stretches(size, tables)))
    print_table("Arrays, many types and large edits", [*_arrays(quick), *_many_types(quick), *_edits(size)])


def _crowd(size: int, tables: int) -> View:
    """Units in families, on a shared graph of tiles, all holding one long list."""
    world, chance = tecs.World(), random.Random(0)
    tiles, shared = [Tile(occupant=index) for index in range(2_500)], list(range(size))
    for index, tile in enumerate(tiles):
        tile.neighbours = [tiles[index - 1], tiles[index - 50]]
    for table in range(tables):
        count, pick = size // tables, partial(chance.randrange, size)
        units = [
            Unit(
                pick(), f"unit {pick()}", chance.choice([*Mode]), Decimal(pick()), pick(), chance.choice(tiles), shared
            )
            for _ in range(count)
        ]
        places = Place(*np.random.default_rng(table).random((3, count)))
        world.spawn_many(count, units, places, type(f"Tag{table}", (tecs.Tag,), {}), parent=1 if table else None)
    world.commit()
    return View(world)


def _stretches(size: int, tables: int) -> Iterator[Row]:
    view = _crowd(size, tables)
    filters = [
        "Unit.hp < 5 or Place.heat == 0.5",
        "Unit.mode == 'CHASE' and Unit.coins > 2",
        "Unit.hp in Unit.shared",
        "Unit.tile == Unit.target.Unit.tile",
        "parent.Unit.hp > Unit.hp or parent is None",
    ]
    work = {f"`{where}`": partial(entities.entities, view, where) for where in filters}
    for path in ("Unit.label", "-Unit.coins", "Unit.target.Unit.hp"):
        work[f"The last page by `{path}`"] = partial(entities.entities, view, sort=path, offset=size - 100)
    work |= {
        "A page of 1,000 with values": partial(entities.entities, view, values=["Unit", "Place"], limit=1000),
        "The tree around an entity": partial(entities.entities, view, tree=True, sort="Unit.hp", around=size),
        "`entity`": partial(entities.entity, view, 1),
        "`references`": partial(entities.references, view, 7),
        "`map`": partial(map.draw_map, view, 300, 300),
        "`components`": partial(components.components, view),
        "`archetypes`": partial(components.archetypes, view),
        "`states`": partial(states.states, view),
    }
    for name, function in work.items():
        task, stretches = Task(function), []
        while task.result is None:
            stretches.append(_cpu(partial(task.advance, 0)))
        measured = f"{duration(max(stretches))}, of {duration(sum(stretches))}"
        yield Row(f"{name}, {tables:,} tables", measured, duration(LONGEST_STRETCH), max(stretches) <= LONGEST_STRETCH)


def _arrays(quick: bool) -> Iterator[Row]:
    world, side = tecs.World(), 8 if quick else 256
    arrays = [np.random.default_rng(seed).random((side, side)) for seed in range(100)]
    world.spawn_many(100, [Level(array) for array in arrays])
    world.commit()
    ours = min(_cpu(partial(entities.entities, View(world), "Level.anything != Level.anything")) for _ in range(5))
    theirs = min(_cpu(lambda: [np.array_equal(array, array) for array in arrays]) for _ in range(5))
    measured = f"{duration(ours)}, {ours / theirs:.1f}× `np.array_equal`"
    yield Row(f"Compare 100 arrays of {side}×{side}", measured, "within 3×", ours <= 3 * theirs)


def _many_types(quick: bool) -> Iterator[Row]:
    most, costs = 20 if quick else 2_000, []
    for count in (most // 10, most):
        world = tecs.World()
        for index in range(count):
            world.spawn(make_dataclass(f"Kind{index}", [("x", float), ("y", float)])(index, 0))
        world.commit()
        commands = partial(components.components, View(world)), partial(map.draw_map, View(world), 80, 24)
        costs.append([min(_cpu(command) for _ in range(3)) for command in commands])
    for name, small, large in zip(("components", "map"), *costs, strict=True):
        measured = f"{duration(large)}, {large / small:.1f}× that at a tenth"
        yield Row(f"`{name}` with {most:,} types", measured, "10×, give or take a quarter", large <= 12.5 * small)


def _edits(size: int) -> Iterator[Row]:
    view = _crowd(size, 1)
    journal = UndoStack(view, SimpleNamespace(client=None))
    level = view.world.spawn(Level())
    view.world.commit()
    values = {
        "anything": [None, "a", 1, True] * (size // 2),
        "heights": list(range(2 * size)),
        "modes": [1, 2] * size,
        "pairs": [[1, 2] for _ in range(3 * size // 2)],
        "cells": [{"x": 1, "y": 2} for _ in range(size // 2)],
        "walls": {f"({index}, 1)": 1 for index in range(size // 2)},
    }
    set_field = partial(editing.set_field, view, journal)
    work = {
        f"`set` of {len(value):,} {name}": partial(set_field, entity=level, path=f"Level.{name}", value=value)
        for name, value in values.items()
    }
    for path in ("Place.x", "Unit.hp"):
        work[f"`set where=` of `{path}` in {size:,}"] = partial(set_field, where="Unit", path=path, value=1)
        work[f"`undo` of that `{path}`"] = partial(journal.undo, 0)
    work[f"`despawn where=` of {size:,}"] = partial(editing.despawn, view, journal, where="Unit")
    for name, function in work.items():
        seconds = _cpu(function)
        yield Row(name, duration(seconds), duration(LONGEST_EDIT), seconds <= LONGEST_EDIT)
    view.world.commit()
    yield Row("`undo` of that", duration(_cpu(partial(journal.undo, 0))), "", None)


def _cpu(function: Callable[[], object]) -> float:
    gc.disable()
    try:
        began = time.thread_time()
        function()
        return time.thread_time() - began
    finally:
        gc.enable()
