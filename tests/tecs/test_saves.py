import enum
import math
import random
import subprocess
import sys
from collections import deque
from dataclasses import dataclass, make_dataclass
from typing import Any

import attrs
import msgspec
import numpy as np
import pygame
import pytest

import tecs
from tecs import Disabled, Paused, Phase, SnapshotError, runif
from tecs.introspect import View
from tecs.snapshot.format import VERSION
from tests.tecs import sample_game
from tests.tecs.parts import Enemy, Health, Position, Stats, game_world, heard, states_of
from tests.tecs.sample_game import Dice, Hero, Score


@dataclass
class Box:
    value: Any = None


def reloaded(component, *known):
    """The component as a new world gets it from a save, where its class is `known[0]` if given."""
    world, other = tecs.World(), tecs.World()
    entity = world.spawn(component)
    kind = known[0] if known else type(component)
    other.register(kind)
    other.load_snapshot(world.save_snapshot())
    return other.require(entity, kind)


def check_is_the_sample(world):
    player, actor, menu = map(world.by_key, ("player", "actor", "menu"))
    assert (world.list_states(), len(world), world.frame) == (["game", "cutscene", "pause"], 7, 1)
    assert [(e, states_of(world, e)) for e in (player, actor, menu)] == [
        (3, ["game"]),
        (7, ["cutscene"]),
        (8, ["pause"]),
    ]
    hero, expected = world.get(player, Hero), sample_game.hero()
    assert hero == expected
    assert list(map(type, hero.anything)) == list(map(type, expected.anything))
    assert (world.get(player, Position), world.get(player, Health)) == (Position(1, 2), Health(7.5))
    assert [stats for _, stats in world.query(Stats, include=[Enemy])] == [Stats(n, 0, True, 0.5) for n in (1, 2, 3)]
    assert world.random.random() == random.Random(5).random()
    assert (world.has(player, Disabled), world.has(actor, Paused)) == (True, True)
    world.pop_state()
    world.update(1)
    assert (world.is_alive(menu), world.has(actor, Paused), world.has(player, Disabled)) == (False, False, True)
    world.pop_state()
    world.commit()
    assert (world.is_alive(actor), world.has(player, Disabled), world.resources[Score]) == (
        False,
        False,
        Score(30, [1]),
    )


def test_a_save_from_another_process_resumes_whatever_order_states_were_created_in(tmp_path):
    code = "import sys, tests.tecs.sample_game as game; game.paused_over_a_cutscene().save_snapshot(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, tmp_path / "slot 1"], check=True, cwd=sample_game.SAMPLES.parents[2])
    world = sample_game.empty_world(("pause", "game", "cutscene"))
    world.load_snapshot(tmp_path / "slot 1")
    check_is_the_sample(world)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_sample_of_every_format_version_loads(version):
    world = sample_game.empty_world()
    world.load_snapshot(sample_game.SAMPLES / f"version-{version}.tecs")
    check_is_the_sample(world)


@pytest.mark.parametrize(
    "value",
    [
        np.arange(6, dtype=np.float32).reshape(2, 3).T,
        np.array(["ab", "c"]),
        np.array(2.5),
        np.zeros((0, 2), np.uint8),
        np.array([(1, [2.0, 3.0])], [("id", "i2"), ("at", "f4", (2,))]),
        np.array([{1}, None]),
        np.float64(1.5),
        np.bool_(True),
    ],
)
def test_numpy_values_load_with_their_dtype(value):
    loaded = reloaded(Box(value)).value
    assert (type(loaded), loaded.dtype, loaded.shape) == (type(value), value.dtype, value.shape)
    assert np.array_equal(loaded, value)
    assert isinstance(loaded, np.generic) or loaded.flags.writeable


@pytest.mark.parametrize("value", [pygame.Vector3(0.1, 2, 3), pygame.FRect(0.5, 1, 2, 3), pygame.Color(1, 2, 3, 4)])
def test_pygame_values_need_no_codec(value):
    assert (reloaded(Box(value)).value, reloaded(value)) == (value, value)


def test_numbers_load_as_they_were_whatever_the_annotation():
    kind = make_dataclass("Numbers", [("whole", int), ("real", float), ("lost", float)])
    loaded = reloaded(kind(7.5, 7, math.nan))
    assert (repr(loaded.whole), repr(loaded.real), math.isnan(loaded.lost)) == ("7.5", "7", True)


def test_loading_does_not_convert_fields_a_second_time():
    @dataclass
    class Doubled:
        hp: int

        def __post_init__(self):
            self.hp *= 2
            self.timer = 0

    @attrs.define
    class Converted:
        _hp: int = attrs.field(converter=lambda hp: hp * 2)

    class Packet(msgspec.Struct):
        hp: int

        def __post_init__(self):
            self.hp *= 2

    doubled = Doubled(1)
    doubled.timer = 5
    assert vars(reloaded(doubled)) == {"hp": 2, "timer": 5}
    assert (reloaded(Converted(1))._hp, reloaded(Packet(1)).hp) == (2, 2)


def test_post_init_remakes_an_attribute_that_cannot_be_saved():
    @dataclass
    class Sprite:
        size: int
        items: list

        def __post_init__(self):
            self.image = pygame.Surface((self.size, self.size))
            self.hp = 100
            self.items.append("sword")

    sprite = Sprite(3, [])
    sprite.hp = 1
    loaded = reloaded(sprite)
    assert (loaded.image.get_size(), loaded.hp, loaded.items) == ((3, 3), 1, ["sword"])
    sprite.on_hit = print
    with pytest.raises(SnapshotError, match=r"Sprite\.on_hit"):
        reloaded(sprite)


def test_state_behind_slots_properties_and_cached_hashes_loads_as_it_was():
    class Cooling:
        __slots__ = ("heat",)

    @dataclass
    class Tile(Cooling):
        x: int = property(lambda self: self._x, lambda self, x: setattr(self, "_x", x * 32))

    @attrs.frozen(cache_hash=True)
    class Spot:
        name: str

    tile = Tile(1)
    tile.heat = 5
    assert (reloaded(tile).x, reloaded(tile).heat) == (32, 5)
    assert reloaded(Spot("a")) in {Spot("a")}


class Heading(pygame.Vector2):
    pass


def test_a_subclass_of_a_pygame_type_keeps_its_attributes_and_a_name_may_clash(world, keep):
    color = make_dataclass("Color", ["value"])
    heading = Heading(1, 2)
    heading.turns = [3]
    entity = world.spawn(heading, color(pygame.Color("red")))
    load = keep(world)
    heading.x = heading.turns[0] = 9
    load()
    assert (world.get(entity, Heading), world.get(entity, Heading).turns) == ((1, 2), [3])
    assert world.get(entity, color).value == pygame.Color("red")


def test_the_save_fails_if_the_load_would(world):
    class Living(msgspec.Struct):
        hp: int

        def __post_init__(self):
            assert self.hp > 0

    entity = world.spawn(Box(Dice(6)))
    world.register_codec(Dice, lambda dice: dice.sides, lambda data: Dice(*data))
    with pytest.raises(SnapshotError, match=r"would not load.*Box\.value"):
        world.save_snapshot()
    world.despawn(entity)
    world.spawn(Living(1))
    world.get(world.spawn(Living(1)), Living).hp = 0
    with pytest.raises(SnapshotError, match=r"would not load.*Living"):
        world.save_snapshot()


@pytest.mark.parametrize("before", [(), (tecs.Packed,)])
@pytest.mark.parametrize("after", [(), (tecs.Packed,)])
def test_an_added_field_takes_its_default_and_a_removed_one_is_ignored(before, after):
    def unit(bases, annotations, **defaults):
        return dataclass(type("Unit", bases, {"__annotations__": annotations, **defaults}))

    old, new = unit(before, {"gone": int, "kept": int}), unit(after, {"kept": float, "added": int}, added=4)
    assert reloaded(old(1, 2), new) == new(2, 4)
    with pytest.raises(SnapshotError, match=r"Unit\.needed. Give that field a default"):
        reloaded(old(1, 2), unit(after, {"needed": int}))


def test_a_removed_field_may_hold_a_class_that_is_gone_and_a_nested_class_may_be_renamed():
    inner, renamed = make_dataclass("Inner", ["n"]), make_dataclass("Renamed", ["n"])
    old, new = make_dataclass("Unit", [("gone", inner), ("kept", inner)]), make_dataclass("Unit", [("kept", renamed)])
    assert reloaded(old(inner(1), inner(2)), new) == new(renamed(2))


def cyclic():
    links = []
    links += [links] * 50
    return links


@pytest.mark.parametrize(
    ("value", "fix"),
    [
        (pygame.Surface((1, 1)), r"register_codec\(Surface.*transient=True"),
        ([{"on_hit": print}], "register_codec"),
        (Dice(6), "register_codec"),
        (Score(), r"world.register\(Score\)"),
        (cyclic(), "contains itself"),
    ],
)
def test_a_value_that_could_not_be_loaded_fails_the_save(world, tmp_path, value, fix):
    previous = world.save_snapshot(tmp_path / "save")
    world.spawn(Box(value))
    with pytest.raises(SnapshotError, match=rf"Box\.value.*{fix}"):
        world.save_snapshot(tmp_path / "save")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [previous]


def test_transient_components_unkept_resources_and_entity_observers_are_left_out(world):
    world.register(Box, transient=True)
    window = world.resources.add(pygame.Surface((1, 1)), persist=False)
    entities = [world.spawn(Health(), Box(window)), world.spawn(Health())]
    events = heard(world, Health, address=entities[0])
    world.load_snapshot(world.save_snapshot())
    world.emit(entities[0], Health())
    assert (world.query(Health).entities(), len(world.query(Box)), events) == (entities, 0, [])
    assert world.resources[pygame.Surface] is window


@pytest.mark.parametrize(
    ("prepare", "named"),
    [
        (lambda w: (w.create_state("attic"), w.push_state("attic")), "'attic'"),
        (lambda w: (w.create_state("attic"), w.spawn(state="attic")), "'attic'"),
        (lambda w: w.spawn(Box()), "component 'Box'"),
        (lambda w: w.resources.add(Score()), "resource 'Score'"),
    ],
)
def test_a_save_with_something_unknown_names_it_and_changes_nothing(world, prepare, named):
    other = game_world()
    prepare(other)
    staged = world.spawn(Health())
    with pytest.raises(SnapshotError, match=named):
        world.load_snapshot(other.save_snapshot())
    world.commit()
    assert world.query(Health).entities() == [staged]


@pytest.fixture(params=["snapshot", "checkpoint"])
def keep(request):
    """Saves a world, and returns the function that loads it back."""

    def keep(world):
        if request.param == "snapshot":
            data = world.save_snapshot()
            return lambda: world.load_snapshot(data)
        checkpoint = world.checkpoint()
        return lambda: world.restore(checkpoint)

    return keep


def test_loading_is_silent_drops_what_is_staged_and_keeps_queries_and_resources(world, keep):
    score, query = world.resources.add(Score(1)), world.query(Health)
    world.push_state("game")
    entity = world.spawn(Health(1))
    load = keep(world)
    score.points = 2
    world.pop_state()
    world.spawn(Health(2))
    events = heard(world, tecs.OnSpawn, tecs.OnDespawn, tecs.StateEnter, tecs.SnapshotLoaded)
    load()
    world.commit()
    assert (list(query), events, score.points) == ([(entity, Health(1))], [tecs.SnapshotLoaded()], 1)
    assert world.resources[Score] is score
    assert states_of(world, world.spawn()) == ["game"]


@pytest.mark.parametrize("pair", [tuple(sample_game.Rarity), (sample_game.Item("a"), sample_game.Item("b"))])
def test_a_constant_used_as_a_resource_is_replaced_and_not_overwritten(world, keep, pair):
    before = repr(pair)
    world.resources.add(pair[0])
    load = keep(world)
    world.resources.add(pair[1])
    load()
    assert (world.resources[type(pair[0])], repr(pair)) == (pair[0], before)


class Cooldowns(dict):
    def update(self, dt): ...


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: Cooldowns(fire=5), dict.clear),
        (lambda: deque([1, 2]), lambda value: value.__init__([], 1)),
        (lambda: pygame.Rect(1, 2, 3, 4), lambda value: value.move_ip(1, 1)),
        (lambda: {1}, set.clear),
        (lambda: [1], list.clear),
        (lambda: sample_game.Quest([]), lambda value: setattr(value, "steps", None)),
    ],
)
def test_any_mutable_resource_is_updated_in_place(world, keep, make, change):
    world.register_codec(Cooldowns, lambda value: dict(value), lambda data: Cooldowns(data))
    resource = world.resources.add(make())
    load = keep(world)
    change(resource)
    load()
    assert world.resources[type(resource)] is resource
    assert resource == make()


def test_a_deferred_save_comes_before_what_was_deferred_after_it(world, keep):
    loads = []
    world.push_state("game")
    world.add_system(lambda dt, w: (w.defer(lambda w: loads.append(keep(w))), w.defer(tecs.World.pop_state)))
    world.update(0)
    loads[0]()
    assert world.list_states() == ["game"]


def test_a_system_may_save_and_load_and_the_frame_goes_on(world, keep):
    seen = []

    @world.system
    def quickload(dt, world):
        world.spawn(Enemy)
        load = keep(world)
        world.spawn(Enemy)
        load()

    world.add_system(lambda dt, world: seen.append(len(world)))
    world.update(0)
    assert (seen, world.frame) == ([1], 1)


@pytest.mark.parametrize("where", ["hook", "observer"])
def test_an_autosave_is_never_half_a_transition(world, keep, where):
    loads = []

    def autosave(_):
        loads.append(keep(world))

    world.create_state("level", on_blur=tecs.Hook("pause", autosave if where == "hook" else None))
    world.create_state("shop", on_enter=lambda world: world.spawn(Enemy))
    world.create_state("retry", on_enter=lambda world: loads[0]())
    world.push_state("level")
    player = world.spawn()
    if where == "observer":
        world.observe(0, tecs.StateBlur, autosave)
    world.push_state("shop")
    world.switch_state("retry")
    assert (world.list_states(), world.has(player, Paused), len(world.query(Enemy))) == (["level", "shop"], True, 1)


def test_inside_a_barrier_saving_and_loading_point_to_defer(world, keep):
    load, loads = keep(world), []

    def observer(event):
        for refused in (load, lambda: keep(world)):
            with pytest.raises(tecs.BarrierError, match="defer"):
                refused()
        world.defer(lambda world: loads.append(keep(world)))

    world.observe(0, tecs.OnSpawn, observer)
    world.spawn()
    world.commit()
    assert len(loads) == 1


def test_startup_may_load_a_save_of_an_unstarted_world(world, keep):
    load, starts = keep(world), []
    world.add_system(lambda dt, world: starts.append(load()), Phase.STARTUP)
    world.update(0)
    world.update(0)
    assert len(starts) == 1


def random_game(log):
    world = game_world(seed=0)

    def act(dt, world):
        chance, ids = world.random, world.query().entities()
        some = chance.sample(ids, min(len(ids), chance.choice([1, 5, 60])))
        kind = chance.choice([Health, Position, Enemy, Paused])
        chance.choice(
            [
                lambda: [world.spawn(kind()) for _ in range(chance.choice([1, 40]))],
                lambda: world.spawn_many(chance.choice([2, 50]), Position()),
                lambda: world.despawn_many(np.array(some, int)),
                lambda: [world.despawn(entity) for entity in some],
                lambda: [world.set(entity, kind()) for entity in some],
                lambda: [world.remove(entity, kind) for entity in some],
                lambda: world.push_state(chance.choice(["game", "pause"])),
                lambda: world.list_states() and world.pop_state(),
            ]
        )()
        log.append((ids, world.query(Health).entities()))

    timers = runif.either(runif.every(0.05), runif.after(0.6), runif.every(0.05))
    world.add_system(act, Phase.STARTUP)
    world.add_system(act, Phase.FIXED_UPDATE)
    world.add_system(act, run_if=timers)
    return world


@pytest.mark.parametrize("seed", range(12))
def test_the_same_updates_after_a_load_give_the_same_ids_and_order(seed):
    log = []
    world = random_game(log)
    world.random.seed(seed)

    def play(world):
        log.clear()
        for _ in range(25):
            world.update(0.021)
        return log.copy(), world.save_snapshot()

    _, save = play(world)
    checkpoint, expected = world.checkpoint(), play(world)
    world.restore(checkpoint)
    assert play(world) == expected
    for loader in (world, random_game(log)):
        loader.load_snapshot(save)
        assert play(loader) == expected


@pytest.mark.parametrize("family", [enum.Enum, enum.IntEnum, enum.StrEnum, enum.Flag, enum.IntFlag])
def test_every_kind_of_enum_loads_by_name_after_a_member_is_inserted(family):
    def release(names):
        side = family("Side", names)
        values = [side.B, {side.C: 1}, *([side.B | side.C, side(0)] if issubclass(family, enum.Flag) else [])]
        return make_dataclass("Unit", [("sides", list[side])])(values)

    new = release("A B C")
    assert repr(reloaded(release("B C"), type(new))) == repr(new)


def test_the_bits_that_a_flag_does_not_name_are_kept():
    keys = enum.IntFlag("Keys", "A B")
    unit = make_dataclass("Unit", [("held", list[keys])])([keys(9), keys(8)])
    assert reloaded(unit) == unit


def test_a_plain_class_is_saved_once_it_is_registered(world):
    class Tags(set): ...

    dice, tags = Dice(6), Tags("a")
    dice._rolls, tags.owner = [1], 2
    entity = world.spawn(dice, tags)
    with pytest.raises(SnapshotError, match=r"world\.register\(Dice\)"):
        world.save_snapshot()
    other = tecs.World()
    for each in (world, other):
        each.register(Dice, Tags)
    other.load_snapshot(world.save_snapshot())
    assert vars(other.get(entity, Dice)) == {"sides": 6, "_rolls": [1]}
    assert (other.get(entity, Tags), other.get(entity, Tags).owner) == ({"a"}, 2)


def test_a_codec_for_saves_only_leaves_checkpoints_and_the_debugger_alone(world):
    world.register_codec(pygame.Surface, pygame.Surface.get_size, pygame.Surface, saves_only=True)
    entity = world.spawn(Box(image := pygame.Surface((2, 3))))
    world.restore(world.checkpoint())
    assert world.get(entity, Box).value is View(world).models.open(image)[1] is image
    world.load_snapshot(world.save_snapshot())
    assert (world.get(entity, Box).value is image, world.get(entity, Box).value.get_size()) == (False, (2, 3))
