import re

import numpy as np
import pytest
from textual import events

import tecs
from debugserver.client import Client
from tests.inspector_tui.harness import Health, Position


@pytest.fixture
def watches(monkeypatch):
    """The (method, params) of each watch that the inspector has open."""
    watch_updates, open_watches = Client.watch_updates, []

    async def noted(self, method, params, hz):
        open_watches.append((method.removeprefix("tecs."), params))
        updates = watch_updates(self, method, params, hz)
        try:
            async for update in updates:
                yield update
        finally:
            open_watches.remove((method.removeprefix("tecs."), params))
            await updates.aclose()

    monkeypatch.setattr(Client, "watch_updates", noted)
    return open_watches


def names(user):
    return [word for word in user.words("EntityList").split() if word in ("hud", "player", "orc", "bat")]


async def test_a_million_entities_scroll_with_only_a_window_fetched(world, attach, watches):
    last = world.spawn_many(1_000_000, Position(np.arange(1_000_000), 0))[-1]
    user = await attach(world)

    await user.press("end")
    await user.sees(f"{last} · game", "Position.x 999999.0", within="Detail")
    await user.press("pageup", "pageup", "pageup", "home")
    await user.sees("1 hud", within="Detail")
    assert [params["limit"] < 80 for method, params in watches if method == "entities"] == [True]


async def test_hidden_tabs_watch_nothing(watches, user):
    always = "info states preview history breakpoint.list"
    tabs = {
        "2": "map entity trace.list",
        "3": "systems frames frames",
        "4": "timeline",
        "5": "resources variables trace.list",
        "6": "logs",
        "7": "screenshot",
        "8": "plots",
        "9": "edits",
        "1": "entities entity trace.list",
    }
    for key, own in tabs.items():
        await user.press(key)
        await user.until(lambda own=own: sorted(name for name, _ in watches) == sorted(f"{always} {own}".split()))


async def test_a_filter_completes_and_gives_its_fields_columns(user):
    await user.press(*"/En")
    await user.sees("Enemy 2 entities", within="Popup")
    await user.press("tab", *" and Health.")
    await user.sees("Health.hp int", within="Popup")
    await user.press("tab", *" < 5 and state == g", "tab", "enter")

    await user.sees("Enemy and Health.hp < 5 and state == 'game'", "1 of 4", "Health.hp components", "bat game 3")
    assert names(user) == ["bat"]


async def test_a_misspelt_filter_suggests_the_name_and_lists_nothing(user):
    await user.enter("/Helth")
    await user.sees("Did you mean 'Health'?", "Press / to edit")
    assert names(user) == []

    await user.press("escape")
    await user.sees("orc")


async def test_a_filter_that_is_abandoned_does_not_stay_above_the_list(user):
    await user.enter("/Enemy")
    await user.press(*"/ and Sign", "escape")
    await user.sees("/ Enemy 2 of 4")


async def test_a_new_filter_replaces_the_old_one_unless_it_starts_with_a_space(user):
    await user.press(*"/Enemy", "enter", *"/Health", "enter")
    await user.sees("/ Health 3 of 4")
    await user.enter("/ and not Enemy")
    await user.sees("/ Health and not Enemy 1 of 4")


async def test_neither_new_rows_nor_a_smaller_terminal_push_the_cursor_out_of_view(user, world):
    await user.choose("s", "Health.hp")
    await user.click("bat", within="EntityList")
    for _ in range(20):
        world.spawn(Health(0))
    await user.sees("24 entities")
    await user.until(lambda: user.app.screen.query_one("EntityList").count == 24)
    await user.pilot.pause()
    assert "bat" in names(user)
    await user.pilot.resize_terminal(80, 16)
    await user.sees("bat", within="EntityList")


async def test_columns_come_and_go_and_sort_by_key_or_click(user):
    await user.choose("c", "Position.y")
    await user.sees("orc game 10.0")

    await user.choose("s", "Health.hp")
    await user.until(lambda: names(user) == ["bat", "orc", "player", "hud"])
    await user.click("Health.hp↑", within="EntityList")
    await user.until(lambda: names(user) == ["player", "orc", "bat", "hud"])

    await user.choose("c", "Position.y")
    await user.misses("Position.y", within="EntityList")


async def test_the_selection_follows_its_entity_and_says_when_it_dies(user, world):
    await user.choose("s", "Health.hp")
    await user.until(lambda: names(user) == ["bat", "orc", "player", "hud"])
    await user.click("bat", within="EntityList")

    world.get(4, Health).hp = 8
    await user.until(lambda: names(user) == ["orc", "bat", "player", "hud"])
    await user.sees("4 bat", "Health.hp 8", within="Detail")
    assert user.style_of("bat", "EntityList").bgcolor != user.style_of("orc", "EntityList").bgcolor

    world.despawn(4)
    world.commit()
    world.spawn(tecs.Name("heir"), Health(8))
    await user.sees("4 bat · despawned", "Health.hp 8", "its last values", "heir")
    assert user.style_of("heir", "EntityList").bgcolor == user.style_of("orc", "EntityList").bgcolor


async def page_down(user, times):
    """Each page must have come, or the cursor would move on later."""
    entities, selection = user.app.screen.query_one("EntityList"), user.app.game.selection
    await user.until(lambda: entities.current)
    for _ in range(times):
        before = selection.id
        await user.press("pagedown")
        await user.until(lambda before=before: selection.id != before and selection.living_row and entities.current)
    await user.until(lambda: "…" not in user.words("EntityList"))
    await user.pilot.pause()


async def test_a_refresh_keeps_focus_scroll_selection_and_half_typed_text(world, attach):
    world.spawn_many(200, Position())
    user = await attach(world)
    await page_down(user, 4)
    selected = user.app.game.selection.id
    await user.sees(f"{selected} · game", within="Detail")
    top = user.app.screen.query_one("EntityList").top

    for opener in ("/", ":", ("enter", "enter")):
        await user.press(*opener, *"1234", "left", "left")
        field = user.app.focused
        world.spawn(Position())
        world.get(selected, Position).y += 1
        world.push_state("pause")
        world.update(world.timestep)
        await user.sees(f"frame {world.frame} ", f"{len(world)} entities", f"Position.y {world.frame}.0")
        await user.press("-")

        assert (user.app.focused, field.value) == (field, "12-34")
        assert (user.app.screen.query_one("EntityList").top, user.app.game.selection.id) == (top, selected)
        await user.press("escape")


async def test_entities_that_come_and_go_above_the_view_do_not_slide_its_rows(world, attach):
    early = world.spawn_many(200, Position())[:3]
    user = await attach(world)
    await page_down(user, 4)

    def ids_in_view():
        return re.findall(r"(\d+) game", user.words("EntityList"))

    async def refreshed():
        world.commit()
        await user.until(lambda: user.app.screen.query_one("EntityList").count == len(world))
        await user.pilot.pause()

    await page_down(user, 1)  # The list may have grown since the first keys.
    before = ids_in_view()
    assert before[-1] == str(user.app.game.selection.id)
    world.despawn_many(early)
    await refreshed()
    assert ids_in_view() == before
    world.spawn_many(3, Position())
    await refreshed()
    assert ids_in_view() == before


async def test_the_wheel_and_the_scrollbar_scroll_without_changing_the_selection(world, attach):
    world.spawn_many(500, Position())
    user = await attach(world)
    entities = user.app.screen.query_one("EntityList")

    x, y = entities.region.offset
    user.app.post_message(events.MouseScrollDown(None, x + 5, y + 2, 0, 0, 0, False, False, False, x + 5, y + 2))
    await user.misses("hud", within="EntityList")
    await user.pilot.click(entities, (entities.size.width - 1, entities.size.height - 1))
    await user.sees("504 game", within="EntityList")
    await user.sees("1 hud", within="Detail")


async def test_going_to_an_entity_takes_a_key_or_an_id(world, attach):
    world.spawn(tecs.EntityKey("door 4"))
    user = await attach(world)
    await user.enter("gplayer")
    await user.sees("2 player", within="Detail")
    await user.enter("g4")
    await user.sees("4 bat", within="Detail")
    await user.enter("g77")
    await user.sees("There is no entity 77", within="Detail")
    assert "bat" not in user.words("Detail")
