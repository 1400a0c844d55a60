"""Save games: a world's image, to and from bytes and files."""

import contextlib
import dataclasses
import os
import random
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs.builtins import EntityKey
from tecs.components import Tag
from tecs.errors import ArgumentError, SnapshotError, suggest
from tecs.packed import Packed
from tecs.snapshot import format
from tecs.snapshot.copying import collector_paused
from tecs.snapshot.decoding import Decoder, blaming, expect
from tecs.snapshot.encoding import Encoder, encode_packed, little_endian
from tecs.snapshot.image import (
    Image,
    TableImage,
    all_ids,
    announce,
    archetypes_for,
    capture,
    come_to_rest,
    install,
    slots_used,
)
from tecs.snapshot.scope import ColumnScope, saved_name
from tecs.storage.archetype import ID, Columns
from tecs.storage.family import is_forest
from tecs.storage.index import ID_LIMIT, NO_IDS, SLOT_MASK, IdArray

if TYPE_CHECKING:
    from tecs.world import World

Pathish = str | os.PathLike[str]


def save(world: "World", path: Pathish | None) -> bytes:
    if not isinstance(path, str | os.PathLike | None):
        raise ArgumentError(f"save_snapshot takes a path, or nothing, not {path!r:.80}.")
    come_to_rest(world, "save")
    image = capture(world)
    with collector_paused():
        body = _encode(world, image)
    try:
        data = format.pack(body)
    except UnicodeEncodeError as error:
        raise SnapshotError(f"cannot save: the name {error.object!r} is not valid Unicode.") from None
    if path is not None:
        _write_atomically(Path(path), data)
    return data


def load(world: "World", source: bytes | Pathish) -> None:
    body = format.unpack(_read(source))
    with collector_paused():
        image = _decode(world, body)
    archetypes = archetypes_for(world, image)
    come_to_rest(world, "load")
    install(world, image, archetypes)
    announce(world)


def _read(source: bytes | Pathish) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(f"load_snapshot takes bytes or a path, not {source!r:.80}.")
    try:
        return Path(source).read_bytes()
    except OSError as error:
        raise SnapshotError(f"cannot load {os.fspath(source)}: {error.strerror}.") from error


def _write_atomically(path: Path, data: bytes) -> None:
    target = path.resolve()  # A link keeps pointing at the save.
    partial = target.parent / f".tecs-{os.urandom(8).hex()}.tmp"
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise SnapshotError(f"cannot write {path}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _encode(world: "World", image: Image) -> format.Body:
    registry = world._registry

    def objects(kind: type, values: list[Any], leave_out: str) -> list[format.Node]:
        encoder = Encoder(world._models, leave_out.format(kind.__name__))
        return encoder.checked(kind, values, ColumnScope.of(kind, registry, world._models))

    def component(kind: type, columns: Columns) -> list[format.Node]:
        if issubclass(kind, Tag | Packed):
            return encode_packed(kind, registry.name_of(kind), columns)
        return objects(kind, columns[kind], "leave it out of saves with world.register({}, transient=True)")

    tables = []
    for kinds, states, columns in image.tables:
        kept = sorted(kinds - registry.transient, key=registry.name_of)
        components = {registry.name_of(kind): component(kind, columns) for kind in kept}
        tables.append(format.SavedTable(little_endian(columns[ID]), states, components))
    resources: dict[str, list[format.Node]] = {}
    for kind, resource in image.resources.items():
        name = registry.name_of(kind)
        if name in resources:
            raise SnapshotError(f'cannot save: two resources are named {name!r}. Call world.register(cls, name="...").')
        if kind not in registry.transient:
            resources[name] = objects(kind, [resource], "add the {} resource with persist=False")
    return format.Body(
        frame=image.frame,
        started=image.started,
        remainder=image.remainder,
        timers=image.timers,
        random=image.random,
        stack=image.stack,
        free=little_endian(image.free),
        retired=little_endian(_retired(world, image)),
        resources=resources,
        tables=tables,
        children=little_endian(image.children),
        parents=little_endian(image.parents),
        state_data=_encode_state_data(world, image.state_data),
    )


def _encode_state_data(world: "World", data: tuple[Any, ...]) -> list[format.Node]:
    kept = tuple(None if type(each) in world._registry.transient else each for each in data)
    if all(each is None for each in kept):
        return []
    encoder = Encoder(world._models, "leave it out of saves with world.register(cls, transient=True)")
    return encoder.checked(tuple, [kept], _state_data_scope(world))


def _decode_state_data(world: "World", body: format.Body) -> tuple[Any, ...]:
    if not body.state_data:
        return (None,) * len(body.stack)
    with blaming("state data"):
        data: tuple[Any, ...] = Decoder(world._models, body.state_data).objects(tuple, 1, _state_data_scope(world))[0]
    expect(len(data) == len(body.stack), "the state data does not match the stack")
    return data


def _state_data_scope(world: "World") -> ColumnScope:
    scope = ColumnScope.of(tuple, world._registry, world._models)
    pushed = {saved_name(kind, world._registry): kind for kind in world._states.data_types}
    return dataclasses.replace(scope, path="state data", annotated=(), classes={**scope.classes, **pushed})


def _retired(world: "World", image: Image) -> IdArray:
    """A save accounts for every slot, so the gaps between a host's ids count as retired."""
    if world._index.recycles:
        return image.retired
    return np.flatnonzero(world._index.home_array[: slots_used(image)] == 0)[1:].astype(np.int64)


def _decode(world: "World", body: format.Body) -> Image:
    with blaming("the random state"):
        random.Random(0).setstate(body.random)
    expect(all(elapsed < 1e300 for elapsed in body.timers.values()), "a timer is not a number")
    image = Image(
        tables=[_decode_table(world, table) for table in body.tables],
        free=_ids(body.free),
        retired=_ids(body.retired),
        stack=body.stack,
        resources=_decode_resources(world, body.resources),
        random=body.random,
        frame=body.frame,
        started=body.started,
        remainder=body.remainder,
        timers=body.timers,
        state_data=_decode_state_data(world, body),
        children=_ids(body.children),
        parents=_ids(body.parents),
    )
    _check_identities(image)
    _check_links(image)
    return image


def _decode_table(world: "World", table: format.SavedTable) -> TableImage:
    registry, ids = world._registry, _ids(table.ids)
    expect(len(ids), "a table is empty")
    kinds, columns = set[type](), Columns({ID: ids})
    for name, nodes in table.components.items():
        kind = _known("component", name, registry.kinds, "Call world.register")
        if kind in registry.transient:
            continue
        kinds.add(kind)
        decoder, scope = Decoder(world._models, nodes), ColumnScope.of(kind, registry, world._models)
        with blaming(name):
            if issubclass(kind, Packed):
                columns.update(decoder.packed(kind, len(ids), scope))
            elif not issubclass(kind, Tag):
                columns[kind] = decoder.objects(kind, len(ids), scope)
    return TableImage(frozenset(kinds), table.states, columns)


def _decode_resources(world: "World", saved: dict[str, list[format.Node]]) -> dict[type, Any]:
    registry = world._registry
    known = registry.kinds | {registry.name_of(kind): kind for kind in (*world.resources._persists, *world.resources)}
    resources = {}
    for name, nodes in saved.items():
        kind = _known("resource", name, known, "Add one, or call world.register")
        if world.resources.persists(kind) and kind not in registry.transient:
            with blaming(name):
                scope = ColumnScope.of(kind, registry, world._models)
                [resources[kind]] = Decoder(world._models, nodes).objects(kind, 1, scope)
    return resources


def _known(what: str, name: str, kinds: dict[str, type], fix: str) -> type:
    if name not in kinds:
        raise SnapshotError(
            f"cannot load: the save has the {what} {name!r:.80}, which this world does not know."
            f"{suggest(name, kinds)} {fix} with its class before loading."
        )
    return kinds[name]


def _ids(data: memoryview) -> IdArray:
    expect(len(data) % 8 == 0, "a list of ids is cut short")
    return np.frombuffer(data, "<i8").astype(np.int64)


def _check_identities(image: Image) -> None:
    """Each slot must be used exactly once, which also ties the index's size to the file's."""
    parts = all_ids(image)
    seen = np.zeros(1 + sum(map(len, parts)), np.bool_)
    for ids in parts:
        slots = ids & SLOT_MASK
        expect(ids.min() > 0 and ids.max() < ID_LIMIT and slots.max() < len(seen), "an id is out of range")
        seen[slots] = True
    expect(seen[1:].all(), "an id is used twice")
    keys = [key.value for table in image.tables for key in table.columns.get(EntityKey, ())]
    expect(all(isinstance(key, str) for key in keys) and len(set(keys)) == len(keys), "the keys are not unique strings")


def _check_links(image: Image) -> None:
    expect(len(image.children) == len(image.parents), "a child has no parent")
    if len(image.children):
        living = np.concatenate([NO_IDS, *[table.columns[ID] for table in image.tables]])
        expect(np.isin([image.children, image.parents], living).all(), "a parent or child is not alive")
        expect(is_forest(image.children, image.parents, slots_used(image)), "the parents do not form trees")
