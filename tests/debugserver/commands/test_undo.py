import contextlib
import math
import random
from dataclasses import dataclass, field

import numpy as np
import pygame
import pytest

import tecs
from debugserver import CommandError, DebugServer
from debugserver.protocol.syntax import parse_line
from tests.debugserver.commands.zoo import Bag, Body, Box, Item, Money, Plain, Purse, Run, Small, Turret
from tests.debugserver.harness import Enemy, Health, Position, small_world

PLAYER, WEAK, STRONG = 1, 2, 3


@dataclass(frozen=True)
class Tuning:
    speed: float = 1.0
    lives: int = 3
    double: float = field(init=False)

    def __post_init__(self):
        if self.lives < 0:
            raise ValueError("too few")
        object.__setattr__(self, "double", 2 * self.speed)


def everything(game):
    names = [each["name"] for each in game.components()["components"]]
    return game.entities(values=names, tree=True, limit=1000), game.resources()


def run_script(game, script):
    for line in script.splitlines():
        call = parse_line(line, game.catalog())
        game.call(call.method, **call.params)


def test_edits_are_listed_as_lines_of_script(world, game):
    world.resources.add(Run())
    game.set(PLAYER, "Health.hp", 3)
    game.step(2)
    game.resource.set("Run.gold", 50)
    game.add(WEAK, "Name", {"value": "an orc"})
    game.despawn(where="Boss")
    game.remove(WEAK, "Boss")
    assert game.undo()["seq"] == 3
    assert [(each["seq"], each["frame"], each["command"], each["undone"]) for each in game.edits()["edits"]] == [
        (1, 0, "set player Health.hp 3", False),
        (2, 2, "resource.set Run.gold 50", False),
        (3, 2, """add 2 Name '{"value":"an orc"}'""", True),
    ]
    assert game.edits()["edits"][0]["client"].startswith("client")


def test_with_nothing_to_take_back_undo_and_redo_are_refused(game, refused):
    refused("nothing_to_undo", "undo")
    refused("bad_value", "set", PLAYER, "Health.hp", "x")
    refused("nothing_to_undo", "undo")
    game.set(PLAYER, "Health.hp", 1)
    refused("nothing_to_redo", "redo")
    game.undo()
    game.set(PLAYER, "Health.hp", 2)
    refused("nothing_to_redo", "redo")


def test_undo_puts_back_the_very_objects(world, game):
    Money.register(world)
    plain, money, items, tuning = Plain(), Money(5), [Item("gem")], world.resources.add(Tuning())
    entity = world.spawn(plain, Purse(money), Bag(items))
    game.add(entity, "Plain", {"hp": 1})
    game.remove(entity, "Plain")
    game.set(entity, "Purse.money.cents", 9)
    game.set(entity, "Bag.items", [])
    game.resource.set("Tuning.speed", 4)
    for _ in range(5):
        game.undo()
    now = (
        world.get(entity, Plain),
        world.get(entity, Purse).money,
        world.get(entity, Bag).items,
        world.resources[Tuning],
    )
    assert list(map(id, now)) == list(map(id, (plain, money, items, tuning)))


def test_undo_touches_only_what_the_edit_touched(world, game):
    gem = Item("gem", 3)
    entity = world.spawn(Item("key"), Tuning(), Bag([gem]))
    for path in ("Item.count", "Tuning.lives", "Bag.items[0].count"):
        game.set(entity, path, 9)
    world.set(entity, Item("lock", 9))
    world.set(entity, Tuning(speed=7, lives=9))
    world.get(entity, Bag).items.insert(0, Item("rock", 9))
    for _ in range(3):
        game.undo()
    assert (world.get(entity, Item), world.get(entity, Tuning)) == (Item("lock", 1), Tuning(speed=7, lives=3))
    assert world.get(entity, Bag).items == [Item("rock", 9), Item("gem", 3)]


def test_a_row_of_an_array_is_undone(world, game):
    grid = np.zeros((2, 2))
    entity = world.spawn(Box(grid))
    game.set(entity, "Box.value[0]", [1, 2])
    game.set(entity, "Box.value[1][1]", 3)
    assert grid.tolist() == [[1, 2], [0, 3]]
    game.undo()
    game.undo()
    assert not grid.any()


def test_a_field_of_a_structured_array_is_undone(world, game):
    tiles = np.zeros((2, 2), [("walkable", bool), ("light", np.uint8)])
    entity = world.spawn(Box(tiles))
    game.set(entity, "Box.value[0][1].light", 7)
    assert tiles.tolist() == [[(False, 0), (False, 7)], [(False, 0)] * 2]
    game.undo()
    assert tiles.tolist() == [[(False, 0)] * 2] * 2


def test_a_frozen_dataclass_is_replaced_through_its_constructor(world, game, refused):
    before = world.resources.add(Tuning(), persist=False)
    entity = world.spawn(Box((1, before)))
    assert game.resource.set("Tuning.speed", 4) == game.set(entity, "Box.value[1].speed", 5) == {"previous": 1.0}
    assert (before, world.resources[Tuning].double, world.get(entity, Box).value) == (Tuning(), 8, (1, Tuning(5)))
    assert not world.resources.persists(Tuning)
    assert "too few" in refused("bad_value", "resource.set", "Tuning.lives", -1)
    assert "frozen" in refused("bad_value", "resource.set", "Tuning.double", 1)
    refused("duplicate_key", "set", game.spawn({"EntityKey": {"value": "twin"}})["id"], "EntityKey.value", "player")


def test_an_undone_despawn_gives_back_the_id_the_key_the_state_and_the_family(world, game):
    squad = world.spawn(state=None)
    members = [world.spawn(parent=squad), PLAYER, world.spawn(parent=squad)]
    for member in members:
        world.set_parent(member, squad)
    sword = world.spawn(Small(3, 0.99), parent=PLAYER, state="pause")
    arms = [sword, world.spawn(parent=PLAYER)]
    world.spawn(Plain(), parent=sword)
    heard, health, before = [], world.get(PLAYER, Health), everything(game)
    world.observe(PLAYER, str, heard.append)

    game.set("player", "Health.hp", 1)
    assert game.despawn("player") == {"despawned": 1, "descendants": 3}
    world.despawn_many(world.spawn_many(20))
    game.undo()
    game.undo()
    assert everything(game) == before
    assert (world.children(squad), world.children(PLAYER), world.by_key("player")) == (members, arms, PLAYER)
    assert world.get(PLAYER, Health) is health
    world.emit(PLAYER, "hello")
    assert heard == ["hello"]


def test_an_entity_comes_back_as_the_rest_of_its_state_now_is(world, game, refused):
    game.despawn(WEAK)
    game.push("pause")
    game.undo()
    assert world.has(WEAK, tecs.Paused)
    game.redo()
    game.pop()
    game.undo()
    assert not world.has(WEAK, tecs.Paused)
    game.redo()
    game.pop()
    assert "'game' has since despawned" in refused("cannot_undo", "undo")


def test_what_the_game_has_made_impossible_is_refused_and_can_be_skipped(world, game, refused):
    game.set(STRONG, "Health.hp", 1)
    game.set(WEAK, "Health.hp", 1)
    game.despawn("player")
    usurper = world.spawn(tecs.EntityKey("player"))
    assert f"'player' now belongs to entity {usurper}" in refused("cannot_undo", "undo")
    world.despawn(usurper)
    world.despawn(WEAK)
    game.undo()
    assert "skip=1" in refused("cannot_undo", "undo")
    game.undo(skip=1)
    assert world.get(STRONG, Health).hp == 5
    game.redo()
    world.restore(world.checkpoint())
    assert "rewound" in refused("cannot_undo", "undo")


def test_a_reserved_slot_is_given_back_once_no_undo_can_want_it(world, game):
    spawned = game.spawn({})["id"]
    game.undo()
    assert world.spawn() % 2**26 != spawned
    game.set(PLAYER, "Health.hp", 1)
    assert world.spawn() % 2**26 == spawned


@pytest.mark.parametrize("path", ["Health.hp", "Position.x", "Body.pos.x", "Tuning.lives", "Bag.size[0]"])
def test_set_where_is_one_edit(world, game, matching, path):
    shared = Health(7)
    for index in range(30):
        tags = [tecs.Paused] * (index % 2)
        world.spawn(shared, Position(index), Body(pygame.Vector2(index, 0)), Tuning(), Bag(), Enemy, *tags)
    game.despawn(where="id <= 3 and Enemy")
    before = everything(game)
    assert game.set(where="Enemy", path=path, value=99) == {"changed": 30}
    assert matching(f"{path} == 99") == matching("Enemy")
    game.undo()
    assert everything(game) == before
    game.redo()
    world.despawn(matching("Enemy")[0])
    game.undo()
    assert matching(f"{path} == 99") == []


def test_set_where_is_all_or_nothing(world, game, refused):
    for value in (np.int64(1), np.uint8(1), pygame.Rect(0, 0, 1, 1)):
        world.spawn(Plain(value), Body(), Small(), Box())
    world.spawn(Box(Tuning()), Enemy)
    assert "and Health" in refused("unknown_component", "set", where="Enemy", path="Health.hp", value=1)
    for path, value in (("Plain.hp", 300), ("Body.rect.x", 2**40), ("Small.score", 2**70), ("Box.value.lives", 1)):
        refused("bad_value", "set", where=path.partition(".")[0], path=path, value=value)
    refused("invalid_params", "set", path="Health.hp", value=1)
    refused("invalid_params", "set", PLAYER, "Health.hp", 1, "Enemy")
    assert game.set(where="Boss", path="Health.hp", value=1) == {"changed": 0}
    assert game.edits() == {"edits": []}


def test_set_where_gives_each_entity_a_value_of_its_own(world, game):
    boxes = [Box(), Box()]
    world.spawn_many(2, boxes)
    game.set(where="Box", path="Box.value", value=[[1]])
    assert boxes[0].value == boxes[1].value == [[1]]
    assert boxes[0].value[0] is not boxes[1].value[0]


def test_the_export_has_a_line_for_each_path_that_stands(world, game):
    world.resources.add(Run())
    world.set(PLAYER, Bag([Item("gem")]))
    for value in (1, 2):
        game.set(PLAYER, "Health.hp", value)
        game.resource.set("Run.gold", value)
        game.set(where="Enemy", path="Position.x", value=value)
    game.set(PLAYER, "Bag.items[0].count", 5)
    game.set(PLAYER, "Bag.items", [])
    game.resource.set("Run.gold", 3)
    game.undo()
    assert game.edits.export()["script"].splitlines() == [
        "set player Health.hp 2",
        "resource.set Run.gold 2",
        "set where=Enemy path=Position.x value=2",
        "set player Bag.items '[]'",
    ]


def stocked_world():
    world = small_world()
    world.register(Box, Turret)
    world.resources.add(Run())
    for key in ("42", "null", "a=b c", "it's #1\n"):
        world.spawn(tecs.EntityKey(key), Box({"a b": 1}))
    return world


@pytest.mark.parametrize("world", [stocked_world()])
def test_an_export_does_the_same_on_the_next_start(game):
    for key, value in zip(
        ("42", "null", "a=b c", "it's #1\n"), ("5", [math.nan, 2**70], "x=\u2028'", None), strict=True
    ):
        game.set(key, "Box.value['a b']", value)
    tower = game.spawn({"Turret": {}}, state=None)["id"]
    game.set(tower, "Turret.target", PLAYER)
    game.spawn({"Name": {"value": "flag"}}, parent=tower)
    game.despawn(where='Health.hp == 3 and state == "game"')

    def essence(game):
        rows = everything(game)[0]["entities"]
        return [(row["key"], row["values"], row["states"], row["depth"]) for row in rows if row["components"]]

    other = stocked_world()
    other.spawn()
    with DebugServer(other) as server, server.client() as next_start:
        run_script(next_start, game.edits.export()["script"])
        assert essence(next_start) == essence(game)


@dataclass
class Squad:
    members: list[tecs.Entity] = field(default_factory=list)
    threat: dict[tecs.Entity, float] = field(default_factory=dict)
    guard: Turret | None = None


def test_an_export_keeps_references_right_when_the_ids_differ(world, game):
    world.register(Squad, Turret)
    recruit = game.spawn({"Name": {"value": "recruit"}})["id"]
    game.add(PLAYER, "Squad", {"threat": {str(PLAYER): 1}, "guard": {"target": recruit}})
    game.set(PLAYER, "Squad.members", [recruit, PLAYER])
    game.spawn({"Turret": {"target": PLAYER}, "EntityKey": {"value": "tower"}})
    game.set(where="Turret", path="Turret.target", value=recruit)

    other = tecs.World()
    other.register(Squad, Turret)
    other.spawn_many(10, Enemy)
    player = other.spawn(tecs.EntityKey("player"))
    with DebugServer(other) as server, server.client() as next_start:
        run_script(next_start, game.edits.export()["script"])
    [(recruit, _)] = other.query(tecs.Name)
    assert other.get(player, Squad) == Squad([recruit, player], {player: 1}, Turret(recruit))
    assert other.get(other.by_key("tower"), Turret).target == recruit
    assert not other.has(recruit, tecs.EntityKey)


def test_old_edits_are_let_go_but_still_exported(world, game):
    game.set(WEAK, "Health.hp", 77)
    game.despawn(STRONG)
    for value in range(1_200):
        game.set(PLAYER, "Health.hp", value)
    listed = game.edits()
    assert (len(listed["edits"]), listed["omitted"]) == (1_000, 202)
    assert game.edits.export() == {"script": "set 2 Health.hp 77\ndespawn 3\nset player Health.hp 1199\n"}
    assert world.spawn() % 2**26 == STRONG


def test_what_undo_keeps_alive_is_bounded(world, game, refused):
    for _ in range(3):
        game.remove(world.spawn(Box(np.zeros(40_000_000, np.uint8))), "Box")
    game.undo()
    assert "memory" in refused("cannot_undo", "undo")


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_edits_is_undone_and_redone_exactly(world, game, seed):
    chance = random.Random(seed)
    world.register(Tuning)
    moments = [everything(game)]
    while len(moments) < 30:
        rows = moments[-1][0]["entities"]
        one, other = (chance.choice(rows)["id"] if rows else 0 for _ in range(2))
        name, number = chance.choice(["Health", "Position", "Tuning", "Enemy"]), chance.randrange(100)
        path = chance.choice(["Health.hp", "Position.x", "Tuning.lives"])
        method, params = chance.choice(
            [
                ("spawn", {"components": {name: {}}, "parent": chance.choice([None, one])}),
                ("spawn", {"components": {name: {}, "EntityKey": {"value": "player"}}}),
                ("despawn", {"entity": one}),
                ("add", {"entity": one, "component": name}),
                ("remove", {"entity": one, "component": name}),
                ("reparent", {"entity": one, "parent": chance.choice([None, other, other])}),
                ("set", {"entity": one, "path": path, "value": number}),
                ("set", {"where": path.partition(".")[0], "path": path, "value": number}),
            ]
        )
        with contextlib.suppress(CommandError):
            game.call(method, **params)
        if len(game.edits()["edits"]) == len(moments):
            moments.append(everything(game))
    for moment in moments[-2::-1]:
        game.undo()
        assert everything(game) == moment
    for moment in moments[1:]:
        game.redo()
        assert everything(game) == moment
