"""How everything moves. No system here asks about the stack: `exclude=INACTIVE` is all that a pause needs."""

import math

import numpy as np

import tecs
from debugserver.demo.components import Arena, Drone, Hunter, Lifetime, Pickup, Player, Position, Velocity
from tecs import INACTIVE

PLAYER_SPEED = 50.0
PATROL_RADIUS = 180.0


def plugin(world: tecs.World) -> None:
    for system in (steer_player, steer_hunters, turn_swarm, move, expire):
        world.add_system(system)


def heading(dx: float, dy: float, speed: float) -> tuple[float, float]:
    """A velocity of that speed, along that direction."""
    angle = math.atan2(dy, dx)
    return speed * math.cos(angle), speed * math.sin(angle)


def steer_player(dt: float, world: tecs.World) -> None:
    """The autopilot: go for the nearest pickup, or else patrol in a circle."""
    pickups = [(spot.x, spot.y) for _, spot in world.query(Position, include=[Pickup], exclude=INACTIVE)]
    for _, position, velocity in world.query(Position, Velocity, include=[Player], exclude=INACTIVE):
        here = (position.x, position.y)
        ahead = math.atan2(position.y, position.x) + 0.3
        patrol = (PATROL_RADIUS * math.cos(ahead), PATROL_RADIUS * math.sin(ahead))
        x, y = min(pickups, key=lambda spot: math.dist(spot, here), default=patrol)
        velocity.x, velocity.y = heading(x - position.x, y - position.y, PLAYER_SPEED)


def steer_hunters(dt: float, world: tecs.World) -> None:
    for _, target in world.query(Position, include=[Player], exclude=INACTIVE):
        x, y = target.x, target.y
        for _, hunter, position, velocity in world.query(Hunter, Position, Velocity, exclude=INACTIVE):
            velocity.x, velocity.y = heading(x - position.x, y - position.y, hunter.speed)


def turn_swarm(dt: float, world: tecs.World) -> None:
    """Turn every drone's velocity a little, so that each flies a circle."""
    drones = world.query(Velocity, include=[Drone], exclude=INACTIVE)
    if len(drones) == 0:
        return
    arena = world.resources[Arena]
    arena.angle += arena.spin * dt
    cos, sin = np.cos(arena.spin * dt), np.sin(arena.spin * dt)
    for _, velocity in drones.chunks():
        sideways = velocity.x * sin
        velocity.x *= cos
        velocity.x -= velocity.y * sin
        velocity.y *= cos
        velocity.y += sideways


def move(dt: float, world: tecs.World) -> None:
    for _, position, velocity in world.query(Position, Velocity, exclude=INACTIVE).chunks():
        position.x += velocity.x * dt
        position.y += velocity.y * dt


def expire(dt: float, world: tecs.World) -> None:
    for ids, lifetime in world.query(Lifetime, exclude=INACTIVE).chunks():
        lifetime.seconds -= dt
        world.despawn_many(ids[lifetime.seconds <= 0])
