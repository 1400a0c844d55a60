"""What clients are told about a replay."""

from typing import Any, Literal

from msgspec import Struct

from debugserver.live.control import Stop

NO_BREAKPOINT = 0
"""What a crash's `Stop` has for the id of its breakpoint."""

Reason = Literal["code_changed", "nondeterministic", "unrecorded_input", "unknown"]


class Divergence(Struct, frozen=True):
    """Where a replay left the recorded run. `values` are what two replays had at `path`, if they disagreed."""

    frame: int
    reason: Reason
    system: str | None
    entity: int | None
    path: str | None
    values: list[Any] | None
    update: int
    message: str


class Replay(Struct):
    """`frames` and `updates` are those of the run's end. `update` and `seconds` say where the replay stands.

    `verified_to` is -1 until a checksum has vouched for the first frame.
    """

    file: str
    frames: int
    verified_to: int
    crash: Stop | None
    update: int
    updates: int
    seconds: float
    divergence: Divergence | None


class Verdict(Struct, omit_defaults=True):
    """Two unrelated replays were compared in full once in `every` updates, or more often. Null if they were not.

    From the frame `variables_differ_from` on, the world is as recorded, but variables are not known to be.
    """

    exact: bool
    frames: int
    divergence: Divergence | None
    every: int | None
    variables_differ_from: int | None = None
