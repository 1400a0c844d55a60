"""A turn-based game for the terminal: `python examples/dungeon.py`.

It waits for your keys, using no CPU, and still answers `tecs-inspect` and `tecs-debug` meanwhile: see
`play`. One `world.update` is one turn, so `step` passes a turn and `rewind` takes turns back.
"""

import argparse
import contextlib
import queue
import sys
import threading
from collections import deque
from dataclasses import dataclass, field

import tecs
from debugserver import DebugServer
from tecs import INACTIVE, EntityKey, Name, Phase, runif

ROOM = [
    "###############################",
    "#.........#...................#",
    "#.........#.....###.....###...#",
    "#...............#.........#...#",
    "#.........#.....#.........#...#",
    "#####.#####.....###.....###...#",
    "#.............................#",
    "###############################",
]
START = (2, 2)
MOVES = {"w": (0, -1), "a": (-1, 0), "s": (0, 1), "d": (1, 0)}
KEYS = "w a s d move or attack, . waits, q quits. Type one key or several, then Enter."
FULL_HEALTH = 20
SIGHT = 7


@dataclass
class Position:
    x: int
    y: int


@dataclass
class Glyph:
    char: str


@dataclass
class Fighter:
    hp: int
    damage: int


class Monster(tecs.Tag): ...


class Potion(tecs.Tag): ...


class Stairs(tecs.Tag): ...


@dataclass
class Story:
    depth: int = 1
    news: list[str] = field(default_factory=list)


class Keys(deque[str]):
    """The keys that were typed and not played yet, one for each turn."""


def create_world(seed: int | None) -> tecs.World:
    world = tecs.World(seed=seed)
    world.register(Position, Glyph, Fighter, Monster, Potion, Stairs)
    world.resources.add(Story())
    world.resources.add(Keys(), persist=False)
    world.create_state("floor", on_enter=build_floor, on_blur="pause", on_focus="resume")
    world.create_state("dead")
    world.add_system(start, phase=Phase.STARTUP)
    world.add_system(play_key, phase=Phase.PRE_UPDATE)
    for system in (take_stairs, drink_potion, move_monsters):
        world.add_system(system, run_if=runif.in_state("floor", settled=True))
    return world


def start(dt: float, world: tecs.World) -> None:
    world.resources.add(Story())
    # With no state's tag, the hero outlives every floor.
    hero = (Name("hero"), EntityKey("player"), Glyph("@"), Position(*START), Fighter(FULL_HEALTH, damage=3))
    world.spawn(*hero, state=None)
    world.switch_state("floor")


def build_floor(world: tecs.World) -> None:
    depth = world.resources[Story].depth
    far = [(x, y) for y, row in enumerate(ROOM) for x, tile in enumerate(row) if tile == "." and x > 8]
    spots = (Position(*spot) for spot in world.random.sample(far, len(far)))
    world.spawn(Name("stairs"), EntityKey("stairs"), Stairs, Glyph(">"), next(spots))
    world.spawn(Name("potion"), Potion, Glyph("!"), next(spots))
    for _ in range(min(2 + depth, 20)):
        name, hp, damage = world.random.choice([("rat", 3, 1), ("goblin", 6, 2), ("troll", 9, 3)][: depth + 1])
        world.spawn(Name(name), Monster, Glyph(name[0]), Fighter(hp, damage), next(spots))


def play_key(dt: float, world: tecs.World) -> None:
    keys, story = world.resources[Keys], world.resources[Story]
    key = keys.popleft() if keys else "."
    story.news.clear()
    if world.peek_state() == "dead" and key == "r":
        world.pop_state()
        start(dt, world)
    elif world.peek_state() == "floor" and key in MOVES and (hero := world.by_key("player")):
        position, (dx, dy) = world.require(hero, Position), MOVES[key]
        target = Position(position.x + dx, position.y + dy)
        if monster := find(world, Monster, target):
            attack(world, hero, monster)
        elif is_floor(target):
            world.set(hero, target)


def take_stairs(dt: float, world: tecs.World) -> None:
    if (hero := world.by_key("player")) and find(world, Stairs, world.require(hero, Position)):
        story = world.resources[Story]
        story.depth += 1
        story.news.append("You go down the stairs.")
        world.set(hero, Position(*START))
        world.switch_state("floor")


def drink_potion(dt: float, world: tecs.World) -> None:
    if (hero := world.by_key("player")) and (potion := find(world, Potion, world.require(hero, Position))):
        world.despawn(potion)
        world.require(hero, Fighter).hp = FULL_HEALTH
        world.resources[Story].news.append("You drink the potion, and feel whole again.")


def move_monsters(dt: float, world: tecs.World) -> None:
    if not (hero := world.by_key("player")):
        return
    goal = world.require(hero, Position)
    for monster, position in world.query(Position, include=[Monster, Fighter], exclude=INACTIVE):
        if distance(position, goal) == 1:
            if attack(world, monster, hero):
                world.push_state("dead")
                return
        elif distance(position, goal) <= SIGHT:
            steps = [Position(position.x + dx, position.y + dy) for dx, dy in MOVES.values()]
            free = [step for step in steps if is_floor(step) and not find(world, Monster, step)]
            world.set(monster, min([position, *free], key=lambda step: distance(step, goal)))


def attack(world: tecs.World, attacker: int, victim: int) -> bool:
    """Strike once, and say whether the victim died."""
    fighter = world.require(victim, Fighter)
    fighter.hp -= world.require(attacker, Fighter).damage
    died = fighter.hp <= 0 and world.despawn(victim)
    who, whom = (world.get(each, Name) or Name("stranger") for each in (attacker, victim))
    world.resources[Story].news.append(f"The {who.value} {'kills' if died else 'hits'} the {whom.value}.")
    return died


def find(world: tecs.World, tag: type[tecs.Tag], spot: Position) -> int | None:
    return next((entity for entity, position in world.query(Position, include=[tag]) if position == spot), None)


def is_floor(spot: Position) -> bool:
    return 0 <= spot.y < len(ROOM) and 0 <= spot.x < len(ROOM[0]) and ROOM[spot.y][spot.x] == "."


def distance(a: Position, b: Position) -> int:
    return abs(a.x - b.x) + abs(a.y - b.y)


def draw(world: tecs.World) -> None:
    """Not a system, so that `step 1000` does not print a thousand screens."""
    things = sorted(world.query(Position, Glyph), key=lambda row: world.has(row[0], Fighter))
    glyphs = {(position.x, position.y): glyph.char for _, position, glyph in things}
    rows = ["".join(glyphs.get((x, y), tile) for x, tile in enumerate(row)) for y, row in enumerate(ROOM)]
    story, hero = world.resources[Story], world.by_key("player")
    hp = world.require(hero, Fighter).hp if hero else 0
    status = f"Depth {story.depth}   HP {hp}/{FULL_HEALTH}   Turn {world.frame}"
    advice = "You are dead. r starts again, q quits." if world.peek_state() == "dead" else KEYS
    if world.frozen:
        advice = f"Frozen by the debugger. Keys that wait for `step` or `unfreeze`: {len(world.resources[Keys])}."
    print("", *rows, status, *story.news, advice, sep="\n", end="\n> ", flush=True)


def read_lines(inbox: queue.SimpleQueue[str | None]) -> None:
    # Unbuffered, because Python cannot exit cleanly while a thread holds the lock of `sys.stdin`.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            inbox.put(line.decode(errors="ignore").lower())
    inbox.put("q")


def play(world: tecs.World, server: DebugServer) -> None:
    """Block on one queue, which gets the player's lines and a `None` whenever the debugger has work."""
    inbox: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    server.on_request = lambda: inbox.put(None)
    threading.Thread(target=read_lines, args=[inbox], daemon=True).start()
    keys = world.resources[Keys]
    world.update(1)
    draw(world)
    while "q" not in (line := inbox.get() or ""):
        keys.extend(key for key in line if key in "wasd.r")
        changed = server.poll()
        while keys and not world.frozen:
            world.update(1)
            changed = True
        if changed or line:
            draw(world)


def main() -> None:
    parser = argparse.ArgumentParser(description="A small dungeon.")
    parser.add_argument("--seed", type=int, help="the same seed gives the same dungeon")
    world = create_world(parser.parse_args().seed)
    with contextlib.suppress(KeyboardInterrupt), DebugServer(world, name="dungeon") as server:
        play(world, server)


if __name__ == "__main__":
    main()
