"""Commands that follow single entities, and say who changed them."""

from msgspec import Struct

from debugserver.core.declare import command
from debugserver.monitors.ring import Limit, Since
from debugserver.monitors.traces import Change, Trace, Traces
from debugserver.protocol.errors import CommandError
from debugserver.protocol.roles import EntityRef, FieldPath
from debugserver.query.names import find_entity
from debugserver.query.paths import check_path
from debugserver.query.syntax import STATE, parse_path
from debugserver.values.shapes import Shapes
from tecs.introspect import View


class TraceList(Struct):
    traces: list[Trace]


class Changes(Struct):
    changes: list[Change]
    dropped: int


@command("debugger", "trace.add")
def add(view: View, traces: Traces, entity: EntityRef) -> TraceList:
    """Start noting every change to an entity, for `changes` to show.

    Given a key, the trace moves on to whichever entity holds that key next.
    """
    traces.add(entity, find_entity(view, entity))
    return TraceList(traces.listed())


@command("read", "trace.list")
def list_traces(traces: Traces) -> TraceList:
    """List the traced entities."""
    return TraceList(traces.listed())


@command("debugger", "trace.remove")
def remove(view: View, traces: Traces, entity: EntityRef) -> TraceList:
    """Stop tracing an entity, by both key and id. The changes that were noted stay."""
    if not traces.remove(entity):
        found = find_entity(view, entity)
        raise CommandError("unknown_trace", f"Entity {found} is not traced. trace.list shows those that are.")
    return TraceList(traces.listed())


@command("read")
def changes(
    view: View,
    traces: Traces,
    since: Since | None = None,
    entity: EntityRef | None = None,
    limit: Limit | None = None,
    path: FieldPath | None = None,
) -> Changes:
    """Recent changes to the traced entities, oldest first, each with its cause.

    `entity` may be dead, and a key stands for all who have held it. `path` keeps the changes to one
    component or field, and also the despawns and the moves of a key.
    """
    traces.catch_up()
    if isinstance(entity, str) and not traces.knows(entity):
        find_entity(view, entity)
    if path is not None:
        path = _checked(view, path)

    def is_wanted(change: Change) -> bool:
        if entity is not None and entity != change.entity and entity != change.key:
            return False
        return path is None or change.kind == "follow" or _overlaps(change.path, path)

    keep = None if entity is None and path is None else is_wanted
    return Changes(traces.changes.read(since, limit, keep), traces.changes.dropped(since))


def _checked(view: View, path: str) -> str:
    """A path as changes spell it. One that no entity could have is refused."""
    parsed = parse_path(path, "bad_filter")
    return str(parsed if parsed == STATE else check_path(Shapes(view), parsed).path)


def _overlaps(one: str, other: str) -> bool:
    """Whether one path is the other, or leads into it. A despawn's empty path leads into all."""
    short, long = (one, other) if len(one) < len(other) else (other, one)
    return not short or (long.startswith(short) and long[len(short) : len(short) + 1] in ("", ".", "["))
