"""A game that writes its values in every way there is. A comment names each line that a test expects."""

import random
import threading
from dataclasses import dataclass, field

import numpy as np
from pygame import Vector2

import tecs
from tecs import runif

FRAMES = 60


@dataclass
class Health:
    hp: int = 100

    def hurt(self, amount):
        self.hp -= amount  # method


@dataclass
class Body:
    at: Vector2 = field(default_factory=Vector2)
    bag: list = field(default_factory=lambda: [1, 2, 3, 4, 5])


class Heat(tecs.Packed):
    level: np.float32 = 0.0


class Burning(tecs.Tag): ...


@dataclass
class Late:
    count: int = 0


@dataclass
class Run:
    gold: int = 0


@dataclass
class Hit:
    amount: int


def heal(health, amount):
    health.hp += amount  # helper


def roll():
    first = 3
    return first + 4


def on_hit(event):
    world.require(player, Health).hp -= event.amount  # observer


def on_pause(world):
    world.require(player, Health).hp = 50  # hook


def combat(dt, world):
    health, frame = world.require(player, Health), world.frame
    if frame == 3:
        heal(health, 5)
    elif frame == 4:
        health.hurt(2)
    elif frame == 5:
        world.emit(0, Hit(10))
    elif frame == 6:
        health.hp -= (  # long
            roll() * 2  # A call in the middle of a statement.
        )
    elif frame == 7:
        for step in (1, 2):
            health.hp -= step  # twice
    elif frame == 8:
        world.set(player, Health(70))  # replaced
    elif frame == 10:
        world.push_state("pause")  # push
    elif frame == 11:
        world.pop_state()  # pop


def physics(dt, world):
    body, frame = world.require(player, Body), world.frame
    for _, heat in world.query(Heat).chunks():
        if frame in (20, 21):
            heat.level += 0.1  # column
        if frame == 22:
            np.multiply(heat.level, 2, out=heat.level)  # ufunc
    if frame == 23:
        body.at.x += 3  # vector field
    elif frame == 24:
        body.at.rotate_ip(90)  # vector method
    elif frame == 25:
        random.Random(1).shuffle(body.bag)  # library
    elif frame == 26:
        world.set(player, Burning)  # add
        world.resources[Run].gold += 7  # resource
    elif frame == 27:
        world.remove(player, Burning)  # remove
        world.defer(lambda world: setattr(world.resources[Run], "gold", 9))  # deferred
    elif frame == 28:
        banker = threading.Thread(target=pay_interest)
        banker.start()
        banker.join()


def pay_interest():
    world.resources[Run].gold += 1  # thread


def spikes(dt, world):
    if world.frame in (30, 40):
        victim = world.by_key("orc")
        world.require(victim, Health).hp = 0  # blow
        world.despawn(victim)  # despawn
        if world.frame == 30:
            world.spawn(tecs.EntityKey("orc"), Health(20))  # respawn
    elif world.frame == 45:
        world.push_state("shop")
        world.spawn(tecs.EntityKey("clerk"), Late())
    elif world.frame == 47:
        world.pop_state()  # leave
    elif world.frame == 50:
        world.despawn(ship)  # parent


world = tecs.World(seed=1)
world.create_state("game", on_blur="pause", on_focus="resume")
world.create_state("pause", on_enter=on_pause)
world.create_state("shop")
world.push_state("game")
world.resources.add(Run())  # new resource
player = world.spawn(tecs.EntityKey("player"), Health(), Body(), Heat())  # spawn
world.spawn(tecs.EntityKey("orc"), Health(30))  # orc
ship = world.spawn()
world.spawn(tecs.EntityKey("turret"), parent=ship)
world.observe(0, Hit, on_hit)
world.add_system(combat)
world.add_system(physics, run_if=runif.in_state("game"))
world.add_system(spikes)

while world.frame < FRAMES:
    world.update(1 / 60)
    if world.frame == 13:
        bonus = 11
        world.require(player, Health).hp += bonus  # loop
