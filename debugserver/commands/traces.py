"""Commands that follow entities and resources, and say who changed them."""

import re
from typing import Annotated

from msgspec import Struct

from debugserver.core.caller import Caller
from debugserver.core.declare import Running, command
from debugserver.inspection.query.filters import WORLD, EntityFilter
from debugserver.inspection.query.names import find_entity, resource_named
from debugserver.inspection.query.paths import check_path
from debugserver.inspection.query.syntax import STATE, parse_path
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.live.ring import Limit, Since
from debugserver.live.traces.log import Trace, TracedChange
from debugserver.live.traces.subjects import Traces
from debugserver.protocol.errors import CommandError, invalid_param, quoted
from debugserver.protocol.ids import parse_id
from debugserver.protocol.roles import EntityRef, FieldPath, Filter, about, role
from tecs.introspect import View

ResourceName = Annotated[str, role("resource_path", "The name of a resource.")]
Excluded = Annotated[str | list[str], about("Components or paths to leave out, such as `Position,Timer.left`.")]

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


class TraceList(Struct):
    traces: list[Trace]


class Changes(Struct, omit_defaults=True):
    changes: list[TracedChange]
    dropped: int
    omitted: Omitted = 0


@command("debugger", "trace.add")
def add(
    view: View,
    traces: Traces,
    caller: Caller,
    entity: EntityRef | None = None,
    resource: ResourceName | None = None,
    where: Filter | None = None,
) -> Running[TraceList]:
    """Start noting every change to an entity or a resource, for `changes` to show.

    Given a key, the trace moves on to whichever entity holds that key next. Given `where`, each entity is traced
    from when it first matches, as far as the limit on traces allows.
    """
    _check_one_is_given(entity, resource, where)
    if entity is not None:
        traces.add(_reference(view, entity), find_entity(view, entity))
    elif resource is not None:
        resource_named(view, resource)
        traces.add_resource(resource)
    elif where is not None:
        traces.add_filter(EntityFilter(view, where).text)
    yield from caller.until(traces.get_ready)
    return TraceList(traces.listed())


@command("read", "trace.list")
def list_traces(traces: Traces) -> TraceList:
    """List what is traced."""
    return TraceList(traces.listed())


@command("debugger", "trace.remove")
def remove(
    view: View,
    traces: Traces,
    entity: EntityRef | None = None,
    resource: ResourceName | None = None,
    where: Filter | None = None,
) -> TraceList:
    """Stop tracing an entity, by both key and id; or a resource; or a filter and its entities.

    The changes that were noted stay.
    """
    _check_one_is_given(entity, resource, where)
    subject = None
    if entity is not None and not traces.remove(_reference(view, entity)):
        subject = f"Entity {find_entity(view, entity)}"
    elif resource is not None and not traces.remove_resource(resource):
        subject = f"The resource {resource_named(view, resource).__name__}"
    elif where is not None and not traces.remove_filter(where):
        subject = f"The filter {quoted(where)}"
    if subject:
        raise CommandError("unknown_trace", f"{subject} is not traced. trace.list shows those that are.")
    return TraceList(traces.listed())


@command("read")
def changes(
    view: View,
    traces: Traces,
    caller: Caller,
    since: Since | None = None,
    entity: EntityRef | None = None,
    limit: Limit | None = None,
    path: FieldPath | None = None,
    exclude: Excluded | None = None,
    resource: ResourceName | None = None,
) -> Running[Changes]:
    """Recent changes to what is traced, oldest first, each with its cause. A resource's have `entity` 0.

    `entity` may be dead, and a key stands for all who have held it. `path` keeps the changes to one
    component or field, and also the spawns, the despawns and the moves of a key.
    """
    go_on = traces.catching_up()
    if caller.job is not None and not caller.in_batch:  # A watch or a batch takes what there is.
        yield from caller.until(go_on)
    if isinstance(entity, str) and not traces.knows(entity):
        entity = _reference(view, entity)
        if isinstance(entity, str):
            find_entity(view, entity)
    if resource is not None and not traces.is_traced(resource):
        resource_named(view, resource)
    wanted = None if path is None else _checked(view, path)
    texts = _COMMA_OUTSIDE_BRACKETS.split(exclude) if isinstance(exclude, str) else exclude or []
    excluded = [_checked(view, text.strip())[0] for text in texts if text.strip()]

    def is_wanted(change: TracedChange) -> bool:
        if entity is not None and entity != change.entity and entity != change.key:
            return False
        if resource is not None and not (change.entity == WORLD and _leads_into(resource, change.path)):
            return False
        if any(_leads_into(each, change.path) for each in excluded):
            return False
        if wanted is None or wanted[1] != (change.entity == WORLD):
            return wanted is None
        if change.kind == "follow" or not change.path:
            return True
        return _leads_into(wanted[0], change.path) or _leads_into(change.path, wanted[0])

    is_narrowed = excluded or (entity, path, resource) != (None, None, None)
    found = traces.changes.read(since, limit, is_wanted if is_narrowed else None)
    kept = fitting(found, newest=since is None)
    omitted = len(found) - len(kept)
    return Changes(kept, traces.changes.dropped(since) + (omitted if since is None else 0), omitted)


def _check_one_is_given(*params: object) -> None:
    if sum(param is not None for param in params) != 1:
        raise invalid_param("entity", "Give one of `entity`, `resource` and `where`.")


def _reference(view: View, entity: int | str) -> int | str:
    """A key, or an id however it is written."""
    is_text_of_id = isinstance(entity, str) and view.world.by_key(entity) is None and parse_id(entity)
    return is_text_of_id or entity


def _checked(view: View, path: str) -> tuple[str, bool]:
    """A path as changes spell it, and whether it is a resource's. One that nothing could have is refused."""
    parsed = parse_path(path, "bad_filter")
    if parsed == STATE:
        return str(parsed), False
    checked = check_path(view, parsed)
    return str(checked.path), checked.start == "resource"


def _leads_into(outer: str, inner: str) -> bool:
    """Whether one path is another, or the start of it."""
    return inner.startswith(outer) and inner[len(outer) : len(outer) + 1] in ("", ".", "[")
