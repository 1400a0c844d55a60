"""Sending one call, and for `--all` as many more as it takes to get every page."""

from typing import Any

from debugserver.cli.debug.output import progress_line
from debugserver.client import SyncClient
from debugserver.protocol.catalog import BUILT_IN_PREFIX
from debugserver.protocol.limits import MAX_PAGE_ROWS
from debugserver.protocol.syntax import Call

# The commands that list a ring, and the field that holds its rows.
_RINGS = {"history": "events", "logs": "records", "changes": "changes"}


def send(game: SyncClient, call: Call, every_page: bool) -> Any:
    """With `every_page`, a `limit` sets the size of the pages."""
    name = call.method.removeprefix(BUILT_IN_PREFIX)  # No game may take these names.
    if every_page and name == "entities":
        return _all_entities(game, {"limit": MAX_PAGE_ROWS, **call.params})
    if every_page and name in _RINGS:
        return _whole_ring(game, name, {"since": 0, **call.params})
    with progress_line() as show:
        return game.call_with_progress(call.method, call.params, show)


def _all_entities(game: SyncClient, params: dict[str, Any]) -> Any:
    first = page = game.entities(**params)
    # Kept by id, because in a running game an entity can slip from one page to the next.
    rows = {row["id"]: row for row in page["entities"]}
    while page["entities"] and (offset := page["offset"] + len(page["entities"])) < page["total"]:
        page = game.entities(**{**params, "offset": offset})
        rows.update((row["id"], row) for row in page["entities"])
    return {**first, "total": page["total"], "entities": list(rows.values())}


def _whole_ring(game: SyncClient, method: str, params: dict[str, Any]) -> Any:
    field = _RINGS[method]
    # A busy game never stops adding rows, so end at the one that is the newest now.
    newest = game.call(method, **{name: value for name, value in params.items() if name != "since"})[field]
    first = page = game.call(method, **params)
    rows = list(page[field])
    while page[field] and newest and rows[-1]["seq"] < newest[-1]["seq"]:
        page = game.call(method, **{**params, "since": rows[-1]["seq"]})
        rows += page[field]
    return {**first, field: rows}
