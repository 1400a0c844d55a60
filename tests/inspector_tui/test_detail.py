import math
import threading

import pytest

from inspector_tui.game.values import from_text, leaves, to_text
from tests.inspector_tui.harness import Bag, Enemy, Health, Position, Score, Sign


async def open_entity(user, entity, title):
    await user.enter(f"g{entity}")
    await user.sees(title, within="Detail")
    await user.press("enter")


async def test_a_value_is_edited_in_place_and_a_refused_edit_is_kept(user, world):
    await open_entity(user, 3, "3 orc")
    await user.press("enter")
    await user.enter("many")
    await user.sees("Health.hp takes int", "Health.hp many")
    assert world.get(3, Health).hp == 7

    await user.enter("42")
    await user.sees("Health.hp 42", within="Detail")
    assert world.get(3, Health).hp == 42


async def test_text_that_looks_like_a_number_stays_text(user, world):
    await user.press("enter", "enter")
    await user.enter("42")
    await user.until(lambda: world.get(1, Sign).text == "42")


async def test_nan_infinity_and_huge_numbers_show_and_survive_an_edit(user, world):
    world.set(3, Position(math.nan, -math.inf))
    world.get(3, Health).hp = 2**70
    await open_entity(user, 3, f"Health.hp {2**70} Position.x nan Position.y -inf")

    await user.press("enter", "end", "backspace", "5", "enter", "down", "enter", *"inf", "enter")
    await user.press("down", "enter", *"nan", "enter")
    await user.until(lambda: math.isnan(world.get(3, Position).y))
    assert (world.get(3, Health).hp, world.get(3, Position).x) == (2**70 + 1, math.inf)


async def test_nested_values_are_edited_by_path_and_summaries_are_not(user, world):
    bag = Bag([{"left hand": "axe"}, threading.Lock()])
    bag.items += [bag.items, list(range(1_000_000))]
    world.set(3, bag)
    await open_entity(user, 3, "Bag.items[0]['left hand'] \"axe\"")
    await user.sees("Bag.items[2] <cycle>")

    await user.press("enter", *"bow", "enter", "down", "enter")
    await user.sees("cannot be edited here")
    await user.until(lambda: bag.items[0] == {"left hand": "bow"})


@pytest.mark.parametrize(
    "value", [0.1 + 0.2, -3, True, None, "", "null", " a ", "two\nlines", "\x1b[0m", "\u202e", [1, "é"], [], {}]
)
def test_an_untouched_edit_gives_the_same_value_back(value):
    assert repr(from_text(to_text(value), value)) == repr(value)


def test_a_cut_container_says_how_much_is_missing():
    assert leaves({"Bag": {"a": 1, "$more": 5}}) == {"Bag.a": 1, "Bag.…": {"$more": 5}}


async def test_only_values_that_the_last_step_changed_are_marked(user):
    await open_entity(user, 3, "3 orc")
    await user.press(".")
    await user.sees("Health.hp 7 •Position.x 11.0 Position.y 10.0", within="Detail")

    await user.enter("ppause")
    await user.sees("Paused", within="Detail")
    await user.press(".")
    await user.misses("•", within="Detail")


async def test_components_are_added_and_removed_and_the_entity_despawned(user, world):
    await open_entity(user, 3, "3 orc")
    await user.choose("a", "Sign")
    await user.enter("7 dwarves")
    await user.sees('Sign.text "7 dwarves"', within="Detail")

    await user.choose("x", "Enemy")
    await user.until(lambda: not world.has(3, Enemy))

    await user.enter("Dno")
    await user.press(".")
    await user.sees("frame 1")
    assert world.is_alive(3)
    await user.enter("D")
    await user.sees("3 orc · despawned")
    await user.press("enter")
    await user.sees("This entity is gone")


async def test_a_trace_shows_each_cause_and_narrows_to_the_field_under_the_cursor(world, attach):
    user = await attach(world, size=(120, 40))
    await open_entity(user, 3, "3 orc")
    await user.press("t", "enter", "5", "enter", *">1200", "enter")
    await user.sees("Health.hp 5 7 → 5 by client", "1209.0 → 1210.0 by drift, frame 1,199", within="EntityFields")
    await user.sees("Changes to Health.hp", "0 7 → 5 by client", within="Changes")
    assert "drift" not in user.words("Changes")

    await user.press("escape")
    await user.sees("0 Position.x 10.0 → 1210.0 ×1,200 by drift", within="Changes")
    await user.press("t")
    await user.misses("Changes")


async def test_a_resource_is_edited_in_place(user, world):
    await user.press("5")
    await user.sees("Score.points 0")
    await user.press("down", "enter", *"99", "enter")
    await user.sees("Score.points 99")
    await user.until(lambda: world.resources[Score].points == 99)
