"""Roles: what a param stands for, beyond its JSON type.

A role shows in `rpc.discover` as `"x-role"`, which is how completion knows what to offer.
"""

from typing import Annotated

from msgspec import Meta


def about(description: str) -> Meta:
    """Describe a param: `frames: Annotated[int, about("How many frames to run.")]`."""
    return Meta(description=description)


def role(name: str, description: str) -> Meta:
    return Meta(description=description, extra_json_schema={"x-role": name})


StateName = Annotated[str, role("state", "The name of a state.")]
ComponentName = Annotated[str, role("component", "The name of a component type.")]
EntityRef = Annotated[int | str, role("entity", "An entity's id, such as 412 or `16v7`, or its key.")]
Filter = Annotated[str, role("filter", "A filter, such as `Enemy and Health.hp < 5`.")]
FieldPath = Annotated[str, role("path", "A path, such as `Health.hp` or `Bag.items[0].count`.")]
ResourcePath = Annotated[str, role("resource_path", "A path into a resource, such as `Score.points`.")]
SystemName = Annotated[str, role("system", "The name of a system.")]
CommandName = Annotated[str, role("command", "The name of a command.")]
SnapshotName = Annotated[str, role("snapshot", "Letters, digits, spaces, `-` and `_`.")]
Paced = Annotated[bool, about("Keep the frame rate: check less often if that is expensive, and so perhaps miss it.")]
