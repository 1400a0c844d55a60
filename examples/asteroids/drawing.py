"""Draws each frame from the world alone, so the picture is right after any edit, load or rewind."""

import pygame

import tecs
from tecs import Disabled, Phase

from .art import ACCENT, DIM, INK, SHIELD, Art
from .components import Body, Menu, Progress, Ship, Sprite
from .window import HEIGHT, WIDTH, Window


def plugin(world: tecs.World) -> None:
    world.resources.add(Art(), persist=False)
    for system in (draw_space, draw_hud, draw_menus, show):
        world.add_system(system, phase=Phase.RENDER)


def draw_space(dt: float, world: tecs.World) -> None:
    screen, art = world.resources[Window].screen, world.resources[Art]
    screen.blit(art.sky)
    for _, body, sprite in world.query(Body, Sprite, exclude=[Disabled]):
        image = pygame.transform.rotozoom(art.images[sprite.image], -body.angle, 1)
        screen.blit(image, image.get_rect(center=body.pos))
    for _, body, ship in world.query(Body, Ship, exclude=[Disabled]):
        if ship.shield > 0:
            pygame.draw.aacircle(screen, SHIELD, body.pos, 26, width=1)


def draw_hud(dt: float, world: tecs.World) -> None:
    if "level" not in world.list_states():
        return
    screen, art, progress = world.resources[Window].screen, world.resources[Art], world.resources[Progress]
    _write(screen, art.small_font, f"Score {progress.score:,}", INK, midleft=(16, 26))
    _write(screen, art.small_font, f"Level {progress.level}", INK, center=(WIDTH / 2, 26))
    for life in range(min(progress.lives, 10)):
        screen.blit(art.images["ship"], (WIDTH - 50 - 32 * life, 6))


def draw_menus(dt: float, world: tecs.World) -> None:
    screen, art = world.resources[Window].screen, world.resources[Art]
    for _, menu in world.query(Menu, exclude=[Disabled]):
        screen.fill((110, 110, 130), special_flags=pygame.BLEND_RGB_MULT)
        _write(screen, art.title_font, menu.title, INK, center=(WIDTH / 2, 170))
        for index, item in enumerate(menu.items):
            text, colour = (f">  {item}  <", ACCENT) if index == menu.selected else (item, DIM)
            _write(screen, art.item_font, text, colour, center=(WIDTH / 2, 280 + 52 * index))
        _write(screen, art.small_font, menu.note, INK, center=(WIDTH / 2, HEIGHT - 70))


def show(dt: float, world: tecs.World) -> None:
    pygame.display.flip()


def _write(screen: pygame.Surface, font: pygame.Font, text: str, colour: str, **at: tuple[float, float]) -> None:
    image = font.render(text, True, colour)
    screen.blit(image, image.get_rect(**at))
