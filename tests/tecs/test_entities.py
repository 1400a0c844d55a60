import subprocess
import sys
from dataclasses import FrozenInstanceError, make_dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import tecs
from tecs import EntityKey
from tests.tecs.parts import Enemy, Health, Position


def test_importing_tecs_loads_no_network_screen_or_pygame():
    code = "import sys, tecs; print({'websockets', 'textual', 'asyncio', 'pygame'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_exported_error_is_a_tecs_error():
    errors = [getattr(tecs, name) for name in tecs.__all__ if name.endswith("Error")]
    assert len(errors) > 10
    assert all(issubclass(error, tecs.TecsError) for error in errors)


def test_an_entity_gives_back_each_sort_of_component(world):
    health = Health(3)
    entity = world.spawn(health, Position(1, 2), Enemy)
    for _ in ("before the barrier", "after it"):
        assert world.get(entity, Health) is health
        assert world.get(entity, Position) == Position(1, 2)
        assert world.get(entity, Enemy) == Enemy()
        assert world.get(entity, tecs.Name) is None
        world.commit()


def test_a_tags_instance_works_wherever_its_class_does(world):
    entity = world.spawn(Enemy())
    world.commit()
    assert (world.has(entity, Enemy()), world.get(entity, Enemy())) == (True, Enemy())
    assert world.query(include=[Enemy()]).entities() == [entity]
    world.remove(entity, Enemy())
    world.commit()
    assert not world.has(entity, Enemy)


def test_a_components_type_is_its_exact_class(world):
    class Armoured(Health): ...

    entity = world.spawn(Armoured())
    assert not world.has(entity, Health)


def test_a_stale_id_never_reaches_a_newer_entity(world):
    old = world.spawn(Health())
    world.despawn(old)
    world.commit()
    new = world.spawn_many(100_000, Position())
    world.commit()
    assert old not in new
    assert (world.is_alive(old), world.get(old, Position), world.despawn(old)) == (False, None, False)
    assert len(world) == 100_000


@pytest.mark.parametrize("never", [0, -1, 5, 2**26 + 1, 2**53, 2**80, np.int8(9), np.uint64(2**63)])
def test_an_id_that_was_never_given_out_is_dead(world, never):
    world.spawn(Health())
    assert (world.is_alive(never), world.has(never, Health), world.get(never, Health)) == (False, False, None)
    assert world.despawn(never) is False
    world.remove(never, Health)
    with pytest.raises(tecs.UnknownEntityError, match=str(never)):
        world.set(never, Health())


@pytest.mark.parametrize("integer", [np.int8, np.int32, np.int64, np.uint64])
def test_numpy_integers_are_ids(world, integer):
    entity = integer(world.spawn(Position(1, 0)))
    world.set(entity, Health(2))
    world.commit()
    assert (world.get(entity, Health).hp, world.require(entity, Position).x) == (2, 1)
    assert world.despawn(entity)


@pytest.mark.parametrize("wrong", [None, "player", 1.0])
def test_what_is_no_id_is_refused(world, wrong):
    with pytest.raises(tecs.ArgumentError, match="entity id"):
        world.get(wrong, Health)


def test_two_bullets_score_one_kill(world):
    target = world.spawn(Enemy)
    assert [world.despawn(target), world.despawn(target)] == [True, False]


def test_an_entity_outlives_its_last_component(world):
    entity = world.spawn(Health())
    world.remove(entity, Health)
    world.commit()
    assert world.is_alive(entity)
    assert len(world) == 1


def test_require_names_the_entity_and_the_type(world):
    entity = world.spawn(Enemy)
    with pytest.raises(tecs.MissingComponentError, match=f"entity {entity} has no Health. It has Enemy"):
        world.require(entity, Health)
    with pytest.raises(tecs.UnknownEntityError, match=r"entity 99 .* Health"):
        world.require(99, Health)


@pytest.mark.parametrize("components", [(Health,), (Position,), (None,), ([Health()],), (Health(), Health())])
def test_a_bad_component_is_refused_and_nothing_is_spawned(world, components):
    world.spawn(Health())
    world.spawn(Position())
    with pytest.raises(tecs.ComponentError):
        world.spawn(*components)
    world.commit()
    assert len(world) == 2


def test_two_classes_of_one_name_are_refused_until_one_is_renamed(world):
    other = make_dataclass("Position", ["z"])
    with pytest.raises(tecs.ComponentError, match=r'register\(Position, name="..."\)'):
        world.spawn(other(1))
    world.register(other, name="Depth")
    assert world.get(world.spawn(other(1), Position()), other).z == 1


def test_worlds_share_nothing(world):
    tag = tecs.World().create_state("game")
    with pytest.raises(tecs.ComponentError, match="another world"):
        world.spawn(tag)
    assert tecs.World(seed=1).random.random() == world.random.random()


def test_a_key_finds_its_entity_at_once_and_is_unique(world):
    player = world.spawn(EntityKey("player"))
    other = world.spawn()
    assert world.by_key("player") == player
    with pytest.raises(tecs.DuplicateKeyError, match="'player'"):
        world.spawn(EntityKey("player"))
    with pytest.raises(tecs.DuplicateKeyError):
        world.set(other, EntityKey("player"))
    with pytest.raises(FrozenInstanceError):
        world.get(player, EntityKey).value = "other"


def test_a_key_is_free_once_it_is_removed_or_replaced(world):
    first, second = world.spawn(EntityKey("a")), world.spawn(EntityKey("b"))
    world.commit()
    world.remove(first, EntityKey)
    world.set(second, EntityKey("c"))
    world.commit()
    assert [world.by_key(key) for key in "abc"] == [None, None, second]


def test_a_key_passes_to_the_next_level_within_one_frame(world):
    world.push_state("game")
    old = world.spawn(EntityKey("player"))
    world.commit()
    world.switch_state("game")
    assert world.by_key("player") == old
    new = world.spawn(EntityKey("player"))
    assert world.by_key("player") == new
    world.commit()
    assert (world.by_key("player"), world.is_alive(old)) == (new, False)


def test_an_observer_may_respawn_a_key_while_its_holder_dies(world):
    world.push_state("game")
    old = world.spawn(EntityKey("player"))
    world.observe(old, tecs.OnDespawn, lambda event: world.spawn(EntityKey("player")))
    world.pop_state()
    world.commit()
    assert world.by_key("player") not in (None, old)


def test_resources_are_found_by_type(world):
    health = world.resources.add(Health(4))
    assert world.resources[Health] is health
    assert (Health in world.resources, Position in world.resources) == (True, False)
    with pytest.raises(tecs.UnknownResourceError, match=r"^no resource of type Position"):
        world.resources[Position]


def test_a_plugin_runs_once(world):
    calls = []
    world.add_plugin(calls.append)
    world.add_plugin(calls.append)
    assert calls == [world]


def test_a_script_that_is_also_imported_is_named_as_the_cause_of_twin_classes(world, monkeypatch):
    for module in ("__main__", "game"):
        monkeypatch.setitem(sys.modules, module, SimpleNamespace(__file__="game.py"))
    there, asked = (type("Input", (), {"__module__": module}) for module in ("game", "__main__"))
    entity = world.spawn(world.resources.add(there()))
    for call in (lambda: world.resources[asked], lambda: world.require(entity, asked), lambda: world.spawn(asked())):
        with pytest.raises(tecs.TecsError, match=r"game\.Input.*__main__\.Input.*imported twice"):
            call()
