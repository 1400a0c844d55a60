"""Commands that put a question to the run so far. They need a black box, and nothing else set up."""

import os
from concurrent.futures import Future
from functools import partial
from typing import Annotated

from msgspec import Meta

from debugserver.core.declare import command
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.names import find
from debugserver.inspection.query.sampling import Measure
from debugserver.inspection.query.targets import Target
from debugserver.inspection.query.variables import Variable, holders
from debugserver.protocol.errors import CommandError, invalid_param
from debugserver.protocol.roles import EntityRef, FieldPath, Filter, about
from debugserver.replay.queries.retry.verdict import Retried, Retry
from debugserver.replay.queries.series import Series, SeriesProbe, find_series
from debugserver.replay.queries.source import find_location
from debugserver.replay.queries.values import ALIVE, STATE
from debugserver.replay.queries.when import Hits, find_hits
from debugserver.replay.queries.why import Question, Writes, find_writes
from debugserver.replay.workers import Past, Replays
from tecs.introspect import View

_MOST_POINTS = 200_000

Limit = Annotated[int, Meta(ge=1, le=200), about("How many to find.")]
Excluded = Annotated[str | list[str], about("Systems or lines whose writes to leave out, such as `move,game.py:12`.")]
Frame = Annotated[int, Meta(ge=0), about("A frame's number.")]
Width = Annotated[int, Meta(ge=2, le=_MOST_POINTS), about("Thin to this many points, keeping the highs and lows.")]


@command("read")
def why(
    past: Past, *, entity: EntityRef | None = None, path: FieldPath, limit: Limit = 5, exclude: Excluded | None = None
) -> Future[Writes]:
    """The last changes to a value, newest first, each with the line that made it and that line's variables.

    With no entity, the path starts at a resource or a variable. A bare component, `alive` or `state` asks who added,
    removed, spawned, despawned or moved it. The entity may be dead, and a key stands for each of its holders.
    """
    past.require("why")
    is_about_entity = path in (ALIVE, STATE)
    if is_about_entity and entity is None and not past.look(partial(_has_variable, path)):
        raise invalid_param("entity", f"why needs the param 'entity' for `{path}`, as in: why player {path}")
    is_variable = (entity is None or not is_about_entity) and past.look(partial(_starts_at_variable, entity, path))
    texts = [text.strip() for text in (exclude.split(",") if isinstance(exclude, str) else exclude or ())]
    question = Question(entity, path, limit, is_variable, *past.look(partial(_excluded, [*filter(None, texts)])))
    return past.ask("why", lambda replays: find_writes(_played(replays), question))


@command("read")
def when(past: Past, where: Filter, limit: Limit = 5) -> Future[Hits]:
    """The last times that an entity, or the world, started to match a filter, newest first."""
    past.require("when")
    past.look(partial(_check_filter, where))
    return past.ask("when", lambda replays: find_hits(_played(replays), where, limit))


@command("read")
def series(
    past: Past,
    entity: EntityRef | None = None,
    path: FieldPath | None = None,
    from_frame: Frame | None = None,
    to_frame: Frame | None = None,
    width: Width = _MOST_POINTS,
    count: Filter | None = None,
) -> Future[Series]:
    """A number in each frame of the run, or with `count` how many entities matched a filter.

    With no entity, the path starts at a resource or a variable.
    """
    past.require("series")
    measure = Measure(entity, path, count)
    past.look(measure.check)
    sampler = SeriesProbe(measure)
    return past.ask("series", lambda replays: find_series(_played(replays), sampler, from_frame, to_frame, width))


@command("read")
def retry(past: Past, frame: Frame | None = None, never: Filter | None = None) -> Future[Retried]:
    """Play the recorded code up to a frame, swap in the code on disk, and say whether the rest still fails.

    A run fails if it crashes, or if `never` comes to match. The frame is by default that of the failure. It
    changes neither the recording nor a live game.
    """
    past.require("retry")
    if never is not None:
        past.look(partial(_check_filter, never))
    return past.ask("retry", lambda replays: Retry(replays, frame, never).run())


def _played(replays: Replays) -> Replays:
    if not replays.updates:
        raise CommandError("not_recorded", "The game has not come to its first frame, so it has no world to ask about.")
    return replays


def _starts_at_variable(entity: int | str | None, path: str, view: View) -> bool:
    """It also refuses a path that leads nowhere."""
    return issubclass(Target(view, entity, path).cls, Variable)


def _excluded(texts: list[str], view: View) -> tuple[list[str], list[tuple[str, int]]]:
    systems = {each.name: each.name for each in view.systems()}
    places = [find_location(text) for text in texts if ":" in text and text not in systems]
    names = [find("system", text, systems) for text in texts if ":" not in text or text in systems]
    return names, [(os.path.realpath(source.file), line) for source, line in places]


def _has_variable(name: str, view: View) -> bool:
    return name in holders()


def _check_filter(where: str, view: View) -> None:
    EntityFilter(view, where, allow_world=True)
