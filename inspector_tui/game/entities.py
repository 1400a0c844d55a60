"""How an entity's row from the game is named."""

from typing import Any

from debugserver.protocol.ids import format_id

Entity = dict[str, Any]

INACTIVE = ("Paused", "Disabled")


def name_of(entity: Entity) -> str:
    return str(entity["name"] or entity["key"] or "")


def title_of(entity: Entity) -> str:
    return f"{format_id(entity['id'])} {name_of(entity)}".strip()
