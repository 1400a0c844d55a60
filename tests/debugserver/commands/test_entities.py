from dataclasses import make_dataclass

import pytest

import tecs
from debugserver import CommandError
from tests.debugserver.commands.zoo import Body
from tests.debugserver.harness import Boss, Enemy, Health, Position


def test_a_row_says_who_an_entity_is_and_has_values_only_on_request(world, game):
    world.set(1, tecs.Name("Ada"))
    row = {
        "id": 1,
        "name": "Ada",
        "key": "player",
        "states": ["game"],
        "components": ["EntityKey", "Health", "Name", "Position"],
        "values": {},
        "parent": None,
        "children": 0,
        "links": [],
    }
    assert game.entities(limit=1) == {"total": 3, "offset": 0, "entities": [row]}
    rows = game.entities(values=["Health", "Enemy"], limit=2)["entities"]
    assert [row["values"] for row in rows] == [{"Health": {"hp": 10}}, {"Enemy": {}, "Health": {"hp": 3}}]


def test_an_entity_is_found_by_id_or_key_with_all_its_values(game):
    assert game.entity("player") == game.entity(1)
    assert game.entity(2)["values"] == {"Enemy": {}, "Health": {"hp": 3}, "Position": {"x": 1.0, "y": 1.0}}


def test_a_key_that_looks_like_a_number_is_a_key(world, game):
    entity = world.spawn(tecs.EntityKey("2"))
    assert (game.entity("2")["id"], game.entity(2)["id"]) == (entity, 2)


def test_an_entity_with_no_components_or_an_odd_name_is_listed(world, game):
    bare, odd = world.spawn(state=None), world.spawn(tecs.Name(7))
    nothing = {"name": None, "key": None, "states": [], "components": [], "values": {}, "parent": None, "links": []}
    assert game.entity(bare) == {"id": bare, "children": 0, **nothing}
    assert game.entity(odd)["name"] == "7"


def test_unknown_entities_are_refused(world, refused):
    world.despawn(3)
    world.commit()
    world.spawn(Health())
    for reference in (3, 0, -1, 2**70, 10**400, ""):
        refused("unknown_entity", "entity", reference)
    assert "Did you mean 'player'?" in refused("unknown_entity", "entity", "plyer")


def test_pages_hold_100_rows_by_default_and_1000_at_most(world, game, refused):
    everyone = [1, 2, 3, *world.spawn_many(1500, Position()).tolist()]
    assert len(game.entities()["entities"]) == 100
    pages = [game.entities(offset=offset, limit=1000) for offset in (0, 1000, 2000)]
    assert [(page["total"], page["offset"]) for page in pages] == [(1503, 0), (1503, 1000), (1503, 2000)]
    assert [row["id"] for page in pages for row in page["entities"]] == everyone
    assert game.entities(limit=0) == {"total": 1503, "offset": 0, "entities": []}
    assert "1,000" in refused("limit", "entities", limit=1001)


@pytest.mark.parametrize("params", [{"offset": -1}, {"limit": -1}, {"offset": 2**70}, {"values": "Health"}])
def test_a_bad_page_param_is_named(game, params):
    with pytest.raises(CommandError, match=next(iter(params))) as caught:
        game.entities(**params)
    assert caught.value.code == -32602


def test_pausing_and_editing_do_not_change_the_order(world, game, matching):
    for index in range(60):
        world.spawn(Health(index % 2), *([Enemy] if index % 3 else []))
    orders = matching(), matching(sort="Health.hp")
    game.push("pause")
    game.add(10, "Boss")
    game.add(20, "Disabled")
    game.remove(5, "Enemy")
    assert (matching(), matching(sort="Health.hp")) == orders
    game.despawn(4)
    assert matching() == [entity for entity in orders[0] if entity != 4]


def test_state_and_where_narrow_together(world, matching, refused):
    menu = world.spawn(Enemy, state="pause")
    world.spawn(Boss, state="pause")
    assert matching("Enemy", state="pause") == [menu]
    assert "Did you mean 'pause'?" in refused("unknown_state", "entities", state="puase")
    assert "Did you mean 'Health'?" in refused("unknown_component", "entities", values=["Helth"])


def test_sorting_puts_entities_without_the_value_last(world, matching):
    bare, menu = world.spawn(state=None), world.spawn(tecs.Name("b"), state="pause")
    world.set(3, tecs.Name("a"))
    assert matching(sort="Health.hp") == [2, 3, 1, bare, menu]
    assert matching(sort="-Health.hp") == [1, 3, 2, bare, menu]
    assert matching(sort="-Name.value") == [menu, 3, 1, 2, bare]
    assert matching("Enemy", sort="-Position.x") == matching("Enemy", sort="-id") == [3, 2]
    assert matching(sort="-state") == [menu, 1, 2, 3, bare]
    assert matching("Boss", sort="Health.hp") == []


def test_a_sort_that_makes_no_sense_is_refused(world, refused):
    world.register(Body)
    assert "Try Body.pos.x" in refused("bad_filter", "entities", sort="Body.pos")
    assert "Did you mean 'hp'?" in refused("bad_filter", "entities", sort="-Health.hpp")
    refused("unknown_component", "entities", sort="Helth.hp")
    for sort in ("", "Enemy", "Position", "--Health.hp", "Health.hp < 3"):
        refused("bad_filter", "entities", sort=sort)


def test_a_games_own_name_component_labels_its_entity(world, game):
    names = [make_dataclass("Name", ["size", "title"])(1, "Ada"), type("Name", (str,), {})("Bo")]
    names.append(make_dataclass("Name", ["prefix", "name"])("Sir", "Cy"))
    for index, name in enumerate(names):
        world.register(type(name), name=f"Name{index}")
    assert [game.entity(world.spawn(name))["name"] for name in names] == ["Ada", "Bo", "Cy"]


def test_values_takes_paths_too(world, game):
    world.spawn(Boss())
    rows = game.entities(values=["Health.hp", "Enemy"])["entities"]
    assert [row["values"] for row in rows][::3] == [{"Health.hp": 10}, {}]
    assert rows[1]["values"] == {"Enemy": {}, "Health.hp": 3}
    with pytest.raises(CommandError, match="hp"):
        game.entities(values=["Health.hpp"])
