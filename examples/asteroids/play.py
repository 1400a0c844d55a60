"""A level: flying, shooting and breaking rocks."""

import logging

import pygame
from pygame import Vector2

import tecs
from tecs import INACTIVE, EntityKey, Name, runif

from .components import Body, Bullet, Lifetime, Progress, Rock, Ship, Sprite
from .window import HEIGHT, WIDTH, Keyboard

log = logging.getLogger("asteroids")

UP = Vector2(0, -1)
CENTRE = Vector2(WIDTH, HEIGHT) / 2
TURN_SPEED = 240.0
THRUST = 320.0
DRAG = 0.55
"""The share of its speed that the ship keeps after a second."""
BULLET_SPEED = 480.0
RELOAD_SECONDS = 0.2
ROCK_RADIUS = {1: 13, 2: 26, 3: 46}
ROCK_POINTS = {1: 100, 2: 50, 3: 20}


def plugin(world: tecs.World) -> None:
    world.resources.add(Progress())
    # A covered level is paused, not disabled, so it is still drawn behind the overlay.
    world.create_state("level", on_enter=build_level, on_blur="pause", on_focus="resume")
    for system in (fly_ship, move, expire, shoot_rocks, crash_ship, finish_level):
        world.add_system(system, run_if=runif.in_state("level"))


def build_level(world: tecs.World) -> None:
    level = world.resources[Progress].level
    log.info("Level %d", level)
    _spawn_ship(world)
    for _ in range(2 + level):
        _spawn_rock(world, CENTRE + UP.rotate(world.random.uniform(0, 360)) * 250, size=3)


def fly_ship(dt: float, world: tecs.World) -> None:
    keyboard = world.resources[Keyboard]
    turn = keyboard.is_down(pygame.K_RIGHT, pygame.K_d) - keyboard.is_down(pygame.K_LEFT, pygame.K_a)
    thrusting = keyboard.is_down(pygame.K_UP, pygame.K_w)
    for entity, ship, body, sprite in world.query(Ship, Body, Sprite, exclude=INACTIVE):
        body.spin = turn * TURN_SPEED
        forward = UP.rotate(body.angle)
        body.vel = body.vel * DRAG**dt + forward * THRUST * dt * thrusting
        sprite.image = "ship thrusting" if thrusting else "ship"
        ship.shield = max(0.0, ship.shield - dt)
        ship.reload = max(0.0, ship.reload - dt)
        if keyboard.is_down(pygame.K_SPACE) and ship.reload == 0:
            ship.reload = RELOAD_SECONDS
            bullet = Body(body.pos + forward * body.radius, body.vel + forward * BULLET_SPEED)
            # As its children, a ship's bullets are lost with it.
            world.spawn(Name("bullet"), Bullet, bullet, Sprite("bullet"), Lifetime(0.9), parent=entity)


def move(dt: float, world: tecs.World) -> None:
    for _, body in world.query(Body, exclude=INACTIVE):
        body.pos += body.vel * dt
        body.pos.update(body.pos.x % WIDTH, body.pos.y % HEIGHT)
        body.angle = (body.angle + body.spin * dt) % 360


def expire(dt: float, world: tecs.World) -> None:
    for entity, lifetime in world.query(Lifetime, exclude=INACTIVE):
        lifetime.seconds -= dt
        if lifetime.seconds <= 0:
            world.despawn(entity)


def shoot_rocks(dt: float, world: tecs.World) -> None:
    for bullet, shot in world.query(Body, include=[Bullet], exclude=INACTIVE):
        for entity, rock, body in world.query(Rock, Body, exclude=INACTIVE):
            # `despawn` is false the second time, so two bullets cannot split one rock twice.
            if _touch(shot, body) and world.despawn(entity):
                world.despawn(bullet)
                world.resources[Progress].score += ROCK_POINTS[rock.size]
                _burst(world, body.pos, sparks=5 * rock.size)
                for _ in range(2 if rock.size > 1 else 0):
                    _spawn_rock(world, body.pos, rock.size - 1)
                break


def crash_ship(dt: float, world: tecs.World) -> None:
    rocks = world.query(Body, include=[Rock], exclude=INACTIVE)
    for entity, ship, body in world.query(Ship, Body, exclude=INACTIVE):
        if ship.shield == 0 and any(_touch(body, rock) for _, rock in rocks):
            progress = world.resources[Progress]
            progress.lives -= 1
            log.info("The ship is lost, with %d left", progress.lives)
            world.despawn(entity)
            _burst(world, body.pos, sparks=30)
            if progress.lives > 0:
                _spawn_ship(world)
            else:
                world.push_state("game over", data=f"You scored {progress.score:,} and reached level {progress.level}")


def finish_level(dt: float, world: tecs.World) -> None:
    if len(world.query(Rock)) == 0:
        world.resources[Progress].level += 1
        world.switch_state("level")  # Leaving despawns the old level, and entering builds the next.


def _spawn_ship(world: tecs.World) -> None:
    world.spawn(Name("ship"), EntityKey("player"), Ship(), Body(CENTRE.copy(), radius=12), Sprite("ship"))


def _spawn_rock(world: tecs.World, pos: Vector2, size: int) -> None:
    speed = world.random.uniform(60, 110) / size + 5 * world.resources[Progress].level
    velocity = UP.rotate(world.random.uniform(0, 360)) * speed
    body = Body(pos.copy(), velocity, ROCK_RADIUS[size], spin=world.random.uniform(-40, 40))
    world.spawn(Name("rock"), Rock(size), body, Sprite(f"rock {size}"))


def _burst(world: tecs.World, pos: Vector2, sparks: int) -> None:
    for _ in range(sparks):
        velocity = UP.rotate(world.random.uniform(0, 360)) * world.random.uniform(40, 180)
        lifetime = Lifetime(world.random.uniform(0.2, 0.7))
        world.spawn(Name("spark"), Body(pos.copy(), velocity), Sprite("spark"), lifetime)


def _touch(a: Body, b: Body) -> bool:
    return a.pos.distance_to(b.pos) < a.radius + b.radius
