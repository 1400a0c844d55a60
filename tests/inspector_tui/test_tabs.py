import logging
from dataclasses import dataclass

import pygame

from tests.inspector_tui.harness import Bag, Position


@dataclass
class Body:
    pos: pygame.Vector2


def plot(user):
    return user.text("MapView").split("\n")[:-1]


async def test_the_map_plots_entities_and_selects_by_click_and_arrow(user):
    await user.press("2")
    await user.sees("Position x 0 to 20, y 0 to 20", "3 of 4")
    assert (plot(user)[0], plot(user)[-1][-1]) == ("·", "·")

    await user.pilot.click("MapView", (1, 1))
    await user.sees("2 player", within="Detail")
    await user.until(lambda: plot(user)[0] == "◆")
    await user.press("right")
    await user.sees("3 orc", within="Detail")


async def test_the_map_draws_in_the_states_colour_and_dims_the_paused(user, world):
    await user.press("2")
    await user.sees("3 of 4")
    colour = user.style_of("game", "Stack").color
    assert user.style_of("·", "MapView").color == colour

    world.push_state("pause")
    await user.until(lambda: user.style_of("·", "MapView").color != colour)


async def test_the_map_follows_the_filter_and_plots_another_position(user, world):
    world.spawn(Body(pygame.Vector2(-500, 70)))
    world.spawn(Position(float("nan"), 0))
    await user.press("2")
    await user.sees("1 not finite")
    await user.enter("/Enemy")
    await user.sees("x 10 to 20")
    await user.press("escape")
    await user.choose("c", "Body.pos")
    await user.sees("Body.pos x -500 to -500")


async def test_a_tab_offers_its_keys_as_soon_as_it_has_rows(user):
    await user.press("3")
    await user.sees("enter on/off", within="Footer")
    await user.press("5")
    await user.sees("enter edit", within="Footer")


async def test_a_tab_that_comes_back_is_dim_until_its_data_is_fresh(user):
    await user.press("5")
    await user.sees("Score.points")
    fresh = user.style_of("points", "Resources").color
    await user.press("1")
    await user.sees("orc")
    user.app.screen.query_one("ResourcesPane").open()
    assert user.app.screen.query_one("ResourcesPane").styles.opacity < 1
    await user.until(lambda: user.style_of("points", "Resources").color == fresh)


async def test_systems_show_their_time_and_turn_off_and_on(user, world):
    await user.press("3", ".")
    await user.sees("● drift", "━━━━━")

    await user.click("drift", times=2)
    await user.sees("× drift off")
    await user.press(".")
    await user.sees("frame 2")
    assert world.get(3, Position).x == 11

    await user.press("enter")
    await user.sees("○ drift")


async def test_the_timeline_steps_through_checkpoints_and_shows_the_diff(user, world):
    await user.enter(":record.start every=1")
    await user.sees("● rec")
    await user.press("escape", *">5", "enter", "4")
    await user.sees("6 checkpoints", "5 ◇ now")

    await user.press("left")
    await user.sees("4 ◇ now", "Diff 3 → 4", "3 Position.x 13.0 → 14.0")
    assert world.frame == 4
    await user.press("home")
    await user.sees("Diff 0 → 4", "3 Position.x 10.0 → 14.0")
    await user.press("enter")
    await user.sees("0 ◇ now")
    await user.press("right")
    await user.sees("1 ◇ now")

    await user.press("r")
    await user.misses("● rec")
    await user.click("4 Position.x", within="Diff", times=2)
    await user.sees("4 bat", "Position.x 21.0", within="Detail")


async def test_two_transitions_are_compared_by_marking_one(user):
    await user.enter(":record.start every=1")
    await user.sees("● rec")
    await user.press("escape", ".", *"ppause", "enter", *">3", "enter", "o", *">2", "enter", "4")
    await user.sees("1 push pause client", "4 pop pause client", "6 ◇ now")

    await user.press("n", "m", "n")
    await user.sees("2 ◇ mark game > pause")
    await user.sees("Diff 2 → 5", "stack game pause → game", "-1 Name pause", within="Diff")


async def test_the_log_follows_its_end_until_a_record_is_picked(user):
    log = logging.getLogger("arena")
    await user.press("6")
    for number in range(1_000):
        log.warning("line %d.", number)
    await user.sees("line 999.")

    await user.press("up")
    reading = user.text("Logs").split("\n")[1:]
    for number in range(100):
        log.warning("later %d.", number)
    await user.sees("100 older dropped")
    assert [row.rstrip("▐ ") for row in user.text("Logs").split("\n")[1:]] == [row.rstrip("▐ ") for row in reading]

    await user.press("end")
    await user.sees("later 99.")


async def test_the_log_is_searched_and_narrowed_by_level_and_opens_tracebacks(user):
    log = logging.getLogger("arena")
    log.warning("low on ammo")
    log.error("no sprite", exc_info=KeyError("orc.png"))
    await user.press("6")
    await user.sees("low on ammo", "no sprite (traceback)")

    await user.enter("/AMMO")
    await user.misses("no sprite")
    await user.press("escape", *"lerror", "enter")
    await user.misses("low on ammo")
    await user.sees("no sprite")
    await user.press("up", "enter")
    await user.sees("KeyError: 'orc.png'")


async def test_a_pane_grows_with_its_content(world, attach):
    user = await attach(world, size=(100, 48))
    world.set(1, Bag([{"slot": number} for number in range(12)]))
    for number in range(9):
        world.create_state(f"level {number}")
    await user.sees("Bag.items[0].slot", "Bag.items[11].slot 11", "level 8 exit despawn")
