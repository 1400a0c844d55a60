"""A *target* is one value in the game. Keys such as why and plot act on the target under the cursor."""

from typing import Any, NamedTuple

from textual.widget import Widget

from debugserver.protocol.ids import format_id


class Subject(NamedTuple):
    entity: int | str | None
    """An id or a key. With none, the path starts at a resource."""
    path: str

    @property
    def params(self) -> dict[str, Any]:
        return {"path": self.path} if self.entity is None else {"entity": self.entity, "path": self.path}

    def __str__(self) -> str:
        owner = format_id(self.entity) if isinstance(self.entity, int) else self.entity
        return self.path if owner is None else f"{owner} {self.path}"


class Pointer:
    """A widget whose cursor may be on a target."""

    def target(self) -> Subject | None:
        raise NotImplementedError

    def is_on_number(self) -> bool:
        return False


def pointed_at(asker: Widget) -> Subject | None:
    focused = asker.screen.focused
    return focused.target() if isinstance(focused, Pointer) else None
