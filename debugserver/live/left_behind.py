"""A checkpoint does not hold the game's variables. These notes tell which of them a rewind has left behind."""

from typing import Any

from debugserver.inspection.query import variables
from debugserver.recording.checksums.flattening import Walker, digest
from debugserver.recording.checksums.portable import Paths
from tecs.introspect import PLAIN_TYPES, View

Notes = dict[str, object]

# In values. One that is larger counts as changed.
_MOST_READ = 2_000


def take_notes(view: View) -> Notes:
    walker = Walker(view, Paths())
    return {f"{scope}.{name}": _note(walker, value) for scope, name, value in variables.scopes.listed()}


def left_behind(view: View, then: Notes) -> list[str]:
    now = take_notes(view)
    return [name for name in then | now if name not in now or name not in then or now[name] != then[name]]


def _note(walker: Walker, value: object) -> object:
    if type(value) in PLAIN_TYPES:
        return repr(value) if type(value) is float else value
    flat: list[Any] = []
    walker.walk([[[value]]], flat, _MOST_READ)
    return digest(flat) if walker.is_whole else object()
