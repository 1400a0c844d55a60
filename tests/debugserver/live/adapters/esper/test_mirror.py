"""The mirror in this process, against each major version of esper."""

import copy
import random
import sys
import threading
import weakref
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

import tecs
from debugserver.live.adapters.esper import install
from debugserver.live.adapters.esper.mirror import EsperWorld
from tecs.introspect import Host, Monitor
from tests.debugserver.live.adapters.esper.versions import Game, load


@dataclass
class Position:
    x: int = 0


@dataclass
class Name:
    text: str


KINDS = [Position, Name, int, list, tuple]


def random_call(game, chance):
    """One call of esper's, good or bad, and what came of it."""
    ecs, number, kind = game.ecs, chance.randrange(100), chance.choice(KINDS)
    entity = chance.choice([*list(ecs._entities)[-6:], chance.randint(1, 12)])

    def make(kind):
        return kind([number]) if kind in (list, tuple) else kind(number)

    calls = [
        lambda: ecs.create_entity(*map(make, chance.sample(KINDS, chance.randrange(4)))),
        lambda: ecs.create_entity(make(kind)),
        lambda: ecs.add_component(entity, make(kind)),
        lambda: ecs.add_component(entity=entity, component_instance=number, type_alias=kind),
        lambda: ecs.remove_component(entity, kind),
        lambda: ecs.try_remove_component(entity, kind),
        lambda: entity in ecs._entities and ecs.delete_entity(entity),
        lambda: ecs.delete_entity(entity, immediate=True),
        lambda: (list(ecs.get_component(kind)), list(ecs.get_components(kind, Position))),
        lambda: number < 10 and ecs.clear_database(),
        lambda: number < 10 and ecs is game.esper and ecs.switch_world(f"world {number % 2}"),
    ]
    return outcome(chance.choice(calls))


def outcome(call):
    try:
        return repr(call())
    except (KeyError, TypeError, AttributeError) as error:
        return type(error)


def play(game, seed, after_frame):
    chance, log = random.Random(seed), []

    def calls():
        log.extend(random_call(game, chance) for _ in range(chance.randrange(6)))

    for _ in range(150):
        if not game.ecs._processors:
            game.processor("First", calls)
            game.processor("Second", calls)
        calls()
        before = game.ecs._entities
        log.append(outcome(game.ecs.process))
        if log[-1] is KeyError:  # esper does not recover from deleting an entity twice.
            game.ecs.clear_database()
        elif game.ecs._entities is before:
            after_frame()
        log.append(repr(game.ecs._entities))
    return log


@pytest.mark.parametrize("seed", range(6))
def test_random_calls_give_what_plain_esper_gives_and_the_mirror_holds_the_same_objects(game, version, seed):
    def identities(entities):
        return {entity: {kind: id(each) for kind, each in has.items()} for entity, has in entities.items()}

    def compare():
        if game.world.is_filled:
            assert identities(game.in_mirror()) == identities(game.in_esper())
        elif game.world.frame > 15 * seed:
            assert game.in_mirror() == {}
            game.requests.append(id)

    game.looks_at_once = not seed
    assert play(game, seed, compare) == play(Game(load(version)), seed, list)
    assert game.world.is_filled


def test_the_first_look_finds_the_processors_the_next_id_and_classes_that_have_come_and_gone(game):
    game.looks_at_once = False
    twin = type("Position", (), {})
    game.ecs.delete_entity(game.ecs.create_entity(Position(), Name("gone")))
    game.ecs.create_entity(twin())
    game.ecs.process()
    game.processor("Late", list)
    systems = game.serve(lambda world: [system.name for system in game.view.systems()])
    assert (systems, game.world.resources[EsperWorld].next_id) == (["Late"], 3)
    assert {"Name": Name, "Position": Position, "Position_2": twin}.items() <= game.view.types().items()


def test_a_world_too_large_to_fill_at_a_first_look_is_filled_unasked(game):
    game.looks_at_once = False
    for _ in range(2):
        game.ecs.process()
        assert len(game.world) == 0
        for _ in range(6_000):
            game.ecs.create_entity(1)
    game.ecs.process()
    assert len(game.world) == 12_000


def test_a_clients_changes_reach_esper_and_its_cached_queries(game):
    ecs = game.ecs
    first, second = ecs.create_entity(Position(1), 5), ecs.create_entity(Position(2))
    assert len(ecs.get_component(Position)) == 2
    game.serve(lambda world: world.set(first, Position(9)))
    assert dict(ecs.get_component(Position))[first] == Position(9)
    third = game.serve(lambda world: world.spawn(Position(3)))
    game.serve(lambda world: [world.despawn(second), world.remove(first, int), Host(world).put(first, list, [1])])
    assert game.in_esper() == {first: {Position: Position(9), list: [1]}, third: {Position: Position(3)}}
    assert (list(ecs.get_component(int)), dict(ecs.get_component(list))) == ([], {first: [1]})
    assert (third, ecs.create_entity()) == (3, 4)


def test_a_restore_brings_back_the_same_objects_and_ids_but_leaves_the_application_alone(game):
    class App:
        def __init__(self):
            self.mover, self.score = game.processor("Mover", list), 0

    @dataclass
    class Owner:
        app: App

    ecs, app, position = game.ecs, App(), Position(1)
    player = ecs.create_entity(position, Owner(app))
    checkpoint = game.serve(lambda world: world.checkpoint())
    position.x = app.score = 7
    ecs.create_entity(Position())
    ecs.delete_entity(player)
    ecs.process()
    game.serve(lambda world: world.restore(checkpoint, in_place=True))
    assert list(ecs._entities) == [player]
    assert ecs.component_for_entity(player, Position) is position
    assert ecs.component_for_entity(player, Owner).app is app
    assert (position.x, app.score, ecs.create_entity()) == (1, 7, 2)


def test_a_save_loads_back_into_esper(game):
    game.ecs.delete_entity(game.ecs.create_entity(Position()), immediate=True)
    game.ecs.create_entity(Position(4), [1, 2], "text")
    before, save = copy.deepcopy(game.in_esper()), game.serve(lambda world: world.save_snapshot())
    game.ecs.clear_database()
    game.serve(lambda world: world.load_snapshot(save))
    assert (game.in_esper(), game.ecs.create_entity()) == (before, 3)


def test_the_world_that_was_processed_last_is_shown_and_a_restore_stays_within_it(game):
    game.ecs.create_entity(Position(1))
    checkpoint = game.serve(lambda world: world.checkpoint())
    first = game.world.resources[EsperWorld].name
    game.another_world("menu")
    game.ecs.create_entity(Name("Start"))
    game.ecs.process()
    assert game.in_mirror() == {1: {Name: Name("Start")}}
    with pytest.raises(tecs.SnapshotError, match=repr(first)):
        game.serve(lambda world: world.restore(checkpoint))


def test_classes_may_share_a_name_with_each_other_and_with_the_built_in_ones(game):
    twin = type("Position", (), {})
    game.ecs.create_entity(Name("orc"), Position(), twin())
    game.ecs.process()
    assert [game.view.name_of(kind) for kind in (Name, Position, twin)] == ["Name", "Position", "Position_2"]


def test_processors_are_systems_that_can_be_turned_off(game):
    ran, finished = [], []

    class Watcher(Monitor):
        def system_finished(self, system, seconds):
            finished.append(system.name)

    def draw():
        ran.append(game.view.running_system.name)
        assert type(game.ecs._processors) is list

    game.processor("Draw", draw)
    game.processor("Move", lambda: ran.append("Move"), priority=1)
    game.serve(lambda world: world.add_monitor(Watcher()))
    game.view.systems()[0].enabled = False
    game.ecs.process()
    assert ran == finished == ["Move", "Draw", "Draw"]


def test_an_error_reaches_the_game_and_a_nested_process_is_no_frame(game):
    depth = []

    def nest():
        depth.append(1)
        if len(depth) == 1:
            game.ecs.process()
        elif len(depth) == 3:
            raise ZeroDivisionError

    game.processor("Nest", nest)
    game.ecs.process()
    with pytest.raises(ZeroDivisionError, match="system 'Nest', in frame 1") as caught:
        game.ecs.process()
    assert not {"loop.py", "turns.py"} & {entry.path.name for entry in caught.traceback}
    game.ecs.process()
    assert (game.world.frame, len(depth)) == (2, 4)


def test_the_mirror_keeps_nothing_alive_that_may_be_handling_events(game):
    first, second = game.ecs.create_entity(Position(), 1), game.ecs.create_entity(Position())
    references = [weakref.ref(game.ecs.component_for_entity(entity, Position)) for entity in (first, second)]
    references.append(weakref.ref(game.processor("Listener", list)))
    game.ecs.process()
    game.ecs.remove_component(first, Position)
    assert references[0]() is None
    game.ecs.delete_entity(second, immediate=True)
    game.ecs.remove_processor(type(references[2]()))
    assert [reference() for reference in references] == [None] * 3


def test_changes_by_another_thread_or_straight_into_espers_dicts_are_found(game):
    entity = game.ecs.create_entity(Position())
    game.ecs.process()
    thread = threading.Thread(target=game.ecs.create_entity, args=[Name("loaded")])
    thread.start()
    thread.join()
    game.ecs._entities[3] = {int: 1}
    game.ecs.process()
    assert len(game.world) == 3
    game.ecs._entities[entity][Position] = Position(5)
    for _ in range(16):
        game.ecs.process()
    assert game.in_mirror() == {1: {Position: Position(5)}, 2: {Name: Name("loaded")}, 3: {int: 1}}


def test_a_frozen_world_holds_the_loop_until_a_frame_is_allowed(game):
    frames = []
    game.processor("Count", lambda: frames.append(len(game.requests)))
    game.requests += [lambda world: setattr(world, "frozen", True), id, lambda world: Host(world).allow_frames(1)]
    game.requests += [id, lambda world: setattr(world, "frozen", False)]
    game.ecs.process()
    game.ecs.process()
    assert frames == [2, 0]


def test_a_copy_of_esper_that_was_rewritten_is_left_alone(monkeypatch):
    class World:
        def create_entity(self):
            return 7

        def process(self):
            return "ran"

    monkeypatch.setitem(sys.modules, "game.esper", SimpleNamespace(World=World, Processor=object))
    undo = install(pytest.fail)
    try:
        assert (World().create_entity(), World().process()) == (7, "ran")
    finally:
        undo()
