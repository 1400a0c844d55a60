"""Putting a body back in its space, and a sprite in its lists.

A pymunk space holds its bodies by their C pointers, so a copy of a body would be in no space. They stay by reference,
as do arcade's sprites, whose lists hold buffers on the graphics card.
An object's *links* are what a restore needs besides its fields, and bring the objects in them into the checkpoint.
"""

from typing import Any


def _space_of(member: Any) -> Any:
    space = member.space
    return None if space is None else space.add.__self__  # Before pymunk 7 it may be a weak proxy.


def body_links(body: Any) -> tuple[Any, ...]:
    return _space_of(body), body.body_type, body.mass, body.moment


def relink_body(body: Any, links: tuple[Any, ...]) -> None:
    space, body_type, mass, moment = links
    if space is None and body.space is not None:
        attached = [each for each in (*body.constraints, *body.shapes) if each in _members(body.space)]
        body.space.remove(*attached, body)
    if body.body_type != body_type:
        body.body_type = body_type
    if body_type == body.DYNAMIC and mass > 0 and (body.mass, body.moment) != (mass, moment):
        body.mass, body.moment = mass, moment


def shape_links(shape: Any) -> tuple[Any, ...]:
    return shape.body, shape.friction, shape.elasticity


def relink_shape(shape: Any, links: tuple[Any, ...]) -> None:
    _, shape.friction, shape.elasticity = links
    if shape.space is not None:
        shape.space.reindex_shape(shape)


def space_links(space: Any) -> tuple[Any, ...]:
    return tuple(_members(space))


def relink_space(space: Any, links: tuple[Any, ...]) -> None:
    present, wanted = _members(space), set(links)
    for member in reversed(present):
        if member not in wanted:
            space.remove(member)
    for member in links:
        if member not in present:
            space.add(member)


def sprites_in(sprite_list: Any) -> tuple[Any, ...]:
    return tuple(vars(sprite_list)["sprite_list"])


def relink_sprite_list(sprite_list: Any, sprites: tuple[Any, ...]) -> None:
    if list(map(id, sprites_in(sprite_list))) != list(map(id, sprites)):
        sprite_list.clear()
        sprite_list.extend(sprites)


def _members(space: Any) -> dict[Any, None]:
    """In an order in which they can be added."""
    return dict.fromkeys((*space.bodies, *space.shapes, *space.constraints))
