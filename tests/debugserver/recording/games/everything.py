"""Reads every kind of source, and prints each reading after the name of its topic."""

import asyncio
import dataclasses
import datetime
import enum
import glob
import json
import os
import pickle
import queue
import random
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path
from time import perf_counter

import attrs
import numpy as np
import pygame

import debugserver
import tecs


def show(topic, *values):
    print(topic, *map(repr, values))


def attempt(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__, str(error)


def clocks():
    show("time", time.time(), time.time_ns(), time.monotonic(), perf_counter(), time.process_time())
    show("time", time.localtime(), time.strftime("%c"), time.ctime(), time.gmtime(0).tm_year)
    now = datetime.datetime.now(datetime.UTC)
    show("time", now, datetime.datetime.now(), datetime.datetime.today(), datetime.date.today(), type(now))
    show("time", clock.tick(), clock.get_time(), clock.get_fps(), pygame.time.get_ticks(), pygame.time.wait(1))
    show("time", Stamped().at, threading.Event().wait(0.001))


@dataclasses.dataclass
class Stamped:
    at: float = dataclasses.field(default_factory=time.time)


def chance():
    show("chance", random.random(), random.Random().random(), world.random.random(), random.SystemRandom().random())
    show("chance", uuid.uuid4(), os.urandom(4), secrets.token_hex(4), np.random.default_rng().random())
    show("chance", np.random.random(), np.random.RandomState().random())
    random.seed()
    np.random.seed()
    show("chance", random.random(), np.random.random())


class Plain:
    def __init__(self, name):
        self.name = name


class Slotted:
    __slots__ = ("name",)

    def __init__(self, name):
        self.name = name


@dataclasses.dataclass(eq=False, slots=True)
class Unequal:
    name: int


@attrs.define(eq=False)
class Defined:
    name: int


class Sprite(pygame.sprite.Sprite):
    def __init__(self, name):
        super().__init__()
        self.name = name


@dataclasses.dataclass(frozen=True)
class Cell:
    x: int


@attrs.frozen
class Point:
    x: int


class Mixin:
    pass


class Pair(Mixin, tuple):
    pass


Colour = enum.Enum("Colour", "RED GREEN BLUE BLACK WHITE")


def sets():
    for kind in (Plain, Slotted, Unequal, Defined, Sprite):
        junk = [bytearray(os.getpid() % 97) for _ in range(os.getpid() % 13)]
        show("sets", [each.name for each in {kind(name) for name in range(12)}], len(junk) >= 0)
    show("sets", sum(Slotted(name) in {Slotted(0)} for name in range(1500)), [each.name for each in set(Colour)])
    show("sets", list({"ant", "bee", "cat", "dog", "eel", "fox"}))
    equal = [len({kind(1), kind(1)}) for kind in (Cell, Point)] + [len({Pair((1,)), Pair((1,))})]
    show("hashes", equal, attempt(hash, Stamped())[0], vars(next(iter({Plain(1)}))))


def events():
    owner = Plain("owner")
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_a, unicode="é"))
    pygame.event.post(pygame.event.Event(pygame.USEREVENT, owner=owner, pos=(1, 2)))
    show("input", pygame.event.peek(pygame.KEYDOWN))
    for event in pygame.event.get([pygame.KEYDOWN, pygame.USEREVENT]):
        show("input", event.type, {name: value is owner or value for name, value in event.dict.items()})
    show("input", pygame.event.poll().type, pygame.key.get_pressed()[pygame.K_a], pygame.key.get_mods())
    show("input", pygame.mouse.get_pos(), pygame.mouse.get_pressed(), attempt(pygame.joystick.Joystick, 0))
    show("input", pygame.display.Info().current_w, screen.get_size(), sound.play() is None, pygame.mixer.get_busy())
    until = pygame.time.get_ticks() + 5
    show("input", sum(1 for _ in iter(lambda: not pygame.event.get() and pygame.time.get_ticks() > until, True)))
    show("terminal", attempt(input), attempt(sys.stdin.readline), next(sys.stdin, None))


def threads():
    for inbox in (queue.Queue(), queue.SimpleQueue()):
        threading.Thread(target=lambda: inbox.put({"pid": os.getpid()})).start()  # noqa: B023
        show("threads", inbox.get(), attempt(inbox.get_nowait))
        inbox.put(mine := Plain("mine"))
        show("threads", inbox.get() is mine, inbox.empty())
    loaded = []
    loader = threading.Thread(target=lambda: (time.sleep(0.003), loaded.append("atlas")))
    loader.start()
    show("threads", sum(1 for _ in iter(lambda: time.sleep(0.001) or loader.is_alive(), False)), loaded)


def files():
    saves = Path("saves")
    show(
        "files", saves.exists(), os.path.isfile("best.json"), attempt(open, "missing.txt"), sorted(glob.glob("*.json"))
    )
    with open("best.json") as file:
        best = json.load(file)
    Path("best.json").write_text(json.dumps(best + 1))
    saves.mkdir(exist_ok=True)
    with open(saves / "log.txt", "a+") as log:
        log.write(f"{best}\n")
        log.seek(0)
        show("files", log.read(), log.name)
    (saves / "slot.tmp").write_bytes(pickle.dumps(Cell(best)))
    os.replace(saves / "slot.tmp", saves / "slot")
    shutil.copy(saves / "slot", saves / "backup")
    show(
        "files", pickle.loads((saves / "backup").read_bytes()), sorted(os.listdir(saves)), os.path.getmtime("best.json")
    )
    show("files", attempt(os.remove, "doomed.txt"), attempt(shutil.rmtree, "old") is None)
    world.save_snapshot(saves / "world.tecs")
    pygame.image.save(screen, str(saves / "shot.png"))
    show("files", pygame.image.load(saves / "shot.png").get_size(), (saves / "world.tecs").stat().st_size)
    np.savetxt(saves / "map.txt", [best, 2])
    show("files", np.loadtxt(saves / "map.txt"))
    with tempfile.NamedTemporaryFile("w+") as scratch, tempfile.TemporaryFile() as unnamed:
        show("files", scratch.write("abc"), unnamed.write(b"abcd"))
    database = sqlite3.connect("scores.db")
    with database:
        database.execute("create table if not exists scores (best)")
        database.execute("insert into scores values (?)", [best])
    show("files", database.execute("select * from scores").fetchall())
    database.close()


def sensor(scale):
    Path("sensor.log").touch()
    return {"reading": (os.getpid() * scale, 2**70, "é", b"\0"), "cell": Cell(os.getpid())}


def broken():
    raise TimeoutError(f"no answer to {os.getpid()}")


def outside():
    show("outside", debugserver.outside(sensor, 2), attempt(debugserver.outside, broken))


def reach_out():
    attempt(subprocess.run, [sys.executable, "-S", "-c", "open('child.log', 'a').write('x')"])
    with socket.socket() as client:
        attempt(client.connect, ("127.0.0.1", int(sys.argv[1])))


async def tick(name, seconds):
    for _ in range(2):
        await asyncio.sleep(seconds)
        show("asyncio", name, asyncio.get_running_loop().time())


async def tickers():
    await asyncio.gather(tick("slow", 0.005), tick("quick", 0.002))


pygame.init()
screen = pygame.display.set_mode((64, 48))
sound = pygame.mixer.Sound(buffer=bytes(40_000))
clock = pygame.time.Clock()
font = pygame.font.SysFont("serif", 20)
world = tecs.World()
for topic in (clocks, chance, sets, events, threads, files, outside):
    world.add_system(lambda dt, world, topic=topic: topic(), name=topic.__name__)
for _ in range(3):
    world.update(0.1)
reach_out()
asyncio.run(tickers())
pygame.quit()
sys.stdout.flush()
os._exit(0)
