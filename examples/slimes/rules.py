import random

import pygame
import scores
from parts import Body, Gem, Player, Shot, Slime
from settings import (
    GEM_CHANCE,
    HEIGHT,
    PLAYER_SPEED,
    RELOAD_SECONDS,
    SHOT_SPEED,
    SLIME_SPEED,
    SPAWN_SECONDS,
    STUN_SECONDS,
    WIDTH,
)

import tecs

ARENA = pygame.Rect(0, 0, WIDTH, HEIGHT)

next_slime = 0.0
wounded = set()
shake = 0


def new_game(world):
    scores.score = 0
    wounded.clear()
    world.spawn(tecs.EntityKey("player"), tecs.Name("player"), Body(pygame.Vector2(ARENA.center)), Player())


def the_player(world):
    entity = world.by_key("player")
    return world.get(entity, Body), world.get(entity, Player)


def towards(start, goal):
    gap = goal - start
    return gap.normalize() if gap else gap


def steer(dt, world):
    keys = pygame.key.get_pressed()
    body, _ = the_player(world)
    body.vel.update(keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], keys[pygame.K_DOWN] - keys[pygame.K_UP])
    body.vel *= PLAYER_SPEED
    body.pos.update(min(max(body.pos.x, 0), WIDTH), min(max(body.pos.y, 0), HEIGHT))


def shoot(dt, world):
    body, player = the_player(world)
    player.reloading -= dt
    targets = [other.pos for _, other, slime in world.query(Body, Slime) if slime.stunned <= 0]
    if pygame.key.get_pressed()[pygame.K_SPACE] and player.reloading <= 0 and targets:
        player.reloading = RELOAD_SECONDS
        aim = towards(body.pos, min(targets, key=body.pos.distance_to))
        world.spawn(tecs.Name("shot"), Body(body.pos.copy(), aim * SHOT_SPEED), Shot(player.damage))


def spawn_slimes(dt, world):
    global next_slime
    next_slime -= dt
    if next_slime <= 0:
        next_slime = SPAWN_SECONDS * random.uniform(0.5, 1.5)
        pos = pygame.Vector2(random.choice([0, WIDTH]), random.randrange(HEIGHT))
        world.spawn(tecs.Name("slime"), Body(pos), Slime(random.choice([3, 3, 5])))


def chase(dt, world):
    goal = the_player(world)[0].pos
    for _, body, slime in world.query(Body, Slime):
        slime.stunned -= dt
        if slime.stunned > 0:
            body.vel.update(0, 0)
        else:
            body.vel = towards(body.pos, goal) * (SLIME_SPEED / slime.size)
    for _, body, _gem in world.query(Body, Gem):
        body.vel = towards(body.pos, goal) * PLAYER_SPEED
    # One of the wounded may shake off its stun early.
    if wounded and random.random() < dt / 4:
        wounded.pop().stunned = 0.0


def move(dt, world):
    for entity, body in world.query(Body):
        body.pos += body.vel * dt
        if world.has(entity, Shot) and not ARENA.collidepoint(body.pos):
            world.despawn(entity)


def hit(dt, world):
    spent = set()
    for entity, body, slime in world.query(Body, Slime):
        for shot_entity, shot_body, shot in world.query(Body, Shot):
            if shot_entity in spent or slime.stunned > 0 or body.pos.distance_to(shot_body.pos) > slime.radius():
                continue
            spent.add(shot_entity)
            world.despawn(shot_entity)
            slime.size -= shot.damage
            slime.stunned = STUN_SECONDS
            wounded.add(slime)
            if slime.size < 0:
                wounded.discard(slime)
                world.despawn(entity)
                scores.score += 10
                if random.random() < GEM_CHANCE:
                    world.spawn(tecs.Name("gem"), Body(body.pos.copy()), Gem())


def touch(dt, world):
    global shake
    body, player = the_player(world)
    for entity, other, _gem in world.query(Body, Gem):
        if body.pos.distance_to(other.pos) < 16:
            world.despawn(entity)
            player.damage = 3
    now = pygame.time.get_ticks()
    for _, other, slime in world.query(Body, Slime):
        if now > player.safe_until and body.pos.distance_to(other.pos) < slime.radius():
            player.lives -= 1
            player.safe_until = now + 1500
            shake = 12
    if player.lives <= 0:
        world.push_state("over")
