"""One value that a client names with `entity? path`, to be read again and again."""

from dataclasses import replace
from typing import Any

from debugserver.inspection.mirrored import search
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import entity_id
from debugserver.inspection.query.objects import plain
from debugserver.inspection.query.paths import CheckedPath, check_path, world_root
from debugserver.inspection.query.reading import referred
from debugserver.inspection.query.syntax import parse_path
from debugserver.inspection.values.showing import LARGEST_EXACT_INT
from debugserver.inspection.values.steps import descend
from tecs.introspect import MISSING, Kind, View


def root_of(view: View, entity: int, cls: type) -> Any:
    """An entity's component or the world's resource or variable, or `MISSING`."""
    if entity == WORLD:
        return world_root(view, cls)
    root: object = view.world.get(entity, cls)
    return MISSING if root is None else root


class Target:
    """One value that a client has named.

    It holds nothing of the game's, so it stays right as the world changes. Each method may read another view.
    """

    def __init__(self, view: View, entity: int | str | None, path: str, lenient: bool = False) -> None:
        """With no entity, the path starts at a resource. The entity need not be alive, and a key is followed."""
        self._view = view
        self._entity = entity
        parsed = parse_path(path, "bad_filter")
        self._checked = check_path(view, parsed, "resource" if entity is None else "entity", lenient)
        self.path = str(self._checked.path)
        self.cls = self._checked.cls

    def catch_up(self) -> None:
        """Call it before a reading, where the game may have run since a command."""
        if self._entity is not None:
            search(self._view.world)

    def entity(self, view: View | None = None) -> int | None:
        """The id at which the path starts now, or None if nobody has the key."""
        return WORLD if self._entity is None else entity_id(view or self._view, self._entity)

    def read(self, view: View | None = None) -> Any:
        """The game's own value, or `MISSING`."""
        view = view or self._view
        entity, segment = self._last_segment(view)
        return _read(view, entity, segment)

    def holders(self) -> list[Any]:
        """The objects on the way to the value, and the value."""
        entity, segment = self._last_segment(self._view)
        steps = range(len(segment.steps) + 1)
        return [_read(self._view, entity, replace(segment, steps=segment.steps[:count])) for count in steps]

    def number(self, view: View | None = None) -> int | float | None:
        """The value as it is shown, if it is a number. An enum member gives its value."""
        self.catch_up()
        models, value = (view or self._view).models, self.read(view)
        number = plain(models, value._value_ if models.of(type(value)).kind is Kind.ENUM else value)
        if number is None or number is MISSING or isinstance(number, str):
            return None
        if isinstance(number, float):
            return number
        return float(number) if number.denominator > 1 and abs(number) < LARGEST_EXACT_INT else int(number)

    def _last_segment(self, view: View) -> tuple[int | None, CheckedPath]:
        entity, segment = self.entity(view), self._checked
        while True:
            if segment.start != "resource" and not (entity and view.world.is_alive(entity)):
                return None, segment
            if segment.then is None:
                return entity, segment
            entity, segment = referred(view.models, _read(view, entity, segment)), segment.then


def _read(view: View, entity: int | None, segment: CheckedPath) -> Any:
    if entity is None:
        return MISSING
    if segment.start in ("id", "parent"):
        return entity if segment.start == "id" else view.world.parent(entity)
    return descend(view.models, root_of(view, entity, segment.cls), segment.steps)
