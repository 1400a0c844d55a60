"""The world's resources."""

from typing import Annotated, Any

from msgspec import Struct

from debugserver.commands.editing import NewValue, Previous, set_one
from debugserver.core.declare import command
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import resource_named, resource_types
from debugserver.inspection.query.paths import world_root
from debugserver.inspection.query.rows import Link, Linker
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.inspection.values.showing import show_all
from debugserver.live.edits.undo_stack import UndoStack
from debugserver.protocol.roles import ResourcePath, role
from tecs.introspect import View

ResourceName = Annotated[str, role("resource_path", "The name of the one resource to give.")]


class Resource(Struct, omit_defaults=True):
    """`persistent` says whether saves and checkpoints hold it. `links` are its references, if it has any."""

    name: str
    value: Any
    persistent: bool
    links: list[Link] = []


class ResourceList(Struct, omit_defaults=True):
    resources: list[Resource]
    omitted: Omitted = 0


@command("read")
def resources(view: View, name: ResourceName | None = None) -> ResourceList:
    """Every resource with its value, or just one."""
    held = view.world.resources
    types = resource_types(view) if name is None else {name: resource_named(view, name)}
    values, linker = show_all(view, [world_root(view, cls) for cls in types.values()]), Linker(view, len(types))
    kept = fitting(
        [
            Resource(label, value, cls in held and held.persists(cls), linker.links(WORLD, [(label, cls)]))
            for (label, cls), value in paced(zip(types.items(), values, strict=True))
        ]
    )
    return ResourceList(kept, len(types) - len(kept))


@command("write", "resource.set")
def set_resource(view: View, journal: UndoStack, path: ResourcePath, value: NewValue) -> Previous:
    """Change one field of a resource, or a variable. The value must be of the type that is there."""
    return Previous(set_one(view, journal, WORLD, path, value))
