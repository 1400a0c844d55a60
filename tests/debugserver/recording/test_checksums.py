"""Checksums tell worlds apart by what they hold, and by nothing else."""

import collections
import enum
import functools
import logging
import random
import threading
from dataclasses import dataclass, make_dataclass
from decimal import Decimal

import numpy as np
import pygame
import pytest

import tecs
from debugserver.inspection.mirrored import MirroredWorld
from debugserver.recording.checksums.per_update import Checksums
from debugserver.recording.checksums.portable import Paths

Mode = enum.Enum("Mode", "IDLE ANGRY")


@dataclass
class Box:
    value: object


class Loose:
    def __init__(self, value):
        self.value = value


class Weight(tecs.Packed):
    value: float = 0.0


def world_of(*components, others=0):
    world = tecs.World(seed=1)
    for number in range(others):
        world.spawn(Box(number), Loose(0))
    world.spawn(*components)
    world.commit()
    return world


def both(world):
    return Checksums(world).take(0), Checksums(world).full()


@pytest.mark.parametrize("holder", [Box, Loose])
@pytest.mark.parametrize(
    "make",
    [
        float,
        str,
        Decimal,
        lambda n: 2**80 + n,
        lambda n: Mode(n),
        lambda n: [0, (n,)],
        lambda n: {"a": n},
        lambda n: {0, n},
        lambda n: collections.deque([n]),
        lambda n: np.full((2, 2), n),
        lambda n: pygame.Vector2(0, n),
        lambda n: pygame.Rect(0, 0, 1, n),
        lambda n: Loose(Box(n)),
    ],
)
def test_equal_values_agree_and_others_do_not(holder, make):
    one, same, other = (both(world_of(holder(make(n)))) for n in (1, 1, 2))
    assert one == same
    assert one[0] != other[0]
    assert one[1] != other[1]


def test_what_differs_by_machine_is_left_out():
    def machine(folder, level):
        values = [folder + level, level, threading.Lock(), pygame.Surface((1, 1)), logging.makeLogRecord({})]
        checksums = Checksums(world_of(Box(values)), Paths([folder]))
        return checksums.take(0), checksums.full()

    assert machine("/opt/games/quest", "/maps/1") == machine(r"C:\Games\Quest", r"\maps\1")
    assert machine("/opt/games/quest", "/maps/1") != machine("/opt/games/quest", "/maps/2")


def test_a_thousand_flat_fields_are_covered_in_every_update():
    one, other = (in_rows([n * (each == 999) for each in range(1000)]) for n in (1, 2))
    assert all(one.take(update) != other.take(update) for update in range(20))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [[0] * 100 for _ in range(99)] + [[0] * 99 + [n]],
        lambda n: dict.fromkeys(range(9000), 0) | {-1: n},
        lambda n: {*range(3, 3000), n},
        lambda n: np.arange(10**6) * (np.arange(10**6) < 10**6 - n),
        lambda n: functools.reduce(lambda inner, _: Loose(inner), range(300), n),
    ],
    ids=["grid", "dict", "set", "array", "chain"],
)
def test_the_far_end_of_a_large_value_has_its_turn(make):
    one, other = (in_rows([make(n)]) for n in (1, 2))
    assert any(one.take(update) != other.take(update) for update in range(600))


def test_a_draw_from_either_generator_shows_at_once():
    world = world_of(Weight(1), others=100)
    for generator in (random, world.random):
        before = Checksums(world).take(1)
        generator.random()
        assert Checksums.differing_part(before, after := Checksums(world).take(1)) == "random"
        assert before != after


@pytest.mark.parametrize("others", [0, 100, 700, 5000])
def test_no_update_is_vouched_for_before_a_difference_in_it_would_have_shown(others):
    one, other = (Checksums(world_of(Weight(value), others=others)) for value in (1, 2))
    for update in range(100):
        if one.take(update) != other.take(update):
            return
        assert one.covered == -1
    pytest.fail("The difference never showed.")


def in_rows(values):
    world = tecs.World(seed=1)
    for value in values:
        world.spawn(Box(value))
    world.commit()
    return Checksums(world)


def in_espers_rows(values):
    world = MirroredWorld(seed=1)
    world.originals = {entity: {Box: Box(value)} for entity, value in enumerate(values)}
    return Checksums(world)


def in_a_resource(values):
    world = tecs.World(seed=1)
    world.resources.add(make_dataclass("Shelves", "abcdefghijklmnopqrst")(*zip(*[iter(values)] * 10, strict=True)))
    return Checksums(world)


@pytest.mark.parametrize("holding", [in_rows, in_espers_rows, in_a_resource])
def test_no_update_is_vouched_for_before_all_of_a_long_container_has_had_its_turn(holding):
    one, same, other = (holding([[0] * 999 + [n * (each == 150)] for each in range(200)]) for n in (1, 1, 2))
    for update in range(5000):
        if one.take(update) != other.take(update):
            break
        assert one.covered == -1
    else:
        pytest.fail("The difference never showed.")
    assert any((same.take(update), same.covered)[1] >= 0 for update in range(5000))


@pytest.mark.parametrize("place", [0, 47, 130, 199])
@pytest.mark.parametrize("holding", [in_rows, in_espers_rows, in_a_resource])
def test_a_container_has_its_turn_however_many_come_before_it(holding, place):
    one, same, other = (holding([[0, 0, n * (each == place)] for each in range(200)]) for n in (1, 1, 2))
    for update in range(500):
        checksum = one.take(update)
        assert checksum == same.take(update)
        if checksum != other.take(update):
            return
    pytest.fail("The difference never showed.")
