import base64
import io
import random

import pygame
import pytest

from debugserver.commands import window
from tests.debugserver.harness import Health


def decoded(shot):
    picture = pygame.image.load(io.BytesIO(base64.b64decode(shot["png"])))
    assert picture.get_size() == (shot["width"], shot["height"])
    return picture


@pytest.mark.parametrize("order", ["clear update draw flip", "clear draw update flip", "draw flip clear update"])
def test_the_picture_is_whole_and_shows_the_last_change_wherever_the_loop_draws(world, display, loop, game, order):
    steps = {
        "clear": lambda: display.fill("black"),
        "update": lambda: world.update(1 / 60),
        "draw": lambda: display.fill((world.require(world.by_key("player"), Health).hp, 100, 200)),
        "flip": lambda: pygame.display.flip(),
    }
    loop(lambda: [steps[name]() for name in order.split()])
    game.step(3)
    game.set("player", "Health.hp", 50)
    shot = game.screenshot()
    assert (decoded(shot).get_at((5, 5)), shot["frame"]) == ((50, 100, 200, 255), 3)
    game.unfreeze()
    assert decoded(game.screenshot()).get_at((5, 5)) == (50, 100, 200, 255)


def test_a_game_that_draws_no_more_gives_what_it_last_showed(world, display, loop, game):
    display.fill("red")
    pygame.display.flip()
    loop(lambda: world.update(1 / 60))
    assert decoded(game.screenshot()).get_at((0, 0)) == pygame.Color("red")


def test_a_watch_sends_each_new_picture(world, display, loop, game):
    def turn():
        display.fill("black")
        world.update(1 / 60)
        display.fill((world.frame + 1, 0, 0))
        pygame.display.flip()

    loop(turn)
    pictures = game.watch("screenshot", width=1, raw=True, hz=100)
    assert base64.b64decode(next(pictures)["rgb"]) == bytes([1, 0, 0])
    game.step()
    assert base64.b64decode(next(pictures)["rgb"]) == bytes([2, 0, 0])


@pytest.mark.filterwarnings("ignore:The depth argument")  # Only classic pygame still heeds it.
@pytest.mark.parametrize("depth", [32, 24, 16])
def test_every_pixel_is_the_displays_own(display, server, depth):
    surface = pygame.display.set_mode((33, 17), depth=depth)
    noise = random.Random(1).randbytes(33 * 17 * 3)
    surface.blit(pygame.image.frombuffer(noise, (33, 17), "RGB"), (0, 0))
    with server.client() as game:
        assert pygame.image.tobytes(decoded(game.screenshot()), "RGB") == pygame.image.tobytes(surface, "RGB")


def test_it_scales_down_by_averaging_and_never_up(display, server):
    for x in range(0, 64, 2):
        display.fill((200, 100, 0), (x, 0, 1, 48))
    with server.client() as game:
        small = game.screenshot(16)
        assert (small["height"], small["display"], decoded(small).get_at((3, 3))) == (12, [64, 48], (100, 50, 0, 255))
        assert [game.screenshot(**size)["width"] for size in ({"width": 999}, {"width": 60, "height": 6})] == [64, 8]


def test_a_picture_that_would_not_fit_in_a_reply_is_scaled_until_it_does(display, server, monkeypatch):
    monkeypatch.setattr(window, "MAX_REPLY_BYTES", 4_000)
    display.blit(pygame.image.frombuffer(random.Random(1).randbytes(64 * 48 * 3), (64, 48), "RGB"), (0, 0))
    with server.client() as game:
        shot = game.screenshot()
    assert 2_000 < len(shot["png"]) < 4_000
    assert decoded(shot).get_width() < shot["display"][0]
