"""`retry`: whether today's code gets through the moment at which the recorded code failed.

A recording ends at its crash, so an edit that only puts the crash off would pass. Today's code therefore plays
*overtime*: a few seconds more, with no new input.
"""

import re
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from debugserver.asking.attempts import Attempt, Ending, Rerun, Setup
from debugserver.asking.matches import first_hit
from debugserver.monitors.control import Stop
from debugserver.past import Replays
from debugserver.protocol.ids import format_id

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
        self._crash = crash = replays.crash()
        # Each moment is given by the last update before it.
        chosen = None if frame is None else replays.update_of(frame) - 1
        hit = None if never is None else first_hit(replays, never, -1 if chosen is None else chosen)
        failures = [] if crash is None else [replays.update_of(crash.frame) - 1 if replays.updates else -1]
        if hit is not None:
            failures.append(hit.update - (hit.frame == replays.frame_at(hit.update)))
        self._failure = min(failures, default=None)
        self._is_crash_first = crash is not None and self._failure == failures[0]
        self._after = min(failures, default=-1) if chosen is None else chosen
        self._is_from_start = self._after < 0 and (frame is not None or not replays.updates)
        self._is_at_failure = self._after == self._failure and not self._is_from_start
        self._overtime_from = min(failures[0] + 2, replays.updates) if crash else replays.updates

    def run(self) -> Retried:
        if self._failure is None and self._never is None:
            return Retried("inconclusive", [], None, "The recorded run has no crash. Say what went wrong with never=.")
        replays, start = self._replays, max(0, self._after) if self._replays.updates else -1
        stop = self._overtime_from + (OVERTIME_UPDATES if self._crash else 0)
        setup = Setup(self._after, None, self._is_at_failure, self._site(), self._never, self._overtime_from)
        if self._is_at_failure:
            setup.recorded = replays.run(Rerun(self._after), start, self._after + 2)
        ending = replays.run(Attempt(setup), start, start if self._is_from_start else stop, free=True)
        refusal = ending.refusal
        if refusal is not None and refusal[0] == "bad_source":
            return Retried("inconclusive", [], None, f"Today's code does not load. {refusal[1]}")
        if refusal is not None or self._is_from_start:
            if self._is_from_start:
                start = -1
            elif setup.recorded is None:
                setup.recorded = replays.run(Rerun(self._after), start, self._after + 1)
            changed = ending.changed
            ending = replays.run(Attempt(replace(setup, is_swapped=False)), start, stop, free=True, today=True)
            ending.changed = changed
        if not ending.came_to_moment and refusal is not None:
            reason = (
                f"Today's code cannot be swapped in ({refusal[1]}). Run from the start, it is no longer the recorded "
                f"game by frame {self._frame_of(ending)}, so the failure was never tried."
            )
            return Retried("inconclusive", ending.changed, ending.crash, reason)
        outcome, note = self._verdict(ending, setup)
        return Retried(outcome, ending.changed, ending.crash if outcome == "still_fails" else None, note)

    def _verdict(self, ending: Ending, setup: Setup) -> tuple[Outcome, str | None]:
        crash, hit, notes = ending.crash, ending.hit, []
        if ending.matched_already:
            return "still_fails", f"`{self._never}` matches already where today's code begins. {self._advice(None)}"
        if hit is not None and hit.update < self._overtime_from:
            who = "" if hit.entity is None else f" entity {format_id(hit.entity)}"
            return (
                "still_fails",
                f"`{self._never}` matches{who} in frame {hit.frame}, by {hit.cause}. {self._advice(None)}",
            )
        if crash is not None:
            is_same = self._crash is not None and _likeness(crash) == _likeness(self._crash)
            if is_same or ending.update < self._overtime_from:
                how = "as before" if is_same else "in another way"
                return "still_fails", f"It crashes {how}, in frame {crash.frame}. {self._advice(crash)}"
            notes.append(
                f"Past the recording's end, with no input, it fails in another way: {crash.error} ({crash.cause})."
            )
        if self._failure is None:
            return "inconclusive", f"The recorded run does not fail either: `{self._never}` does not come to match."
        if self._misses_line(ending, setup):
            if ending.is_tuning:
                reason = "It did not crash, but it did not come to the line either, and only numbers elsewhere changed."
                return "inconclusive", f"{reason} If they remove the cause, give frame= for where that was."
            notes.insert(0, "It no longer comes to the line of the crash.")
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
