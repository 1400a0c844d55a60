"""Listing entities, and looking at one."""

from typing import Annotated

from msgspec import Meta, Struct

from debugserver.core.declare import command
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_PAGE_ROWS
from debugserver.protocol.roles import ComponentName, EntityRef, Filter, StateName, about, role
from debugserver.query.names import component_named, find_entity
from debugserver.query.rows import EntityRow, entity_row, entity_rows, select
from debugserver.query.sorting import sorted_page
from tecs.introspect import View

Values = Annotated[list[ComponentName], about("The components whose values to fill in.")]
Sort = Annotated[str, role("path", "A path, `id` or `state`. With `-` in front, the largest is first.")]
Offset = Annotated[int, Meta(ge=0, le=2**53, description="How many rows to skip.")]
PageSize = Annotated[int, Meta(ge=0, description=f"The most rows to give, up to {MAX_PAGE_ROWS:,}.")]


class EntityPage(Struct):
    """`total` counts every match, on this page or not."""

    total: int
    offset: int
    entities: list[EntityRow]


@command("read")
def entities(
    view: View,
    where: Filter | None = None,
    state: StateName | None = None,
    values: Values | None = None,
    sort: Sort | None = None,
    offset: Offset = 0,
    limit: PageSize = 100,
) -> EntityPage:
    """List entities, paused and disabled ones too.

    Without `sort`, an entity keeps its place among the others for as long as it lives.
    """
    if limit > MAX_PAGE_ROWS:
        message = f"A page has a limit of {MAX_PAGE_ROWS:,} rows. Use offset to fetch the rest."
        raise CommandError("limit", message)
    filled = {component_named(view, name) for name in set(values or ())}
    selection = select(view, where, state)
    if sort is None:
        page = view.page([part.table if part.rows is None else part.ids for part in selection], offset, limit)
    else:
        page = sorted_page(view, selection, sort, offset, offset + limit)
    return EntityPage(sum(map(len, selection)), offset, entity_rows(view, page, filled))


@command("read")
def entity(view: View, entity: EntityRef) -> EntityRow:
    """One entity with all of its values."""
    return entity_row(view, find_entity(view, entity))
