"""The world's resources."""

from collections import Counter
from typing import Any

from msgspec import Struct

from debugserver.commands.editing import NewValue, Previous
from debugserver.core.declare import command
from debugserver.protocol.roles import ResourcePath
from debugserver.query.names import find
from debugserver.query.paths import rooted
from debugserver.query.syntax import parse_path
from debugserver.values.edits import Edit
from debugserver.values.shapes import Shapes
from debugserver.values.showing import show_all
from tecs.introspect import View


class Resource(Struct):
    """`persistent` says whether saves and checkpoints hold it."""

    name: str
    value: Any
    persistent: bool


class Resources(Struct):
    resources: list[Resource]


@command("read")
def resources(view: View) -> Resources:
    """Every resource with its value."""
    held, types = view.world.resources, _resource_types(view)
    values = show_all(view, [held[cls] for cls in types.values()])
    return Resources(
        [Resource(name, value, held.persists(cls)) for (name, cls), value in zip(types.items(), values, strict=True)]
    )


@command("write", "resource.set")
def set_resource(view: View, path: ResourcePath, value: NewValue) -> Previous:
    """Change one field of a resource. The value must be of the field's type."""
    held, types = view.world.resources, _resource_types(view)
    parsed = rooted(parse_path(path, "bad_value"), types)
    cls = find("resource", parsed.name, types)
    edit = Edit(Shapes(view), parsed, value)
    if (edited := edit.apply(held[cls])) is not held[cls]:
        held.add(edited, persist=held.persists(cls))
    return Previous(edit.previous)


def _resource_types(view: View) -> dict[str, type]:
    """Resources by their class's name. Of several with one name, the second is `Name_2`."""
    seen: Counter[str] = Counter()
    types = {}
    for cls in view.world.resources:
        name = cls.__name__
        seen[name] += 1
        types[name if seen[name] == 1 else f"{name}_{seen[name]}"] = cls
    return types
