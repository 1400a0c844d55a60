"""The steps of a swap, and its refusals. All steps are taken, or all are taken back."""

import contextlib
import traceback
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from msgspec import Struct

from debugserver.live.reload.heap import Heap

ABSENT: Any = object()


class Refusal(Struct, frozen=True, order=True):
    file: str
    line: int
    reason: str


class RefusedError(Exception):
    """A step has found that it cannot be taken."""


class Step(NamedTuple):
    file: str
    line: int
    take: Callable[[], None]


class SwapPlan:
    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.refusals: set[Refusal] = set()
        self.changed: list[str] = []
        self.steps: list[Step] = []
        self.rebound: set[str] = set()
        """The names that may get a new value, in any module."""
        self.previous: dict[tuple[ModuleType | type, str], object] = {}
        """What each attribute that the steps have set was before."""
        self.runs_decorators = False
        self.is_rehearsal = False
        self._undo: list[Callable[[], None]] = []

    def refuse(self, file: str, line: int, reason: str) -> None:
        self.refusals.add(Refusal(file, line, reason))

    def add(self, file: str, line: int, take: Callable[..., None], *arguments: Any) -> None:
        self.steps.append(Step(file, line, partial(take, *arguments)))

    def set(self, target: Any, name: str, value: object) -> None:
        """Set or delete an attribute, in a way that can be taken back."""
        if isinstance(target, ModuleType | type):
            before = vars(target).get(name, ABSENT)
            self.previous.setdefault((target, name), before)
        else:
            before = getattr(target, name)
        _put(target, name, value)
        self._undo.append(partial(_put, target, name, before))

    def carry_out(self) -> tuple[Step, BaseException] | None:
        """Take the steps. If one raises, take them back and give it with its error.

        What a decorator does, such as adding a system, cannot be taken back. So a rehearsal comes first, without.
        """
        for is_rehearsal in (True, False) if self.runs_decorators else (False,):
            self.is_rehearsal = is_rehearsal
            for step in self.steps:
                try:
                    step.take()
                except (Exception, SystemExit) as error:
                    self._take_back()
                    return step, error
            if self.is_rehearsal:
                self._take_back()
        return None

    def _take_back(self) -> None:
        while self._undo:
            self._undo.pop()()
        self.previous.clear()


def summary(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()


def _put(target: Any, name: str, value: object) -> None:
    if value is ABSENT:
        with contextlib.suppress(AttributeError):
            delattr(target, name)
    else:
        setattr(target, name, value)
