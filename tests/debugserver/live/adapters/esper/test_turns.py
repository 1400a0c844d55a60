"""Frames, holds and clocks in a pygame loop."""

import time

import pygame
import pytest

from debugserver.recording.patching.wrapping import original
from tecs.introspect import Host

pytestmark = pytest.mark.parametrize("version", ["newest"])

HELD = 0.3


@pytest.fixture(autouse=True)
def _window():
    pygame.display.set_mode((8, 8))
    yield
    pygame.quit()


def freeze(world):
    world.frozen = True


def unfreeze(world):
    world.frozen = False


@pytest.mark.parametrize(
    "turn",
    [
        "events process flip",
        "process events flip",
        "events process mouse flip",
        "events flip",
        "flip",
        "events process",
        "process",
    ],
)
def test_each_shape_of_loop_has_one_frame_and_one_service_a_turn(game, turn):
    calls = {
        "events": pygame.event.get,
        "mouse": pygame.mouse.get_pos,
        "process": game.ecs.process,
        "flip": pygame.display.flip,
    }

    def play(turns):
        for name in turn.split() * turns:
            calls[name]()

    play(3)
    frame = game.world.frame
    game.requests += [id] * 10
    play(5)
    assert (game.world.frame - frame, len(game.requests)) == (5, 5)


def test_a_flip_inside_a_processor_is_no_frame_but_a_menus_is(game):
    game.processor("Draw", pygame.display.update)
    game.ecs.process()
    for _ in range(3):
        pygame.event.get()
        pygame.display.flip()
    assert game.world.frame == 4


def test_a_game_that_never_calls_process_is_shown(game):
    game.ecs.create_entity(1)
    pygame.display.flip()
    game.ecs.create_entity(2)
    pygame.display.flip()
    assert game.in_mirror() == {1: {int: 1}, 2: {int: 2}}


def test_a_loop_that_only_waits_for_a_key_is_still_served(game):
    pygame.event.get()
    game.requests.append(id)
    for _ in range(20):
        pygame.event.get()
    assert (game.world.frame, len(game.requests)) == (0, 0)


def test_the_hold_comes_before_the_game_reads_its_input(game):
    key = pygame.event.Event(pygame.KEYDOWN, key=pygame.K_SPACE)
    game.requests += [freeze, lambda world: pygame.event.post(key), lambda world: Host(world).allow_frames(1)]
    assert pygame.event.get(pygame.KEYDOWN) == [key]


def test_closing_the_window_ends_a_hold(game):
    game.requests += [freeze, lambda world: pygame.event.post(pygame.event.Event(pygame.QUIT))]
    assert pygame.event.get(pygame.QUIT)
    assert not game.world.frozen


def test_no_clock_leaps_after_a_hold(game):
    def wait(world):
        original(time, "sleep")(HELD)

    def read():
        return [time.time(), time.monotonic(), time.perf_counter_ns() / 1e9, pygame.time.get_ticks() / 1000]

    pygame.init()
    clock, real = pygame.time.Clock(), original(time, "perf_counter")
    pygame.time.set_timer(pygame.USEREVENT, 100)
    game.requests += [freeze, wait, unfreeze]
    began, _, before = real(), clock.tick(), read()
    ticks = pygame.event.get(pygame.USEREVENT)
    dt, after = clock.tick(50), read()
    played = real() - began - HELD + 0.02
    assert 20 <= dt == clock.get_time() <= played * 1000
    assert all(0 <= late - early <= played for early, late in zip(before, after, strict=True))
    assert len(ticks) <= played / 0.1


def test_a_menu_in_a_world_that_was_deleted_and_made_again_is_followed(game):
    esper = game.esper
    esper.switch_world("level")
    esper.create_entity(1)
    esper.process()
    pygame.display.flip()
    esper.switch_world("default")
    esper.delete_world("level")
    esper.switch_world("level")
    esper.create_entity("Start")
    pygame.display.flip()
    assert game.in_mirror() == {1: {str: "Start"}}


def test_a_game_that_draws_from_a_second_world_is_left_in_the_one_that_it_processes(game):
    game.esper.create_entity(1)
    for _ in range(3):
        pygame.event.get()
        assert game.in_mirror() == {1: {int: 1}}
        game.esper.switch_world("default")
        game.esper.process()
        game.esper.switch_world("hud")
        game.esper.create_entity("score")
        pygame.display.flip()
