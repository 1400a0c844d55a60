import collections
import math
import random
from dataclasses import make_dataclass

import pygame
import pytest

import tecs
from tests.debugserver.commands.zoo import Body, Box, Cell, Plain
from tests.debugserver.harness import Position


class Velocity(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


def counts(result):
    return {(cell["x"], cell["y"], cell["state"]): cell["count"] for cell in result["cells"]}


def test_a_map_counts_entities_by_cell_and_state_within_their_bounds(world, game):
    world.spawn(Position(2, 2), tecs.Paused)
    hud = world.spawn(Position(2, -2), state=None)
    result = game.map(2, 2)
    assert result["bounds"] == {"min_x": 0, "min_y": -2, "max_x": 2, "max_y": 2}
    assert (result["position"], result["total"]) == ("Position", 5)
    assert counts(result) == {(0, 1, "game"): 1, (1, 1, "game"): 3, (1, 0, None): 1}
    assert [cell["paused"] for cell in result["cells"]] == [0, 0, 1]
    assert result["cells"][0]["entity"] == hud
    assert counts(game.map(1, 1, "Enemy")) == {(0, 0, "game"): 2}


def test_a_map_of_codec_fields_agrees_with_a_plain_loop(world, game):
    chance = random.Random(1)
    points = [(0, 0), (16, 8), *((chance.uniform(0, 16), chance.uniform(0, 8)) for _ in range(500))]
    world.spawn_many(len(points), [Body(pygame.Vector2(point)) for point in points])
    expected = collections.Counter((min(int(x), 15), min(int(y), 7), "game") for x, y in points)
    assert counts(game.map(16, 8, position="Body.pos")) == expected


def test_a_position_is_preferred_to_a_velocity(world, game):
    world.spawn_many(10, Velocity())
    assert game.map(1, 1)["position"] == "Position"
    game.despawn(where="Position")
    world.spawn(Body())
    assert game.map(1, 1)["position"] == "Body.pos"


def test_positions_that_are_not_finite_numbers_are_counted_apart(world, game):
    world.spawn(Position(math.nan, 0))
    world.spawn(Position(0, math.inf))
    assert [game.map(3, 3)[key] for key in ("total", "unplaced")] == [3, 2]
    for value in (Cell(1, 1), Cell("a", 1), Cell(10**400, 1), None):
        world.spawn(Box(value))
    assert [game.map(3, 3, position="Box.value")[key] for key in ("total", "unplaced")] == [1, 3]


@pytest.mark.parametrize("far", [1.7e308, 1e-320])
def test_extreme_spans_still_fill_the_grid(world, game, far):
    game.despawn(where="True")
    world.spawn(Position(-far, 5))
    world.spawn(Position(far, 5))
    assert counts(game.map(4, 3)) == {(0, 1, "game"): 1, (3, 1, "game"): 1}


def test_a_map_of_nothing_is_empty(game):
    result = game.map(4, 4, "Boss")
    assert (result["bounds"], result["total"], result["cells"]) == (None, 0, [])


@pytest.mark.parametrize("world", [tecs.World()])
def test_a_world_with_no_positions_has_an_empty_map(game):
    assert game.map(4, 4)["position"] is None


def test_bad_maps_are_refused(world, refused):
    world.spawn(Plain())
    refused("invalid_params", "map", 0, 4)
    refused("limit", "map", 10_000, 10_000)
    refused("unknown_component", "map", 4, 4, position="Positoin")
    for position in ("Health", "Plain", "Position.x", "Enemy", "1 +"):
        refused("bad_filter", "map", 4, 4, position=position)


@pytest.mark.parametrize("world", [tecs.World()])
def test_a_position_that_varies_is_preferred_to_one_that_does_not(world, game):
    sprite = make_dataclass("Sprite", ["anchor", "pos", "whereabouts"])
    world.spawn_many(3, [sprite(Cell(0, 0), Cell(1, 1), Cell(index, 0)) for index in range(3)])
    assert game.map(2, 2)["position"] == "Sprite.whereabouts"


@pytest.mark.parametrize("world", [tecs.World()])
def test_the_position_that_most_entities_have_is_preferred(world, game):
    sprite = make_dataclass("Sprite", ["pos", "hitbox"])
    world.spawn_many(2, [Position(index, 0) for index in range(2)])
    world.spawn_many(2, [sprite(Cell(index, 0), pygame.Rect(index, 0, 1, 1)) for index in range(2)])
    world.spawn_many(3, [sprite(None, pygame.Rect(index, 5, 1, 1)) for index in range(3)])
    assert [game.map(2, 2)[key] for key in ("position", "total")] == ["Sprite.hitbox", 5]
