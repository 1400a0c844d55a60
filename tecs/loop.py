"""The frame loop: it runs the schedule's systems, with a barrier after each."""

import math
import numbers
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any

from tecs.errors import ArgumentError, Failures, ScheduleError, add_note, function_name
from tecs.monitor import Monitors
from tecs.schedule import Phase, Schedule, System
from tecs.states import StateStack, WorldFunction
from tecs.storage.barrier import Barrier
from tecs.storage.staging import Staging

if TYPE_CHECKING:
    from tecs.world import World

FIXED_STEPS = 10
"""How many fixed steps a frame may run at normal speed."""
MAX_FIXED_STEPS = 1_000
TOLERANCE = 1e-9
"""Seconds by which a sum of frame times may fall short through rounding: sixty 1/60s make a second."""


def check_seconds(role: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise ArgumentError(f"{role} must be a finite number that is not negative, not {value!r}.")
    return float(value)


class Loop:
    def __init__(
        self, timestep: float, staging: Staging, barrier: Barrier, states: StateStack, monitors: Monitors
    ) -> None:
        if check_seconds("timestep", timestep) == 0:
            raise ArgumentError("timestep must be above 0.")
        self.timestep = float(timestep)
        self.schedule = Schedule()
        self._staging = staging
        self._barrier = barrier
        self._states = states
        self._monitors = monitors
        self.frame = 0
        self.remainder = 0.0
        self.started = False
        self.starting: deque[System] = deque()
        """The STARTUP systems still to run, which after an error is not all or none."""
        self.frozen = False
        self.allowed = 0
        """How many frames the game's loop may run while the world is frozen."""
        self.allowed_dt = self.timestep
        self.allowed_next = False
        """Whether those frames wait for the next update, so that the game's loop turns first."""
        self.speed = 1.0
        self.host: str | None = None
        """The library that runs the frames, in place of `update`."""
        self.system: System | None = None
        self.busy = False
        """Whether systems are being run."""
        self._most_steps = FIXED_STEPS
        self.began = 0.0
        """When a host began its running system."""
        self._ran: list[System] = []
        self._seconds: list[float] = []
        self._shut_down = False
        self.deferred: list[WorldFunction] = []

    def update(self, world: "World", dt: float) -> None:
        if type(dt) is not float or not 0.0 <= dt < math.inf:
            dt = check_seconds("dt", dt)
        if self.host:
            raise self._hosted()
        self.allowed_next = False
        ready = self._prepare(world, retry=not self.frozen or self.allowed > 0)
        for notify in self._monitors.between_frames:
            notify()
        if ready and not self.frozen:
            speed = self.speed
            self._most_steps = FIXED_STEPS if speed <= 1 else math.ceil(min(FIXED_STEPS * speed, MAX_FIXED_STEPS))
            self._frame(world, self._run_frame, dt * speed)
        elif ready and self.allowed and not self.allowed_next:
            self.allowed -= 1
            self._most_steps = FIXED_STEPS
            self._frame(world, self._run_frame, self.allowed_dt)
        else:
            self._pass(world, self._run_frozen, 0.0)
        for notify in self._monitors.update_finished:
            notify()

    def step(self, world: "World", dt: float) -> None:
        if self.host:
            raise self._hosted()
        if self._prepare(world, retry=True):
            self._most_steps = FIXED_STEPS
            self._frame(world, self._run_frame, dt)

    def shutdown(self, world: "World") -> None:
        if not self._shut_down:
            self._shut_down = True
            self._pass(world, self._run_shutdown, 0.0)

    @property
    def in_startup(self) -> bool:
        return self.system is not None and self.system.phase is Phase.STARTUP

    def add(self, system: System) -> None:
        self.schedule.add(system)
        if self.in_startup and system.phase is Phase.STARTUP:
            self.starting.append(system)  # As when a STARTUP system adds a plugin.

    def commit(self, world: "World") -> None:
        try:
            self._barrier.run()
        finally:
            if self.deferred and not (self.busy or self._barrier.running):
                self._run_deferred(world)

    def defer(self, world: "World", function: WorldFunction) -> None:
        if self.busy or self._barrier.running:
            self.deferred.append(function)
        else:
            function(world)

    def _prepare(self, world: "World", retry: bool) -> bool:
        """Run the opening barrier and what is left of STARTUP. Return whether a frame may follow."""
        if self.busy or self._barrier.running:
            raise ScheduleError("a frame cannot start inside a system or a barrier. Use world.defer.")
        if not self.started:
            self.starting = deque(self.schedule.plan().startup)
            self.started = True
        if self.starting and self.starting[0].failed and not retry:
            return False
        if self.starting or self._staging.dirty:
            return self._guarded(world, self._run_startup, 0.0)
        return True

    def _hosted(self) -> ScheduleError:
        return ScheduleError(f"this world shows a game on {self.host}, whose own loop runs the frames.")

    def _frame(self, world: "World", run: Callable[["World", float], None], dt: float) -> None:
        monitors = self._monitors
        for notify in monitors.frame_started:
            notify()
        self._pass(world, run, dt, counts=True)
        for notify in monitors.frame_finished:
            notify()

    def _pass(self, world: "World", run: Callable[["World", float], None], dt: float, counts: bool = False) -> None:
        """Run some systems, then what they deferred."""
        self._states.settled = True
        try:
            self._guarded(world, run, dt)
            self.frame += counts
        finally:
            self._states.settled = True
            if self.deferred:
                try:
                    self._run_deferred(world)
                except Exception as error:
                    if not self._caught(None, error):
                        raise

    def _guarded(self, world: "World", run: Callable[["World", float], None], dt: float) -> bool:
        """Return False if `run` raised and a monitor caught the error."""
        self.busy = True
        try:
            if self._staging.dirty:
                self._barrier.run()
            run(world, dt)
        except Exception as error:
            system = self.system
            if not self._caught(system, error):
                if system is not None:
                    add_note(error, f"Raised in system {system.name!r}, in frame {self.frame}.")
                raise
            if system is not None:
                system.failed = True
                if system in self.schedule.plan().startup:
                    self.starting.appendleft(system)
            return False
        finally:
            self.busy = False
            self.system = None
            if self._ran or self._monitors.systems_timed:
                ran, seconds, self._ran, self._seconds = self._ran, self._seconds, [], []
                for notify in self._monitors.systems_timed:
                    notify(ran, seconds)
        return True

    def _caught(self, system: System | None, error: Exception) -> bool:
        return any([notify(system, error) for notify in self._monitors.system_failed])  # noqa: C419 (tell all)

    def _run_deferred(self, world: "World") -> None:
        failures = Failures()
        # Taken out first, or a deferred save, whose barrier runs what is deferred, would run the later ones.
        functions, self.deferred = self.deferred, []
        for function in functions:
            try:
                function(world)
                self.commit(world)
            except BaseException as error:
                failures.add(error, f"the deferred call {function_name(function)}")
        failures.raise_first()

    def _run_startup(self, world: "World", dt: float) -> None:
        while self.starting:
            self._run(world, [self.starting.popleft()], dt)

    def _run_frozen(self, world: "World", dt: float) -> None:
        if not self.starting:  # Drawing may need what an unfinished STARTUP has yet to make.
            self._run(world, [system for system in self.schedule.plan().frozen if not system.failed], dt)

    def _run_shutdown(self, world: "World", dt: float) -> None:
        failures = Failures()  # One that fails must not cost the player a later one's autosave.
        for system in self.schedule.plan().shutdown:
            try:
                self._run(world, [system], dt)
            except Exception as error:
                failures.add(error, f"the SHUTDOWN system {system.name!r}")
        failures.raise_first()

    def _run_frame(self, world: "World", dt: float) -> None:
        plan = self.schedule.plan()
        if plan.early:
            self._run(world, plan.early, dt)
        elapsed = self.remainder + dt
        steps = (elapsed + TOLERANCE) // self.timestep
        left = elapsed - steps * self.timestep
        self.remainder = left if 0.0 < left < self.timestep else 0.0
        if plan.fixed:
            for _ in range(int(min(self._most_steps, steps))):
                self._run(world, plan.fixed, self.timestep)
        self._run(world, plan.late, dt)

    def _run(self, world: "World", systems: list[System], dt: float) -> None:
        monitors, staging = self._monitors, self._staging
        watched = monitors.system_finished or monitors.system_started or monitors.system_failed
        unobserved = not (watched or monitors.systems_timed)
        for system in systems:
            self.system = system
            if system._gate is not None and not system._gate(dt, world):
                system.skipped_in = self.frame
                if staging.dirty:
                    self._barrier.run()
            elif unobserved:
                function = system.function  # Calling a local is quicker than calling an attribute.
                function(dt, world)
                if staging.dirty:
                    self._barrier.run()
            else:  # A host's `begin_system` and `end_system`, without the calls, which hundreds of systems would feel.
                for started in monitors.system_started:
                    started(system)
                function, began = system.function, perf_counter()
                function(dt, world)
                if staging.dirty:
                    self._barrier.run()
                self._seconds.append(seconds := perf_counter() - began)
                self._ran.append(system)
                system.failed = False
                for finished in monitors.system_finished:
                    finished(system, seconds)
        self.system = None
