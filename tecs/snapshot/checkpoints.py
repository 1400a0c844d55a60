"""Checkpoints: copies of a world's image that stay in memory."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from sys import getsizeof
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tecs.errors import ArgumentError
from tecs.snapshot.attributes import can_overwrite, collector_paused, overwrite
from tecs.snapshot.copying import Copier
from tecs.snapshot.folding import Folded
from tecs.snapshot.image import Image, TableImage, announce, archetypes_for, capture, come_to_rest, install
from tecs.storage.archetype import Columns

if TYPE_CHECKING:
    from tecs.world import World

T = TypeVar("T")

# What the image holds besides its columns, as tracemalloc measures it. Most is the state of `random`.
_IMAGE_BYTES = 27_000
_TABLE_BYTES = 1_500


class Checkpoint:
    """A world as it was. Make one with `World.checkpoint`, and pass it to `World.restore` any number of times."""

    __slots__ = ("_image", "nbytes")

    def __init__(self, image: Image, nbytes: int) -> None:
        self._image = image
        self.nbytes = nbytes
        """The memory that it holds, without what it keeps by reference."""

    @property
    def frame(self) -> int:
        return self._image.frame

    def __deepcopy__(self, memo: object) -> "Checkpoint":
        return self  # It never changes, so one kept in a resource is not copied into the next.

    def __repr__(self) -> str:
        return f"<Checkpoint of frame {self.frame}>"


def take(world: "World") -> Checkpoint:
    come_to_rest(world, "take a checkpoint")
    live = capture(world)

    def copy(copier: Copier) -> Checkpoint:
        image = _copy(live, copier, copier.fold)
        columns = [column for table in image.tables for column in table.columns.values()]
        overhead = _IMAGE_BYTES + _TABLE_BYTES * len(image.tables)
        return Checkpoint(image, copier.nbytes + sum(map(getsizeof, columns)) + image.free.nbytes + overhead)

    return _with_copier(world, copy)


def restore(world: "World", checkpoint: Checkpoint) -> None:
    if not isinstance(checkpoint, Checkpoint):
        raise ArgumentError(f"restore takes what world.checkpoint() returned, not {checkpoint!r:.80}.")
    saved, resources = checkpoint._image, world.resources
    archetypes = archetypes_for(world, saved)
    come_to_rest(world, "restore a checkpoint")
    live: dict[type, Any] = {
        kind: resources[kind]
        for kind, old in saved.resources.items()
        if kind in resources and resources[kind] is not old and can_overwrite(resources[kind], old)
    }

    def copy(copier: Copier) -> tuple[Image, dict[type, Any]]:
        # A resource is updated in place, so whatever referred to the saved one must refer to the live one.
        copier.memo.update({id(saved.resources[kind]): resource for kind, resource in live.items()})
        contents = {kind: copier.contents(saved.resources[kind]) for kind in live}
        return _copy(saved, copier, lambda column: _unfolded(column, partial(copier.column, holders=1))), contents

    image, contents = _with_copier(world, copy)
    for kind, resource in live.items():
        overwrite(resource, contents[kind])
    for kind in resources:
        if resources.persists(kind) and kind not in image.resources:
            resources.remove(kind)
    install(world, image, archetypes)
    announce(world)


def open_in(scratch: "World", world: "World", checkpoint: Checkpoint) -> "World":
    """Fill a new world with a checkpoint of `world`, sharing its arrays and the values in its components."""
    vars(scratch._registry).update(vars(world._registry))
    scratch._states.created = world._states.created
    scratch._codecs = world._codecs
    tables = _converted(checkpoint._image, lambda array: array, lambda column: _unfolded(column, list))
    image = dataclasses.replace(checkpoint._image, tables=tables, observers=[])
    install(scratch, image, archetypes_for(scratch, image))
    return scratch


def _with_copier(world: "World", copy: Callable[[Copier], T]) -> T:
    """Run `copy`, and again if it met a bound method before that method's object."""
    resources, early = world.resources, set[int]()
    kept: list[Any] = [world.random, *(resources[kind] for kind in resources if not resources.persists(kind))]
    while True:
        copier = Copier(world._codecs, world._registry.transient, early)
        copier.memo.update({id(value): value for value in kept})
        with collector_paused():
            result = copy(copier)
        if not (missed := copier.passed_too_soon() - early):
            return result
        early |= missed


def _copy(image: Image, copier: Copier, objects: Callable[[Any], Any]) -> Image:
    resources = {kind: copier.value(resource) for kind, resource in image.resources.items()}
    tables = _converted(image, np.ndarray.copy, objects)
    copier.finish()
    observers = [(observer, copier.follow(callback)) for observer, callback in image.observers]
    return dataclasses.replace(image, tables=tables, resources=resources, observers=observers)


def _converted(image: Image, arrays: Callable[[Any], Any], objects: Callable[[Any], Any]) -> list[TableImage]:
    def convert(columns: Columns) -> Columns:
        return {key: arrays(each) if isinstance(each, np.ndarray) else objects(each) for key, each in columns.items()}

    return [table._replace(columns=convert(table.columns)) for table in image.tables]


def _unfolded(column: Folded | list[Any], copy: Callable[[Sequence[Any]], list[Any]]) -> list[Any]:
    return column.unfold(copy) if isinstance(column, Folded) else copy(column)
