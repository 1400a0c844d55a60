"""Paths, which the server reads and a client that shows values writes.

A *path* is a name followed by *steps*: `Bag.items[0].count` has the steps "items", 0 and "count".
"""

from collections.abc import Collection
from dataclasses import dataclass
from keyword import iskeyword

from debugserver.protocol.errors import CommandError, did_you_mean, quoted

_MOST_LISTED_FIELDS = 30

Step = str | int


@dataclass(frozen=True)
class Path:
    name: str
    steps: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return self.name + "".join(map(format_step, self.steps))

    def child(self, step: Step) -> "Path":
        return Path(self.name, (*self.steps, step))


def format_step(step: Step) -> str:
    """A field, key or index as it is written in a path: `.hp`, `['left hand']` or `[0]`."""
    if isinstance(step, str) and step.isidentifier() and not step.startswith("_") and not iskeyword(step):
        return f".{step}"
    return f"[{step!r}]"


def no_such_step(refusal: str, parent: Path, step: Step, fields: Collection[str], holds: str) -> CommandError:
    """The error for a step that leads nowhere. `holds` says what the parent is."""
    if isinstance(step, int):
        return CommandError(refusal, f"{parent} has no item {step}: it is {holds}.")
    listed = ", ".join(list(fields)[:_MOST_LISTED_FIELDS])
    known = f"{did_you_mean(step, fields)} Its fields: {listed}." if fields else f" It is {holds}."
    return CommandError(refusal, f"{parent} has no field {quoted(step)}.{known}")
