"""The change to one field of an entity or a resource."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import find_entity
from debugserver.inspection.query.paths import first_segment
from debugserver.inspection.query.reading import referred
from debugserver.inspection.query.targets import root_of
from debugserver.inspection.query.variables import Variable
from debugserver.inspection.values.inputs import Inputs
from debugserver.inspection.values.showing import is_shown_as
from debugserver.inspection.values.steps import child, descend, members
from debugserver.inspection.values.writing import PathWriter, Stored
from debugserver.live.edits.changes import GoneError, Operation, weigh
from debugserver.live.edits.entities import check_alive, put
from debugserver.protocol.errors import CommandError
from debugserver.protocol.ids import format_id
from debugserver.protocol.paths import Path
from tecs import Packed, Tag
from tecs.introspect import MISSING, Kind, Models, Untyped, View


def inputs_of(view: View) -> Inputs:
    return Inputs(view.models, partial(find_entity, view))


@dataclass
class SetField(Operation):
    entity: int
    cls: type
    path: Path
    value: Any
    replacement: Stored | None = None
    """A holder that was replaced by a copy, and goes back as the very object if that copy is still there."""
    items: dict[int, object] = field(default_factory=dict)
    """The records that the path's indexes led to, by depth. They may move within their lists."""

    def apply(self, view: View) -> Operation:
        models, root = view.models, _root(view, self.entity, self.cls, self.path.name)
        path = self._path_now(models, root)
        writer = PathWriter(models, root, path)
        swap = self.replacement
        if swap is not None and descend(models, root, path.steps[: swap.depth]) is swap.old:
            stored = PathWriter(models, root, Path(path.name, path.steps[: swap.depth])).write(swap.new)
        else:
            stored = writer.write(self.value)
        if not stored.depth:
            put(view, self.entity, self.cls, stored.new)
            root = stored.new
        back = Stored(stored.depth, stored.new, stored.old) if stored.depth < len(path.steps) else None
        return SetField(self.entity, self.cls, path, writer.value, back, _items_on(models, root, path))

    def weight(self, models: Models) -> int:
        return weigh(models, self.value)

    def _path_now(self, models: Models, root: object) -> Path:
        steps = list(self.path.steps)
        for depth, item in self.items.items():
            holder = descend(models, root, steps[:depth])
            if child(models, holder, steps[depth]) is not item:
                places = (at for at, each in enumerate(models.of(type(holder)).items(holder)) if each is item)
                if (place := next(places, None)) is None:
                    was = Path(self.path.name, self.path.steps[: depth + 1])
                    raise GoneError("bad_value", f"The item that was {was} is no longer in that list.")
                steps[depth] = place
        return Path(self.path.name, tuple(steps))


def _root(view: View, entity: int, cls: type, name: str) -> Any:
    if entity != WORLD:
        check_alive(view, entity)
    if (root := root_of(view, entity, cls)) is not MISSING:
        return root
    if entity == WORLD:
        raise GoneError("unknown_resource", f"{name} is gone.")
    raise GoneError("unknown_component", f"Entity {format_id(entity)} has no {name}. Use add to give it one.")


def _items_on(models: Models, value: object, path: Path) -> dict[int, object]:
    items = {}
    for depth, step in enumerate(path.steps):
        holder, value = models.of(type(value)), child(models, value, step)
        model = models.of(type(value))
        if holder.kind is Kind.CODED:
            break
        if holder.kind is Kind.SEQUENCE and model.kind is Kind.RECORD and not model.positions:
            items[depth] = value
    return items


def locate(view: View, entity: int, path: Path) -> tuple[int, type, PathWriter]:
    """The entity, the type and a writer for a path, once its references are followed."""
    while True:
        segment = first_segment(view, path, "resource" if entity == WORLD else "entity")
        if segment.start in ("id", "parent"):
            here, rest = Path(segment.path.name), segment.steps
            if not rest or not isinstance(rest[0], str):
                raise CommandError("bad_value", f"{here} cannot be set. Use reparent to change an entity's parent.")
            value = entity if segment.start == "id" else view.world.parent(entity)
        else:
            writer = PathWriter(view.models, _root(view, entity, segment.cls, segment.path.name), segment.path)
            if not writer.rest:
                return entity, segment.cls, writer
            here, rest, value = writer.path, writer.rest, writer.value
        entity, path = referred(view.models, value), Path(str(rest[0]), rest[1:])
        if not view.world.is_alive(entity):
            raise CommandError("unknown_entity", f"{here} refers to no living entity.")


def plan(view: View, entity: int, cls: type, writer: PathWriter, data: Any, shown: Any = MISSING) -> SetField:
    """The change that writes a client's data through a path, where `shown` is what is there now."""
    path, models = writer.path, view.models
    is_whole = not path.steps and not (type(data) in (list, dict) and models.of(type(writer.value)).positions)
    if (
        is_whole
        and not (issubclass(cls, Variable) and type(writer.value) is dict)
        and (fields := members(models, writer.value))
    ):
        raise CommandError("bad_value", f"The path must name a field, such as {path.child(next(iter(fields)))}.")
    if not path.steps and issubclass(cls, Tag | Packed):
        raise CommandError("bad_value", f"{path} has no fields to set.")
    # Left as it is, even a value that cannot be made, such as a Surface, can be set to what was shown.
    hint = Untyped if issubclass(cls, Variable) and not path.steps else writer.hint
    is_unchanged = type(data) in (list, dict) and is_shown_as(data, shown)
    value = writer.value if is_unchanged else inputs_of(view).convert(data, hint, str(path), writer.value)
    return SetField(entity, cls, path, value)
