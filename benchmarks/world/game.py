"""One whole game in each library: 20 systems over 2,000 object entities that spawn, catch effects and die.

It pauses for 10 frames in every 200. tecs pushes a state; a peer only skips its systems, which is its
quickest way. All numbers are integers, so the order of iteration cannot change the result.
"""

from collections.abc import Callable, Iterable
from dataclasses import make_dataclass
from functools import partial
from typing import Any

import esper
import snecs
import tcod.ecs

import tecs
from benchmarks.report import Row, duration, print_table
from benchmarks.world.operations import against
from benchmarks.world.timing import check_agreement, take_turns

LIFETIME = 200
BIRTHS = 10
EFFECT_FRAMES = 40


class Kinds:
    """The game's component classes, made anew for each library, since snecs needs a base class."""

    def __init__(self, *bases: type, register: Callable[[Any], Any] = lambda kind: kind) -> None:
        def define(name: str, *fields: str) -> Any:
            return register(make_dataclass(name, fields, bases=bases, slots=True))

        self.position, self.velocity = define("GamePosition", "x", "y"), define("GameVelocity", "x", "y")
        self.health, self.age = define("Health", "hp"), define("Age", "frames")
        self.effects = [define(f"Effect{number}", "left", "power") for number in range(5)]

    def newborn(self, serial: int) -> tuple[Any, ...]:
        return self.position(serial % 97, serial % 89), self.velocity(serial % 7, -2), self.health(1000), self.age(0)


PLAIN = Kinds()
SNECS = Kinds(snecs.Component, register=snecs.register_component)


def is_paused(frame: int) -> bool:
    return frame % 200 >= 190


class Game:
    """The rules that need no query. A subclass gives the library's calls, and its loops."""

    name: str
    kinds = PLAIN
    create: Callable[..., Any]
    add: Callable[[Any, Any], object]

    def __init__(self) -> None:
        self.born: list[Any] = []

    def give_birth(self) -> None:
        for _ in range(BIRTHS):
            self.born.append(self.create(*self.kinds.newborn(len(self.born))))

    def afflict(self) -> None:
        for number, effect in enumerate(self.kinds.effects):
            for handle in self.born[-BIRTHS * (30 * number + 1) :][: number + 1]:
                if len(self.born) >= BIRTHS * (30 * number + 1):
                    self.add(handle, effect(EFFECT_FRAMES, number))

    def systems(self) -> list[Callable[..., None]]:
        this: Any = self
        per_effect = [partial(each, e) for e in self.kinds.effects for each in (this.hurt, this.steer, this.wear_off)]
        return [self.give_birth, self.afflict, this.move, this.wrap, *per_effect, this.age]


class Tecs(Game):
    name = "tecs"

    def __init__(self) -> None:
        super().__init__()
        self.world = world = tecs.World()
        self.create, self.add = world.spawn, world.set
        world.create_state("game", on_blur="pause", on_focus="resume")
        world.create_state("pause")
        world.push_state("game")
        for system in self.systems():
            world.add_system(partial(lambda run, dt, world: run(), system), run_if=tecs.runif.in_state("game"))

    def play(self, frames: int) -> None:
        for frame in range(frames):
            if is_paused(frame) != (self.world.peek_state() == "pause"):
                self.world.push_state("pause") if is_paused(frame) else self.world.pop_state()
            self.world.update(1 / 60)

    def rows(self, *kinds: type) -> Any:
        return self.world.query(*kinds, exclude=tecs.INACTIVE)

    def move(self) -> None:
        for _, position, velocity in self.rows(PLAIN.position, PLAIN.velocity):
            position.x += velocity.x
            position.y += velocity.y

    def wrap(self) -> None:
        for _, position in self.rows(PLAIN.position):
            if position.y < 0:
                position.y += 100

    def hurt(self, kind: type) -> None:
        for _, effect, health in self.rows(kind, PLAIN.health):
            health.hp -= effect.power

    def steer(self, kind: type) -> None:
        for _, effect, velocity in self.rows(kind, PLAIN.velocity):
            velocity.x = effect.left % 3

    def wear_off(self, kind: type) -> None:
        for entity, effect in self.rows(kind):
            effect.left -= 1
            if not effect.left:
                self.world.remove(entity, kind)

    def age(self) -> None:
        for entity, age in self.rows(PLAIN.age):
            age.frames += 1
            if age.frames > LIFETIME:
                self.world.despawn(entity)

    def survivors(self) -> Iterable[Any]:
        return (row[1:] for row in self.world.query(PLAIN.position, PLAIN.health))


class Peer(Game):
    """The peers share their loops, since each can yield `(entity, components)`."""

    pairs: Callable[[Any, Any], Iterable[Any]]
    singles: Callable[[Any], Iterable[Any]]
    remove: Callable[[Any, Any], object]
    delete: Callable[[Any], object]

    def play(self, frames: int) -> None:
        systems = self.systems()
        for frame in range(frames):
            if not is_paused(frame):
                for system in systems:
                    system()

    def move(self) -> None:
        for _, (position, velocity) in self.pairs(self.kinds.position, self.kinds.velocity):
            position.x += velocity.x
            position.y += velocity.y

    def wrap(self) -> None:
        for _, position in self.singles(self.kinds.position):
            if position.y < 0:
                position.y += 100

    def hurt(self, kind: type) -> None:
        for _, (effect, health) in self.pairs(kind, self.kinds.health):
            health.hp -= effect.power

    def steer(self, kind: type) -> None:
        for _, (effect, velocity) in self.pairs(kind, self.kinds.velocity):
            velocity.x = effect.left % 3

    def wear_off(self, kind: type) -> None:
        over = []
        for entity, effect in self.singles(kind):
            effect.left -= 1
            if not effect.left:
                over.append(entity)
        for entity in over:
            self.remove(entity, kind)

    def age(self) -> None:
        dead = []
        for entity, age in self.singles(self.kinds.age):
            age.frames += 1
            if age.frames > LIFETIME:
                dead.append(entity)
        for entity in dead:
            self.delete(entity)

    def survivors(self) -> Iterable[Any]:
        return (components for _, components in self.pairs(self.kinds.position, self.kinds.health))


class EsperGame(Peer):
    name = "esper"

    def __init__(self) -> None:
        super().__init__()
        esper.clear_database()
        self.create, self.add, self.remove = esper.create_entity, esper.add_component, esper.remove_component
        self.delete = partial(esper.delete_entity, immediate=True)
        self.pairs, self.singles = esper.get_components, esper.get_component


class SnecsGame(Peer):
    name = "snecs"
    kinds = SNECS

    def __init__(self) -> None:
        super().__init__()
        world = snecs.World()
        self.create = lambda *components: snecs.new_entity(components, world)
        self.add, self.remove = partial(snecs.add_component, world=world), partial(snecs.remove_component, world=world)
        self.delete = partial(snecs.delete_entity_immediately, world=world)
        self.pairs = lambda *kinds: snecs.Query(kinds, world).compile()
        self.singles = lambda kind: ((entity, one) for entity, (one,) in snecs.Query((kind,), world))


class TcodGame(Peer):
    name = "tcod-ecs"

    def __init__(self) -> None:
        super().__init__()
        registry = tcod.ecs.Registry()
        self.create = lambda *components: registry.new_entity({type(each): each for each in components})
        self.add = lambda entity, component: entity.components.__setitem__(type(component), component)
        self.remove = lambda entity, kind: entity.components.__delitem__(kind)
        self.delete = tcod.ecs.Entity.clear
        self.pairs = lambda *kinds: enumerate(registry.Q[kinds])
        self.singles = lambda kind: registry.Q[tcod.ecs.Entity, kind]


def run(quick: bool) -> None:
    stretch, rounds = (60, 1) if quick else (200, 10)
    games: dict[str, Any] = {make.name: make() for make in (Tecs, EsperGame, SnecsGame, TcodGame)}
    stretches = take_turns({name: partial(game.play, stretch) for name, game in games.items()}, rounds)
    frames = stretch * rounds
    times = {name: sum(each) / frames for name, each in stretches.items()}
    survivors = {name: sorted((p.x, p.y, h.hp) for p, h in game.survivors()) for name, game in games.items()}
    check_agreement("the whole game", {name: tuple(each) for name, each in survivors.items()})
    ours = times.pop(Tecs.name)
    peers = ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items())
    best = min(times.values())
    measured = f"{duration(ours)} a frame, {against(best / ours)} ({peers})"
    print_table("A whole game", [Row(f"{frames:,} frames", measured, "3.5× faster", ours * 3.5 <= best)])
