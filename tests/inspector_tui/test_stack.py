import tecs


async def test_pushing_pause_visibly_pauses_the_game_and_popping_resumes_it(user, world):
    await user.sees("▶ game 3", "blur pause", "(no state) 1", "pop: despawns 3 of game", within="Stack")

    await user.enter("ppause")
    await user.sees("▶ pause 1", "game paused 3", "despawns 1 of pause resumes 3 of game", within="Stack")
    await user.sees("orc game Paused", "menu pause", within="EntityList")
    await user.sees("push pause 0 client", within="History")

    await user.press("o")
    await user.misses("Paused")
    assert world.list_states() == ["game"]


async def test_switch_replaces_the_top_state(user, world):
    await user.enter("Ppau")
    await user.sees("switch pause")
    assert world.list_states() == ["pause"]


async def test_a_refused_transition_shows_the_games_message(user, world):
    await user.enter("ppuase")
    await user.sees("Did you mean 'pause'?")
    await user.press("o", "o")
    await user.sees("There is nothing to pop", "pop: the stack is empty")


async def test_a_state_pushed_twice_is_listed_twice_with_a_warning(user, world):
    world.push_state("pause")
    world.push_state("pause")
    await user.sees("'pause' is on the stack 2 times", within="Stack")
    await user.press("o")
    await user.sees("▶ pause", "game paused 3", within="Stack")


async def test_choosing_a_state_shows_only_its_entities(user):
    await user.click("(no state)", within="Stack")
    await user.sees("in (no state) 1 of 4")
    await user.misses("orc")

    await user.press("0", "up", "enter")
    await user.sees("in game 3 of 4", "orc")
    assert "hud" not in user.words("EntityList")

    await user.press("escape")
    await user.sees("hud", "orc", within="EntityList")


async def test_each_state_has_one_colour_of_its_own_everywhere(user, world):
    await user.enter("ppause")
    await user.sees("menu pause", within="EntityList")
    await user.sees("push pause", within="History")
    colours = {user.style_of("pause", pane).color for pane in ("Stack", "EntityList", "History")}
    assert len(colours) == 1
    assert user.style_of("game", "EntityList").color not in colours


async def test_a_world_with_nothing_in_it_says_what_to_do(serve, start):
    user = await start((await serve(tecs.World())).url)
    await user.sees("The world has no entities", "No transition seen", "Select an entity")
    for key, advice in {
        "p": "world.create_state",
        "2": "numeric x and y",
        "3": "world.add_system",
        "4": "Press r to take them",
        "5": "world.resources.add",
        "6": "Nothing is logged yet",
    }.items():
        await user.press(key, *([] if key == "p" else ["down", "end", "enter", "right"]))
        await user.sees(advice)
