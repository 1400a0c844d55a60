"""Systems: their times, and switching them off and on."""

from statistics import fmean

from msgspec import Struct

from debugserver.core.declare import Part, command
from debugserver.inspection.query.names import find
from debugserver.live.profiling.timings import Timings
from debugserver.protocol.roles import SystemName
from tecs.introspect import System, View


class SystemRow(Struct):
    """The times are over its latest 120 runs. `skipped_by` is the `run_if` that kept it from running, if one did."""

    name: str
    phase: str
    enabled: bool
    ran: bool
    mean_ms: float
    max_ms: float
    skipped_by: str | None = None


class Systems(Struct):
    """`ran` tells of `frame`: the latest one."""

    systems: list[SystemRow]
    frame: int | None


class Switches(Part):
    """The systems that clients have turned off, which come back on when the server closes."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._turned_off: set[System] = set()

    def close(self) -> None:
        while self._turned_off:
            self._turned_off.pop().enabled = True

    def turn(self, name: str, on: bool) -> None:
        system = find("system", name, {each.name: each for each in self._view.systems()})
        if on:
            self._turned_off.discard(system)
        elif system.enabled:
            self._turned_off.add(system)
        system.enabled = on


@command("read")
def systems(view: View, timings: Timings) -> Systems:
    """Every system in run order, with the time that it takes."""
    ran = timings.ran()
    return Systems([_row(view, system, timings, system in ran) for system in view.systems()], timings.frame)


@command("write", "system.enable")
def enable(view: View, timings: Timings, switches: Switches, name: SystemName) -> Systems:
    """Turn a system back on."""
    switches.turn(name, on=True)
    return systems(view, timings)


@command("write", "system.disable")
def disable(view: View, timings: Timings, switches: Switches, name: SystemName) -> Systems:
    """Turn a system off, until it is enabled or the server closes."""
    switches.turn(name, on=False)
    return systems(view, timings)


def _row(view: View, system: System, timings: Timings, ran: bool) -> SystemRow:
    seconds = timings.seconds(system) or [0.0]
    mean_ms, max_ms = round(fmean(seconds) * 1000, 5), round(max(seconds) * 1000, 5)
    skipped_by = None if ran or timings.frame is None else view.skipped_by(system, timings.frame)
    return SystemRow(system.name, system.phase.name, system.enabled, ran, mean_ms, max_ms, skipped_by)
