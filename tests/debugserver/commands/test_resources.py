"""Resources in filters, and the one value that `entity? path` names."""

from decimal import Decimal

import numpy as np
import pytest

import tecs
from debugserver import CommandError
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.targets import Target
from tecs.introspect import MISSING, View
from tests.debugserver.commands.zoo import Bag, Box, Brain, Item, Mode, Rank, Run, Small, Turret
from tests.debugserver.harness import Health

PLAYER, WEAK, STRONG = 1, 2, 3


def test_an_entitys_field_compares_with_a_resources(world, matching):
    run = world.resources.add(Run(gold=4, boss=STRONG))
    world.resources.add(Box({3, 10}, Decimal("4.5")))
    assert matching("Health.hp < Run.gold") == matching("Box.other > Health.hp") == [WEAK]
    assert matching("Health.hp in Box.value") == [PLAYER, WEAK]
    assert matching("id == Run.boss") == matching("Health.hp == Run.boss.Health.hp") == [STRONG]
    assert matching("Enemy and Run.gold") == [WEAK, STRONG]
    run.gold = 0
    assert matching("Enemy and Run.gold") == []


def test_a_filter_about_the_world_holds_with_no_entities(world, game):
    game.despawn(where="True")
    run = world.resources.add(Run())
    world.resources.add(Brain(Mode.CHASE, Rank.KING))
    rich = EntityFilter(View(world), "Run.gold >= 100 and Brain.mode == 'CHASE' and Brain.rank > 'GRUNT'", True)
    assert (rich.is_about_world, rich.holds(), rich.count()) == (True, False, 0)
    run.gold = 100
    assert (rich.holds(), rich.ids().tolist()) == (True, [0])
    checkpoint = world.checkpoint()
    world.resources.remove(Run)
    assert not rich.holds()
    assert rich.on(View(View(world).open(checkpoint))).holds()


def test_commands_on_entities_refuse_a_filter_about_the_world(world, refused):
    world.register(Run)
    world.resources.add(Run())
    for method, more in (("entities", {}), ("despawn", {}), ("set", {"path": "Health.hp", "value": 1})):
        assert "names only resources" in refused("bad_filter", method, where="Run.gold == 0", **more)
    assert "Did you mean 'gold'" in refused("bad_filter", "entities", "Health.hp < Run.glod")


def test_a_class_that_was_ever_spawned_stays_a_component(world, game, matching):
    world.resources.add(Health(99))
    assert matching("Health.hp > 5") == [PLAYER]
    game.despawn(where="True")
    assert matching("Health.hp > 5") == []


def test_following_the_advice_to_register_works_for_a_resource_that_comes_later(world):
    with pytest.raises(CommandError, match=r"world\.register"):
        EntityFilter(View(world), "Run.wave == 1", allow_world=True)
    assert EntityFilter(View(world), "Run.wave == 1", allow_world=True, lenient=True).is_partial
    world.register(Run)
    started = EntityFilter(View(world), "Run.wave == 1", allow_world=True)
    assert not started.holds()
    world.resources.add(Run())
    assert started.holds()


def test_one_resource_can_be_asked_for(world, game, refused):
    world.resources.add(Run())
    world.resources.add(Box())
    assert [each["name"] for each in game.resources("Run")["resources"]] == ["Run"]
    assert "Did you mean 'Run'" in refused("unknown_resource", "resources", "Rn")
    assert "It is a resource" in refused("unknown_component", "set", PLAYER, "Run.gold", 1)


def test_a_target_follows_keys_and_references_to_one_value(world):
    view, bag = View(world), world.resources.add(Bag([Item("gem", 3)]))
    turret = world.spawn(Turret(WEAK), Small(heat=0.99), Box(np.float32(0.1), Rank.KING), parent=PLAYER)
    numbers = {"Small.heat": 0.99, "Box.value": 0.1, "Box.other": 3, "parent": PLAYER, "Turret.seen": None}
    assert {path: Target(view, turret, path).number() for path in numbers} == numbers
    assert Target(view, None, "Bag.items[0]").read() is bag.items[0]
    aimed = Target(view, turret, "Turret.target.Health.hp")
    assert aimed.read() == 3
    followed = Target(view, "player", "Health.hp")
    world.despawn_many([WEAK, PLAYER])
    world.commit()
    assert aimed.read() is followed.read() is MISSING
    world.spawn(Health(7), tecs.EntityKey("player"))
    assert followed.read() == 7
