"""Who has the world at each moment, so that a change found afterwards can be attributed to whoever made it.

An *actor* is a system, a client's command, or the game outside both. Nothing announces an in-place write,
so a *check* looks for changes each time the world passes from one actor to the next.
"""

from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.live.callstack import current_cause
from debugserver.live.pacing import Pacing
from debugserver.live.profiling.profiler import Profiler
from tecs.introspect import Effect, Monitor, System, Transition, View


class Actor(NamedTuple):
    cause: str
    system: str | None = None
    ends_frame: bool = False


Check = Callable[[Actor], None]

_GAME = Actor("the game, outside any system")
_BETWEEN_SYSTEMS = Actor("a run_if or a deferred call")
_END_OF_FRAME = _BETWEEN_SYSTEMS._replace(ends_frame=True)


class Blame(Part, Monitor):
    """Tracks which actor has the world. It follows the world only while it has a check to call."""

    def __init__(self, view: View, caller: Caller, pacing: Pacing, profiler: Profiler) -> None:
        self._profiler = profiler
        self._pacing = pacing
        self._view = view
        self._caller = caller
        self._checks: tuple[Check, ...] = ()
        self._client: Actor | None = None
        self._raised: Actor | None = None
        """A system that raised, until the barrier that publishes what it had staged."""
        self._transition = ""
        self._policies: list[tuple[Effect, str]] = []
        self._in_frame = self._skips_systems = False
        self._successors: dict[System | None, System | None] = {}
        self._previous: System | None = None

    def close(self) -> None:
        self._checks = ()
        self._view.world.remove_monitor(self)

    def add(self, check: Check) -> None:
        if not self._checks:
            self._in_frame, self._raised, self._policies = False, None, []
            self._view.world.add_monitor(self)
        if check not in self._checks:
            self._checks += (check,)

    def remove(self, check: Check) -> None:
        self._checks = tuple(other for other in self._checks if other != check)
        if not self._checks:
            self.close()

    @property
    def actor(self) -> Actor:
        if system := self._view.running_system:
            return _system_actor(system.name)
        return self._raised or (_BETWEEN_SYSTEMS if self._in_frame else self._client or _GAME)

    def policy(self, action: str, states: Collection[str]) -> str | None:
        """The cause, if this barrier applies `action` as the policy of one of these states."""
        for effect, transition in reversed(self._policies):
            if effect.action == action and effect.state in states:
                return f"policy {effect.hook}={action} of state {effect.state!r}{transition}"
        return None

    def despawn_cause(self, state: str | None) -> str:
        """The cause of the despawns that this barrier makes by id, or by the policy of `state`."""
        return self.actor.cause if state is None else self.policy("despawn", [state]) or f"policy of state {state!r}"

    def check(self, actor: Actor | None = None) -> None:
        """Attribute every change since the last check to an actor: the present one, unless told."""
        self._pacing.chances += 1
        was_profiling = self._profiler.suspend()
        for check in self._checks:
            check(actor or self.actor)
        if was_profiling:
            self._profiler.resume()

    def command_started(self, name: str) -> None:
        """A command that may change the world is about to run, its opening barrier having passed."""
        self.between_frames()
        self._client = Actor(f"{self._caller.client} ({name})")

    def command_finished(self) -> None:
        self.between_frames()
        self._client = None

    def between_frames(self) -> None:
        # An exception that nothing catches ends a frame without `frame_finished`.
        self._in_frame, self._raised = False, None
        self.check()

    def frame_started(self) -> None:
        self._in_frame, self._raised, self._previous = True, None, None
        self._pacing.has_exact = self._pacing.is_free
        self.check(self._client or _GAME)
        # Merely asking paced monitors after each of hundreds of systems would take more than their share.
        self._skips_systems = not self._pacing.has_exact
        if not self._skips_systems:
            self._successors = dict(pairwise([None, *self._view.systems()]))

    def frame_finished(self) -> None:
        self.check(_END_OF_FRAME)
        self._in_frame = False

    def system_started(self, system: System) -> None:
        if not self._in_frame:
            self.check(self._client or _GAME)
        elif not self._skips_systems and self._successors.get(self._previous) is not system:
            self.check(_BETWEEN_SYSTEMS)  # The `run_if` of a skipped one may have written.

    def system_finished(self, system: System, seconds: float) -> None:
        self._previous = system
        if self._skips_systems and self._in_frame:
            self._pacing.chances += 1
        else:
            self.check(_system_actor(system.name))

    def system_failed(self, system: System | None, error: Exception) -> bool:
        self.check()
        if system is not None:
            self._raised = Actor(f"system {system.name} before it raised, or the game since", system.name)
        return False

    def transition_started(self, transition: Transition) -> None:
        self._transition = f" ({transition.kind} {transition.state!r} by {current_cause(self._view, self._caller)})"

    def policy_staged(self, effect: Effect) -> None:
        self._policies.append((effect, self._transition))

    def barrier_finished(self) -> None:
        if self._policies or self._raised:
            self.check()
            self._policies, self._raised = [], None

    def loaded(self) -> None:
        self._policies, self._raised = [], None


@lru_cache(maxsize=4096)
def _system_actor(name: str) -> Actor:
    return Actor(f"system {name}", name)
