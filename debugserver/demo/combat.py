"""Shooting, collisions, loot and death."""

import logging
import math
from collections import Counter
from functools import partial

import numpy as np

import tecs
from debugserver.demo.components import (
    Bag,
    Boss,
    Bullet,
    Enemy,
    Health,
    Hunter,
    Item,
    Killed,
    Lifetime,
    Pickup,
    Player,
    Position,
    Scene,
    Score,
    Velocity,
    Weapon,
)
from debugserver.demo.movement import heading
from debugserver.demo.spawning import FULL_HEALTH
from tecs import INACTIVE, Name, runif

log = logging.getLogger("demo")

REACH = 8.0
"""Two things this close have collided."""
BULLET_SPEED = 300.0
POTION_HEALTH = 30
LOOT_CHANCE = 0.08


def plugin(world: tecs.World) -> None:
    for system in (shoot, hit_enemies, ram_player, collect_loot, drink_potion, bury_enemies, bury_player):
        world.add_system(system, after=["move"], run_if=runif.in_state("game"))
    world.observe(0, Killed, partial(score_kill, world))
    world.observe(0, Killed, partial(drop_loot, world))


def shoot(dt: float, world: tecs.World) -> None:
    """Fire at the nearest hunter."""
    hunters = world.query(Position, include=[Hunter], exclude=INACTIVE)
    for _, weapon, muzzle in world.query(Weapon, Position, exclude=INACTIVE):
        weapon.cooldown = max(0.0, weapon.cooldown - dt)
        if weapon.cooldown == 0 and len(hunters) > 0:
            weapon.target, target = min(hunters, key=lambda hunter: _distance(muzzle, hunter[1]))
            velocity = Velocity(*heading(target.x - muzzle.x, target.y - muzzle.y, BULLET_SPEED))
            world.spawn(Name("bullet"), Bullet(weapon.damage), Position(muzzle.x, muzzle.y), velocity, Lifetime())
            weapon.cooldown = weapon.reload


def hit_enemies(dt: float, world: tecs.World) -> None:
    bullets = [(e, shot.damage, at.x, at.y) for e, shot, at in world.query(Bullet, Position, exclude=INACTIVE)]
    if not bullets:
        return
    left, right = min(x for _, _, x, _ in bullets) - REACH, max(x for _, _, x, _ in bullets) + REACH
    for _, position, health in world.query(Position, Health, include=[Enemy], exclude=INACTIVE).chunks():
        # One pass over the whole swarm finds the few that are near any bullet.
        near = np.flatnonzero((position.x > left) & (position.x < right))
        near_x, near_y = position.x[near], position.y[near]
        for bullet, damage, x, y in bullets:
            hit = near[(abs(near_x - x) < REACH) & (abs(near_y - y) < REACH)]
            if len(hit) > 0 and world.despawn(bullet):  # False if the bullet is spent already.
                health.hp[hit[0]] = max(0, int(health.hp[hit[0]]) - damage)


def ram_player(dt: float, world: tecs.World) -> None:
    for _, ship, health in world.query(Position, Health, include=[Player], exclude=INACTIVE):
        for entity, hunter, position in world.query(Hunter, Position, exclude=INACTIVE):
            if _distance(ship, position) < REACH and world.despawn(entity):
                health.hp = max(0, health.hp - hunter.damage)
                log.info("A hunter rams the player, who has %d hp left", health.hp)


def collect_loot(dt: float, world: tecs.World) -> None:
    for _, ship, bag in world.query(Position, Bag, exclude=INACTIVE):
        for entity, pickup, position in world.query(Pickup, Position, exclude=INACTIVE):
            if _distance(ship, position) < REACH and world.despawn(entity):
                counts = Counter({item.name: item.count for item in bag.items})
                counts[pickup.item] += 1
                bag.items = [Item(name, count) for name, count in counts.items()]
                log.info("The player picks up a %s", pickup.item)


def drink_potion(dt: float, world: tecs.World) -> None:
    for _, health, bag in world.query(Health, Bag, exclude=INACTIVE):
        for item in bag.items:
            if item.name == "potion" and item.count > 0 and 0 < health.hp < FULL_HEALTH / 4:
                item.count -= 1
                health.hp += POTION_HEALTH
                log.warning("The player is low on health, and drinks a potion")


def bury_enemies(dt: float, world: tecs.World) -> None:
    for ids, health in world.query(Health, include=[Enemy], exclude=INACTIVE).chunks():
        for entity in ids[health.hp <= 0].tolist():
            world.emit(0, Killed(entity))
            world.despawn(entity)


def bury_player(dt: float, world: tecs.World) -> None:
    for entity, health in world.query(Health, include=[Player], exclude=INACTIVE):
        if health.hp <= 0:
            score = world.resources[Score]
            score.deaths += 1
            log.error("The player dies with %d points", score.points)
            world.despawn(entity)
            world.push_state("dead", data=Scene())
            return


def score_kill(world: tecs.World, event: Killed) -> None:
    hunter, score = world.get(event.entity, Hunter), world.resources[Score]
    score.kills += 1
    score.points += hunter.points if hunter else 1
    score.best = max(score.best, score.points)
    if world.has(event.entity, Boss):
        log.info("The swarm queen is slain")


def drop_loot(world: tecs.World, event: Killed) -> None:
    position = world.get(event.entity, Position)
    if position is not None and world.random.random() < LOOT_CHANCE:
        item = world.random.choice(["gem", "gem", "potion"])
        world.spawn(Name(item), Pickup(item), Position(position.x, position.y), Lifetime(10))


def _distance(a: Position, b: Position) -> float:
    return math.hypot(a.x - b.x, a.y - b.y)
