"""What `why` is asked about, and how it has changed.

A *value* changes as a line runs. An entity's *structure* (that it lives, its components and its state) changes
at a barrier, some time after the line that staged the change.
"""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from debugserver.inspection.diff.baselines import Baseline
from debugserver.inspection.diff.comparing import same_scalar
from debugserver.inspection.diff.differences import difference, differences
from debugserver.inspection.diff.traced import state_value
from debugserver.inspection.mirrored import SearchedWorld
from debugserver.inspection.query import variables
from debugserver.inspection.query.names import entity_id
from debugserver.inspection.query.targets import Target
from debugserver.protocol.errors import CommandError, quoted
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, View

ALIVE, STATE = "alive", "state"


class ValueChange(NamedTuple):
    entity: int | None
    path: str
    old: Any
    new: Any
    is_staged: bool
    """Whether it is one of structure, which an earlier line will have asked for."""


def never_lived(reference: int | str | None) -> CommandError:
    return CommandError(
        "unknown_entity", f"No entity has had the id or key {quoted(str(reference))} so far in this run."
    )


class WatchedValue:
    """The value that `why` is asked about.

    It may be made before the game has used the component, or has spawned the entity.
    """

    def __init__(self, view: View, reference: int | str | None, path: str) -> None:
        self._view = view
        self._world = view.world
        self._reference = reference
        self._path = path
        self._is_about_entity = reference is not None and path in (ALIVE, STATE)
        self._is_presence = False
        """Whether only its coming and going count, as for a bare component."""
        self._target: Target | None = None
        self._tried: object = None
        self.component: type | None = None
        self.entity: int | None = None
        """Whose it is, while that entity lives."""
        self.was_seen = reference is None
        self._had_component = False
        self._original: Any = MISSING
        self._baseline: Baseline | None = None
        self._value: Any = MISSING

    def expected(self) -> object:
        """What of the entity's structure matters here, as it will be after the next barrier."""
        types = None if self.entity is None else self._view.foresee(self.entity)
        if types is None:
            return None
        return self._states(types.__contains__) if self._path == STATE else self.component in types

    def changes(self) -> list[ValueChange]:
        """What has changed since the last call."""
        if isinstance(self._world, SearchedWorld) and (
            wanted := self._reference and entity_id(self._view, self._reference)
        ):
            # With no target yet, the path may name a group that has still to be found.
            self._world.watch(int(wanted), with_holders=self._target is None or self._is_presence)
        if self._target is None and not self._is_about_entity:
            self._find_target()
        if self._reference is None:
            # A function's variables come and go with its call, which writes nothing.
            return [] if self._is_out_of_reach() else self._compare(self._read(), is_staged=False)
        found, holder = [], entity_id(self._view, self._reference)
        if holder is not None and not self._world.is_alive(holder):
            holder = None
        is_new = holder != self.entity
        if is_new:
            ended = self._compare(MISSING, self.entity is not None and self._view.foresee(self.entity) is None)
            # A death is no write to a field.
            found = ended if self._is_presence or self._path == ALIVE else []
            self.entity, self.was_seen = holder, True
        if holder is not None:
            had = self._had_component
            self._had_component = self.component is not None and self._world.has(holder, self.component)
            found += self._compare(self._read(), not is_new and (had != self._had_component or self._path == STATE))
        return found

    def holders(self) -> list[Any]:
        return [] if self._target is None or self._is_presence else self._target.holders()

    def _is_out_of_reach(self) -> bool:
        if (cls := self.component) is None or not issubclass(cls, variables.Variable):
            return False
        return variables.scopes.is_function(cls.scope) and variables.scopes.read(cls.scope, cls.name) is MISSING

    def _find_target(self) -> None:
        view = self._view
        types = view.types()
        if (state := (view.version, len(types), len(view.world.resources))) != self._tried:
            self._tried = state
            with contextlib.suppress(CommandError):
                self._target = target = Target(view, self._reference, self._path, lenient=True)
                self._path, self.component = target.path, target.cls
                # In an esper game, a whole component may be a number.
                is_bare = self._reference is not None and target.path in types
                self._is_presence = is_bare and view.models.of(target.cls).kind is not Kind.SCALAR

    def _read(self) -> Any:
        if self._target is not None:
            return self._target.read()
        if self._is_about_entity and self.entity is not None:
            return self._path == ALIVE or self._states(partial(self._world.has, self.entity))
        return MISSING

    def _states(self, has: Callable[[type], bool]) -> object:
        return state_value([name for name, state in self._view.states().items() if has(state.tag)])

    def _compare(self, original: Any, is_staged: bool) -> list[ValueChange]:
        if original is self._original and not (self._baseline and self._baseline.has_moved()):
            return []
        view, old, self._original = self._view, self._value, original
        is_simple = original is MISSING or type(original) in PLAIN_TYPES
        self._baseline = None if is_simple else Baseline(view.models, original, self._path)
        new = self._value = original if self._baseline is None else self._baseline.value
        if self._path == ALIVE:
            return [ValueChange(self.entity, ALIVE, old is True, new is True, is_staged)]
        if old is not MISSING and new is not MISSING:
            if self._is_presence or (is_simple and type(old) in PLAIN_TYPES and same_scalar(old, new)):
                return []
            if not (parts := differences(view, self._path, old, new)):
                return []
        else:
            parts = []
        shown = difference(view, self._path, old, new)
        if parts and shown.old == shown.new:  # It is too long to show whole, and changed beyond the cut.
            shown = parts[0]
        return [ValueChange(self.entity, shown.path, shown.old, shown.new, is_staged)]
