"""Listing entities, looking at one, and finding what refers to one."""

from typing import Annotated

from msgspec import Meta, Struct

from debugserver.core.declare import command
from debugserver.inspection.query.listing import Listing
from debugserver.inspection.query.names import entity_id, find_entity
from debugserver.inspection.query.referrers import Reference, find_references
from debugserver.inspection.query.rows import EntityRow, check_values_entry, entity_row, entity_rows, fill_paths, select
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_PAGE_ROWS
from debugserver.protocol.roles import ComponentName, EntityRef, Filter, StateName, about, role
from tecs.introspect import View

Values = Annotated[list[ComponentName], about("The components or paths whose values to fill in.")]
Sort = Annotated[str, role("path", "A path, `id` or `state`. With `-` in front, the largest is first.")]
Offset = Annotated[int, Meta(ge=0, le=2**53, description="How many rows to skip.")]
PageSize = Annotated[int, Meta(ge=0, description=f"The most rows to give, up to {MAX_PAGE_ROWS:,}.")]
Around = Annotated[int | str, role("entity", "An entity to have in the middle of the page, whatever `offset` is.")]


class EntityPage(Struct, omit_defaults=True):
    """`total` counts every match, on this page or not."""

    total: int
    offset: int
    entities: list[EntityRow]
    omitted: Omitted = 0


class References(Struct):
    """`total` counts them all, whatever `limit` is."""

    references: list[Reference]
    total: int


@command("read")
def entities(
    view: View,
    where: Filter | None = None,
    state: StateName | None = None,
    values: Values | None = None,
    sort: Sort | None = None,
    offset: Offset = 0,
    limit: PageSize = 100,
    tree: Annotated[bool, about("Put children after their parents, and give each row's `depth`.")] = False,
    around: Around | None = None,
) -> EntityPage:
    """List entities, paused and disabled ones too.

    Without `sort`, an entity keeps its place among the others for as long as it lives.
    """
    _check_page_size(limit, "Use offset to fetch the rest.")
    named = {text: check_values_entry(view, text) for text in values or ()}
    listing = Listing(view, select(view, where, state), sort, tree)
    middle = None if around is None else entity_id(view, around)
    if middle is not None and view.world.is_alive(middle) and (place := listing.place_of(middle)) is not None:
        offset = max(0, place - limit // 2)
    depths = listing.page(offset, offset + limit)
    rows = entity_rows(view, list(depths), {each for each in named.values() if isinstance(each, type)})
    fill_paths(view, rows, {text: each for text, each in named.items() if not isinstance(each, type)})
    for row in rows if tree else ():
        row.depth = depths[row.id]
    kept = fitting(rows)
    return EntityPage(listing.total, offset, kept, len(rows) - len(kept))


@command("read")
def entity(view: View, entity: EntityRef) -> EntityRow:
    """One entity with all of its values."""
    return entity_row(view, find_entity(view, entity))


@command("read")
def references(view: View, entity: EntityRef | None = None, limit: PageSize = MAX_PAGE_ROWS) -> References:
    """The fields that refer to an entity, which may be dead. With none, every reference to a dead one.

    A reference is a field that is annotated as `tecs.Entity`. Where a resource has it, `entity` is 0.
    """
    _check_page_size(limit, "`total` counts them all.")
    target = None if entity is None else entity_id(view, entity) or find_entity(view, entity)
    rows, total = find_references(view, target, limit)
    return References(fitting(rows), total)


def _check_page_size(limit: int, advice: str) -> None:
    if limit > MAX_PAGE_ROWS:
        raise CommandError("limit", f"A page has a limit of {MAX_PAGE_ROWS:,} rows. {advice}")
