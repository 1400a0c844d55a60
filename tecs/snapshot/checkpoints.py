"""Checkpoints: copies of a world's image that stay in memory."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from sys import getsizeof
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs.errors import ArgumentError
from tecs.snapshot.columnar import Columnar
from tecs.snapshot.copying import Copier, collector_paused
from tecs.snapshot.image import Image, announce, archetypes_for, capture, come_to_rest, install
from tecs.snapshot.in_place import Places
from tecs.snapshot.overwriting import can_update
from tecs.snapshot.references import PutBack, put_back
from tecs.snapshot.taking import CaptureCopier, CheckpointCopier
from tecs.values.attributes import key_name

if TYPE_CHECKING:
    from tecs.world import World

# What the image holds besides its columns, as tracemalloc measures it. Most is the state of `random`.
_IMAGE_BYTES = 28_000
_TABLE_BYTES = 1_500
_MOST_ATTEMPTS = 8  # Only a hook that makes new objects each time can spoil more than a few.


class Checkpoint:
    """A world as it was. Make one with `World.checkpoint`, and pass it to `World.restore` any number of times."""

    def __init__(self, world: "World", image: Image, copier: CheckpointCopier) -> None:
        self._image = image
        self._models, self._registry = world._models, world._registry
        self._origins, self._references, self._followed = copier.origins, copier.references, copier.twins_followed
        self._is_capture = isinstance(copier, CaptureCopier)
        resources = world.resources if self._is_capture else ()
        self._all_resources = [image.resources.get(kind, world.resources[kind]) for kind in resources]
        """In a capture: in the world's order, with those that do not persist."""
        self._copied_bytes = copier.nbytes
        self.kept: Mapping[int, int] = self._references.sizes(self._models)
        """The bytes of each asset or other large object that it keeps alive by reference, under the object's `id`."""

    @property
    def frame(self) -> int:
        return self._image.frame

    @cached_property
    def nbytes(self) -> int:
        """The memory that it holds, without what it keeps by reference."""
        image = self._image
        arrays = [image.free, image.children, image.parents]
        columns = [*arrays, *(column for table in image.tables for column in table.columns.values())]
        notes = self._origins.nbytes + self._references.nbytes + _IMAGE_BYTES + _TABLE_BYTES * len(image.tables)
        return self._copied_bytes + sum(map(getsizeof, columns)) + notes

    @cached_property
    def not_rewound(self) -> list[str]:
        """The paths, such as `Bag.items`, of what can change and is kept by reference, so that no restore undoes it."""
        return self._references.paths(self._models, self._roots()) if self._references.lost else []

    def _roots(self) -> Iterator[tuple[str, Any]]:
        image, name_of = self._image, self._registry.name_of
        yield from ((name_of(kind), resource) for kind, resource in image.resources.items())
        yield from ((f"state_data({state!r})", data) for state, data in zip(image.stack, image.state_data, strict=True))
        for table in image.tables:
            for kind, column in table.columns.items():
                if not isinstance(kind, type):
                    continue
                if isinstance(column, Columnar):
                    for key, values in column.attributes.items():
                        yield f"{name_of(kind)}.{key_name(key)}", list(values)
                    column = column.whole.values()
                yield from ((name_of(kind), component) for component in column)

    def __repr__(self) -> str:
        return f"<Checkpoint of frame {self.frame}>"


def take(world: "World", for_reading: bool = False) -> Checkpoint:
    come_to_rest(world, "take a checkpoint")
    live, outside = capture(world), _not_persisting(world)
    followed: dict[int, Any] = {}
    failed: dict[int, Any] = {}
    # An attempt is spoilt if it meets a callback before that callback's object, or if a class's hook fails.
    for _ in range(_MOST_ATTEMPTS):
        failures = len(failed)
        copier = (CaptureCopier if for_reading else CheckpointCopier)(world._models, world._registry, followed, failed)
        copier.memo.update({id(value): value for value in (world.random, *outside)})
        with collector_paused(), copier:
            image = _copied(live, copier, copier.table_column)
            missed = copier.close()
        if not missed and len(failed) == failures:
            break
        followed |= missed
    for resource in outside if for_reading else ():
        copier.refuse(resource)
    return Checkpoint(world, image, copier)


def restore(world: "World", checkpoint: Checkpoint, in_place: bool = False) -> None:
    if not isinstance(checkpoint, Checkpoint):
        raise ArgumentError(f"restore takes what world.checkpoint() returned, not {checkpoint!r:.80}.")
    if checkpoint._is_capture:
        raise ArgumentError("a capture is only for View.open. Restore what world.checkpoint() returned.")
    if in_place and checkpoint._models is not world._models:
        raise ArgumentError("a checkpoint of another world cannot be restored in place: its objects are that world's.")
    saved, resources, references = checkpoint._image, world.resources, checkpoint._references
    archetypes = archetypes_for(world, saved)
    come_to_rest(world, "restore a checkpoint")
    copier = Copier(world._models, world._registry.transient, checkpoint._followed)
    copier.memo.update({id(value): value for value in (world.random, *_not_persisting(world))} | references.objects)
    with collector_paused(), copier:
        places = Places(world, saved) if in_place else None
        if places:
            copier.targets = checkpoint._origins.targets(world._models, places.pairs())
        _target_resources(world, saved, copier)
        image = _copied(saved, copier, lambda column: _objects(column, copier, places))
        linked = [PutBack(value, *copier.whole([fields, links])) for value, fields, links in references.put_back]
        put_back(world._models, linked)
    for kind in resources:
        if resources.persists(kind) and kind not in image.resources:
            resources.remove(kind)
    for kind, resource in image.resources.items():
        resources.add(resource, resources.persists(kind))
    install(world, image, archetypes)
    announce(world)


def open_in(
    scratch: "World", world: "World", checkpoint: Checkpoint, pause: Callable[[], object] | None = None
) -> "World":
    """Fill a new world with a checkpoint of `world`, sharing its arrays and the values in its components."""
    step = pause or (lambda: None)

    def objects(column: Columnar | list[Any]) -> list[Any]:
        step()
        return column.shared(step) if isinstance(column, Columnar) else list(column)

    vars(scratch._registry).update(vars(world._registry))
    scratch._states.created = world._states.created
    scratch._models = world._models.showing(checkpoint._references.noted, checkpoint._origins.living)
    image = _converted(checkpoint._image, lambda array: array, objects)
    image.observers = []
    for resource in checkpoint._all_resources:
        scratch.resources.add(resource, persist=type(resource) in image.resources)
    install(scratch, image, archetypes_for(scratch, image), pause)
    return scratch


def _not_persisting(world: "World") -> list[Any]:
    return [world.resources[kind] for kind in world.resources if not world.resources.persists(kind)]


def _target_resources(world: "World", saved: Image, copier: Copier) -> None:
    """A resource is updated in place by either kind of restore, and what referred to the saved one refers to it."""
    for kind, old in saved.resources.items():
        live: Any = world.resources.get(kind)
        if live is not old and copier.targets.get(id(old)) is not live and can_update(live, old):
            copier.targets = {key: target for key, target in copier.targets.items() if target is not live}
            copier.targets[id(old)] = live


def _objects(column: Columnar | list[Any], copier: Copier, places: Places | None) -> list[Any]:
    if not isinstance(column, Columnar):
        return copier.column(column, holders=1)
    objects = column.filled(places.targets_of(column) if places else (), lambda each: copier.column(each, holders=1))
    return column.merged(objects, copier.column(list(column.whole.values())))


def _copied(image: Image, copier: Copier, objects: Callable[[Any], Any]) -> Image:
    resources = {kind: copier.value(resource) for kind, resource in image.resources.items()}
    state_data = tuple(map(copier.value, image.state_data))
    image = _converted(image, np.ndarray.copy, objects)
    copier.finish()
    image.resources, image.state_data = resources, state_data
    image.observers = [(observer, copier.follow(callback)) for observer, callback in image.observers]
    return image


def _converted(image: Image, arrays: Callable[[Any], Any], objects: Callable[[Any], Any]) -> Image:
    tables = [
        table._replace(
            columns={
                key: (arrays if type(each) is np.ndarray else objects)(each) for key, each in table.columns.items()
            }
        )
        for table in image.tables
    ]
    return Image(**{**vars(image), "tables": tables})
