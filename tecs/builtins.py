"""The components that every world knows, and the annotation for a reference to an entity."""

import enum
from dataclasses import dataclass
from typing import Annotated

from tecs.components import Tag
from tecs.errors import ComponentError


class _Mark(enum.Enum):
    ENTITY = "entity"


ENTITY = _Mark.ENTITY

Entity = Annotated[int, ENTITY]
"""For a field that holds an entity's id. It is a plain `int`, which the debugger knows to follow."""


class Paused(Tag):
    """Logic should skip this entity. It still draws."""


class Disabled(Tag):
    """Logic and drawing should both skip this entity."""


INACTIVE = (Paused, Disabled)
"""What a logic query passes as `exclude`."""


@dataclass(slots=True)
class Name:
    """A label for people. It need not be unique."""

    value: str


@dataclass(frozen=True, slots=True)
class EntityKey:
    """A unique name by which `World.by_key` and the debugger find an entity."""

    value: str

    def __post_init__(self) -> None:
        if not isinstance(self.value, str):
            raise ComponentError(f"an EntityKey is a string, not {self.value!r:.80}.")
