"""The game's picture and its keys, on a pygame display that opens no window."""

import os

import numpy as np
import pygame

import tecs
from debugserver.demo.components import Boss, Bullet, Camera, Drone, Health, Hunter, Pickup, Player, Position, Velocity
from debugserver.demo.movement import PLAYER_SPEED, heading
from debugserver.demo.spawning import FULL_HEALTH
from tecs import INACTIVE, Name, Phase

WIDTH, HEIGHT = 160, 120
ZOOM = 0.18
MOST_DRONES_DRAWN = 4_000

# The swarm is a glow: each cell of a coarse grid is brighter the more drones are in it.
CELL = 2
GLOW = np.array([(10, 10, 28), (62, 44, 140), (110, 64, 196), (176, 92, 226), (236, 150, 240), (255, 220, 255)], "u1")
SPRITES: tuple[tuple[type, int, int], ...] = (
    (Pickup, 0xFFD75F, 2),
    (Hunter, 0xFF6B4A, 2),
    (Boss, 0xFF2E63, 7),
    (Bullet, 0xFFFFFF, 1),
    (Player, 0x4DFFC3, 4),
)
TINTS = {"dead": 0xC04040, "pause": 0x707070, "menu": 0x303050, "cutscene": 0x6080C0}


def plugin(world: tecs.World) -> None:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    pygame.display.set_mode((WIDTH, HEIGHT))
    world.add_system(steer_by_keys, after=["steer_player"], before=["move"])
    world.add_system(draw, phase=Phase.RENDER)


def steer_by_keys(dt: float, world: tecs.World) -> None:
    """While an arrow key is held, it overrules the autopilot."""
    pygame.event.clear()
    held = pygame.key.get_pressed()
    dx, dy = held[pygame.K_RIGHT] - held[pygame.K_LEFT], held[pygame.K_DOWN] - held[pygame.K_UP]
    for _, velocity in world.query(Velocity, include=[Player], exclude=INACTIVE) if dx or dy else ():
        velocity.x, velocity.y = heading(dx, dy, 4 * PLAYER_SPEED)


def draw(dt: float, world: tecs.World) -> None:
    screen = pygame.display.get_surface()
    assert screen
    # The view leans towards the camera, and keeps the swarm's heart in sight.
    eye = next(((at.x / 2, at.y / 2) for _, at in world.query(Position, include=[Camera])), (0.0, 0.0))
    left, top = eye[0] - WIDTH / 2 / ZOOM, eye[1] - HEIGHT / 2 / ZOOM

    def dot(at: Position, colour: int, radius: int) -> None:
        x, y = (at.x - left) * ZOOM, (at.y - top) * ZOOM
        if -radius < x < WIDTH + radius and -radius < y < HEIGHT + radius:
            pygame.draw.circle(screen, colour, (x, y), radius)

    pygame.transform.scale(_swarm(world, left, top), (WIDTH, HEIGHT), screen)
    for kind, colour, radius in SPRITES:
        for _, position in world.query(Position, include=[kind]):
            dot(position, colour, radius)
    if tint := TINTS.get(world.peek_state() or ""):
        screen.fill(tint, special_flags=pygame.BLEND_MULT)
        for _, name, position in world.query(Name, Position, exclude=INACTIVE):
            if name.value == "herald":
                dot(position, 0xFFD75F, 3)
    for _, health in world.query(Health, include=[Player]):
        screen.fill(0x4DFFC3, (0, HEIGHT - 3, WIDTH * max(0, min(health.hp, FULL_HEALTH)) // FULL_HEALTH, 3))
    pygame.display.flip()


def _swarm(world: tecs.World, left: float, top: float) -> pygame.Surface:
    columns, rows = WIDTH // CELL, HEIGHT // CELL
    crowds = np.zeros(columns * rows, int)
    for _, position in world.query(Position, include=[Drone]).chunks():
        x = (position.x[:MOST_DRONES_DRAWN] - left) * (ZOOM / CELL)
        y = (position.y[:MOST_DRONES_DRAWN] - top) * (ZOOM / CELL)
        seen = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        crowds += np.bincount(y[seen].astype(int) * columns + x[seen].astype(int), minlength=len(crowds))
    pixels = GLOW.take(crowds, axis=0, mode="clip")
    return pygame.image.frombuffer(pixels.tobytes(), (columns, rows), "RGB").convert()
