"""`retry`: whether today's code gets through the moment at which the recorded code failed.

A recording ends at its crash, so an edit that only puts the crash off would pass. Today's code therefore plays
*overtime*: a few seconds more, with no new input. Only evidence makes the verdict `fixed`: the edited code ran, and
the game then came through its overtime or to its own clean end, both from that moment and from its first line.
"""

import re
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from debugserver.live.control import Stop
from debugserver.protocol.ids import format_id
from debugserver.replay.queries.retry.attempts import Attempt, Ending, RecordedRun, Rerun, Setup
from debugserver.replay.queries.when import first_hit
from debugserver.replay.workers import Hung, Replays

OVERTIME_UPDATES = 300

Outcome = Literal["fixed", "still_fails", "inconclusive"]


class Retried(Struct):
    """`changed` names what differs in today's code, and `crash` is the one that it had."""

    outcome: Outcome
    changed: list[str]
    crash: Stop | None
    reason: str | None


class Retry:
    def __init__(self, replays: Replays, frame: int | None, never: str | None) -> None:
        self._replays = replays
        self._never = never
        crash, crash_update = replays.crash()
        self._crash = crash
        # Each moment is given by the last update before it.
        self._chosen = chosen = None if frame is None else replays.update_of(frame) - 1
        hit = None if never is None else first_hit(replays, never, -1 if chosen is None else chosen)
        failures = [] if crash is None else [crash_update - (crash.frame == replays.frame_at(crash_update))]
        if replays.ends_in_hang:
            failures.append(replays.updates - 2)
        if hit is not None:
            failures.append(hit.update - (hit.frame == replays.frame_at(hit.update)))
        self._failure = max(-1, min(failures)) if failures else None
        self._is_crash_first = crash is not None and min(failures) == failures[0]
        self._after = max(-1, min(failures, default=-1)) if chosen is None else chosen
        self._is_from_start = self._after < 0 and (frame is not None or not replays.updates)
        self._is_at_failure = self._after == self._failure and not self._is_from_start
        self._overtime_from = min(failures[0] + 2, replays.updates) if crash else replays.updates
        self._last = max(failures, default=-1)
        self._stop = max(self._overtime_from, self._last + 2 + OVERTIME_UPDATES if failures else 0)
        self._changed: list[str] = []

    def run(self) -> Retried:
        if self._failure is None and self._never is None:
            return Retried("inconclusive", [], None, "The recorded run has no crash. Say what went wrong with never=.")
        try:
            return self._attempt()
        except Hung as hung:
            frame = self._replays.frame_at(hung.update)
            reason = f"It hangs in or soon after frame {frame}: one frame had not ended after {hung.seconds:.0f} s."
            return Retried("still_fails", self._changed or self._swap_only().changed, None, reason)

    def _swap_only(self) -> Ending:
        start = max(0, self._after) if self._replays.updates else -1
        return self._replays.run(Attempt(self._setup(None)), start, self._after + 1, free=True)

    def _setup(self, recorded: RecordedRun | None) -> Setup:
        failure = self._after if self._failure is None else self._failure
        return Setup(self._after, failure, recorded, self._site(), self._never, self._overtime_from)

    def _attempt(self) -> Retried:
        replays, start = self._replays, max(0, self._after) if self._replays.updates else -1
        setup = self._setup(None)
        if replays.updates:
            setup.recorded = replays.run(Rerun(self._after, setup.failure), start, max(setup.failure, self._after) + 2)
        ending = replays.run(Attempt(setup), start, start if self._is_from_start else self._stop, free=True)
        refusal, self._changed = ending.refusal, ending.changed
        if refusal is not None and refusal[0] == "bad_source":
            return Retried("inconclusive", [], None, f"Today's code does not load. {refusal[1]}")
        if refusal is not None or self._is_from_start:
            start = -1 if self._is_from_start else start
            ending = replays.run(Attempt(replace(setup, is_swapped=False)), start, self._stop, free=True, today=True)
            ending.changed, ending.ran_edit = self._changed, bool(self._changed or refusal)
        if not ending.came_to_moment and refusal is not None:
            reason = (
                f"Today's code cannot be swapped in ({refusal[1]}). Run from the start, it is no longer the recorded "
                f"game by frame {self._frame_of(ending)}, so the failure was never tried."
            )
            return Retried("inconclusive", ending.changed, ending.crash, reason)
        outcome, note = self._verdict(ending, setup)
        if outcome == "fixed":
            # The edit may break what came before the moment, or fail on the numbers that it would really draw.
            never = self._never if self._chosen is None else None
            whole = replace(setup, after=-1, recorded=None, never=never, is_swapped=False, is_compared=False)
            ending = replays.run(Attempt(whole), -1, self._stop, free=True, today=True)
            if failed := self._failure_in(ending):
                outcome, note = (
                    "still_fails",
                    f"It gets past the recorded failure, but not when run from its start. {failed}",
                )
        return Retried(outcome, self._changed, ending.crash if outcome == "still_fails" else None, note)

    def _failure_in(self, ending: Ending) -> str | None:
        if (hit := ending.hit) is not None:
            who = "" if hit.entity is None else f" entity {format_id(hit.entity)}"
            return f"`{self._never}` matches{who} in frame {hit.frame}, by {hit.cause}. {self._advice(None)}"
        if (crash := ending.crash) is not None:
            if self._crash is not None and _likeness(crash) == _likeness(self._crash):
                return f"It crashes as before, in frame {crash.frame}. {self._advice(crash)}"
            return f"It crashes in another way, in frame {crash.frame}: {crash.error} ({crash.cause})."
        return ending.failing_exit and f"It ends with {ending.failing_exit}, which is a failure."

    def _verdict(self, ending: Ending, setup: Setup) -> tuple[Outcome, str | None]:
        if ending.matched_already:
            return "still_fails", f"`{self._never}` matches already where today's code begins. {self._advice(None)}"
        if failed := self._failure_in(ending):
            return "still_fails", failed
        if self._failure is None:
            return "inconclusive", f"The recorded run does not fail either: `{self._never}` does not come to match."
        if ending.halt is not None:
            return "inconclusive", f"It did not play on for {OVERTIME_UPDATES} updates. {ending.halt}"
        if ending.has_ended and ending.update < self._last + (self._last < self._replays.updates - 1):
            return "inconclusive", f"It ends in frame {self._replays.frame_at(ending.update)}, before the failure."
        if not ending.ran_edit:
            return "inconclusive", "It did not fail, but no edited code ran before the failure, so none is the reason."
        notes = []
        if self._misses_line(ending, setup):
            if ending.is_tuning:
                reason = "It did not crash, but it did not come to the line either, and only numbers elsewhere changed."
                return "inconclusive", f"{reason} If they remove the cause, give frame= for where that was."
            notes.append("It no longer comes to the line of the crash.")
        if ending.diverged_at is not None and ending.diverged_at <= self._failure + 1 and not self._is_at_failure:
            notes.insert(0, f"Play took another course by frame {self._frame_of(ending)}, before the recorded failure.")
        return "fixed", " ".join(notes) or None

    def _misses_line(self, ending: Ending, setup: Setup) -> bool:
        """Whether the game went elsewhere, though nothing that led to the crash has changed."""
        if setup.recorded is None or setup.site is None or not self._is_at_failure:
            return False
        if setup.site[1].startswith("raise") or ending.visits >= setup.recorded.visits[setup.site]:
            return False  # A game's own check is meant to be passed by.
        functions = self._functions()
        lines = " ".join(text for function, text in setup.recorded.visits if function in functions)
        return {name.rpartition(".")[2] for name in ending.changed}.isdisjoint([*functions, *re.findall(r"\w+", lines)])

    def _functions(self) -> list[str]:
        """Those that the recorded crash came through, outermost first."""
        return re.findall(r'^  File ".*", line \d+, in (\S+)$', (self._crash and self._crash.traceback) or "", re.M)

    def _site(self) -> tuple[str, str] | None:
        crash = self._crash
        if crash is None or crash.code is None or not self._is_crash_first:
            return None
        found = re.findall(
            rf'^  File "{re.escape(crash.file or "")}", line {crash.line}, in (\S+)$', crash.traceback or "", re.M
        )
        return (found[-1], crash.code) if found else None

    def _frame_of(self, ending: Ending) -> int:
        return self._replays.frame_at(ending.update + 1 if ending.diverged_at is None else ending.diverged_at)

    def _advice(self, crash: Stop | None) -> str:
        questions = _questions(crash) if crash else []
        asked = " or ".join(f"`{each}`" for each in questions[:3]) or "`why`"
        return (
            f"If the cause ran earlier, the fix must come before it: ask {asked} for its frame, and retry with frame=."
        )


def _likeness(crash: Stop) -> tuple[str, str | None]:
    return (crash.error or "").partition(":")[0], crash.code


def _questions(crash: Stop) -> list[str]:
    """A `why` for each field of a component or resource that the line of the crash mentions."""
    questions = []
    for variable, field in re.findall(r"(?<![\w.])(\w+)\.(\w+)\b(?!\()", crash.code or "")[::-1]:
        if owner := (crash.owners or {}).get(variable):
            entity = "" if owner.entity is None else f"{format_id(owner.entity)} "
            questions.append(f"why {entity}{owner.path}.{field}")
    return list(dict.fromkeys(questions))
