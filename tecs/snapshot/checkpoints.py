"""Checkpoints: copies of a world's image that stay in memory."""

import dataclasses
from sys import getsizeof
from typing import TYPE_CHECKING, Any

from tecs.errors import ArgumentError
from tecs.snapshot.attributes import can_overwrite, collector_paused, overwrite
from tecs.snapshot.copying import Copier
from tecs.snapshot.image import Image, announce, archetypes_for, capture, come_to_rest, install

if TYPE_CHECKING:
    from tecs.world import World

_RANDOM_STATE_BYTES = 625 * 40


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
    copier = _copier(world)
    image = _copy(capture(world), copier)
    return Checkpoint(image, copier.nbytes + image.free.nbytes + _RANDOM_STATE_BYTES)


def restore(world: "World", checkpoint: Checkpoint) -> None:
    if not isinstance(checkpoint, Checkpoint):
        raise ArgumentError(f"restore takes what world.checkpoint() returned, not {checkpoint!r:.80}.")
    saved = checkpoint._image
    archetypes = archetypes_for(world, saved)
    come_to_rest(world, "restore a checkpoint")
    resources, copier = world.resources, _copier(world)
    # A resource is updated in place, so whatever referred to the saved one must refer to the live one.
    live: dict[type, Any] = {
        kind: resources[kind]
        for kind, old in saved.resources.items()
        if kind in resources and resources[kind] is not old and can_overwrite(resources[kind], old)
    }
    copier.memo.update({id(saved.resources[kind]): resource for kind, resource in live.items()})
    contents = {kind: copier.contents(saved.resources[kind]) for kind in live}
    image = _copy(saved, copier)
    for kind, resource in live.items():
        overwrite(resource, contents[kind])
    for kind in resources:
        if resources.persists(kind) and kind not in image.resources:
            resources.remove(kind)
    install(world, image, archetypes)
    announce(world)


def open_in(scratch: "World", world: "World", checkpoint: Checkpoint) -> "World":
    """Fill a new world with a checkpoint of `world`, copying nothing."""
    vars(scratch._registry).update(vars(world._registry))
    scratch._states.created = world._states.created
    scratch._codecs = world._codecs
    image = dataclasses.replace(checkpoint._image, observers=[])
    install(scratch, image, archetypes_for(scratch, image))
    return scratch


def _copier(world: "World") -> Copier:
    copier, resources = Copier(world._codecs, world._registry.transient), world.resources
    kept: list[Any] = [world.random, *(resources[kind] for kind in resources if not resources.persists(kind))]
    copier.memo.update({id(value): value for value in kept})
    return copier


def _copy(image: Image, copier: Copier) -> Image:
    tables = []
    with collector_paused():
        for table in image.tables:
            columns = {
                key: copier.column(column, holders=1) if isinstance(column, list) else column.copy()
                for key, column in table.columns.items()
            }
            copier.nbytes += sum(map(getsizeof, columns.values()))
            tables.append(table._replace(columns=columns))
        resources = {kind: copier.value(resource) for kind, resource in image.resources.items()}
        copier.finish()
    observers = [(observer, copier.follow(callback)) for observer, callback in image.observers]
    return dataclasses.replace(image, tables=tables, resources=resources, observers=observers)
