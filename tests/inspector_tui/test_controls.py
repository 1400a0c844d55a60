"""Time, breakpoints, the console, the palette, the mouse and the help."""

from inspector_tui.kit import keys
from tests.inspector_tui.harness import Health, Position


async def test_freeze_step_and_speed(user, world, monkeypatch):
    monkeypatch.setattr("inspector_tui.widgets.header._FRAMES_TO_SEARCH", 100)
    await user.press("space")
    await user.sees("‖ frozen", "space run")
    await user.press(".", ".", *">10", "enter")
    await user.sees("frame 12")
    await user.enter(">Position.x == 50")
    await user.sees("frame 30")

    await user.enter(">Health.hp < 0")
    await user.sees("Gave up after 100 frames")

    await user.press("-")
    await user.sees("speed 0.5×")
    await user.press("=", "space")
    await user.sees("● live")
    assert (world.frozen, world.speed) == (False, 1)


async def test_quitting_says_that_the_game_is_still_frozen(user, world):
    await user.press("space", "q")
    await user.until(lambda: user.app.return_code == 0)
    assert user.app.return_value.startswith("arena is still frozen, at frame 0.")
    assert user.app.return_value.endswith("tecs-debug --game arena unfreeze")
    assert world.frozen


async def test_quitting_a_running_game_says_nothing(user):
    await user.press("ctrl+c")
    await user.until(lambda: user.app.return_code == 0)
    assert user.app.return_value is None


async def test_a_breakpoint_is_set_from_the_selected_state_and_removed(user, world):
    await user.press("0", "end", "b", "enter")
    await user.sees("push pause", within="Breakpoints")

    world.push_state("pause")
    world.update(world.timestep)
    await user.sees("STOPPED in frame 0 push pause", "test_controls.py", within="Banner")

    await user.click("push pause", within="Breakpoints")
    await user.press("x", "space", "escape")
    await user.misses("Breakpoints")
    await user.misses("STOPPED")


async def test_a_read_only_game_has_its_editing_visibly_off(world, attach):
    user = await attach(world, read_only=True)
    await user.sees("read-only", within="Header")
    await user.until(lambda: user.style_of("p push", "Footer").strike)
    await user.sees("No transition seen yet.", within="History")
    assert "Press p" not in user.words("History")
    assert "/ filter" in user.words("Footer")
    assert not user.style_of("filter", "Footer").strike

    await user.press("enter")
    for key in ("p", "o", "space", ".", "b", "r", "enter", "a", "x", "D"):
        await user.press(key)
        await user.sees("This game is read-only")
        assert user.app.focused is user.app.screen.query_one("EntityFields")
    await user.press("t")
    await user.sees("Changes")


async def test_the_console_completes_runs_and_recalls(world, serve, start):
    server = await serve(world)

    @server.command
    def heal_everyone(amount: int) -> str:
        """Heal them all."""
        return f"healed by {amount}"

    user = await start(server.url)
    await user.sees("orc")
    await user.press(*":hea")
    await user.sees("heal_everyone Heal them all.", within="Popup")
    await user.press("tab", *" 5", "enter")
    await user.sees("healed by 5")

    await user.press(*":set pl")
    await user.sees("player", within="Popup")
    await user.press("tab", *" Hea", "tab", *" 3", "enter")
    await user.sees("previous 10")
    assert world.get(2, Health).hp == 3

    await user.press(*":entities 'Enemy and not Pau", "tab", *" and Sign", "end", *" lim", "tab", "1")
    await user.sees(": entities 'Enemy and not Paused and Sign' limit=1")
    await user.press("up", "up")
    await user.until(lambda: user.app.focused.value == "heal_everyone 5")
    await user.press("down", "down")
    assert user.app.focused.value.endswith("limit=1")


async def test_the_console_explains_commands_and_mistakes(user):
    for command, answer in {
        "help push": "push STATE [data] Push a state onto the stack.",
        "psh pause": "Did you mean 'push'?",
        "push 'pause": "never closed",
        "entities limt=2": "Did you mean 'limit'?",
        "watch info": "The panes are live already",
    }.items():
        await user.enter(f":{command}")
        await user.sees(answer, within="Console")


async def test_after_a_command_the_next_key_acts_and_puts_the_answer_away(user, world):
    await user.enter(":push pause")
    await user.sees("on_blur pause", within="Console")
    await user.sees("esc close", "o pop", "q quit", within="Footer")
    await user.press("o")
    await user.sees("pop pause", within="History")
    await user.misses("Console")
    assert user.app.focused is user.app.screen.query_one("EntityList")

    await user.press(*":freeze", "enter", "q")
    await user.until(lambda: user.app.return_code == 0)
    assert world.frozen


async def test_keys_typed_straight_after_the_first_command_do_not_overtake_it(user, world):
    await user.press(*":push pause", "enter", "o", *":freeze", "enter", "q")
    await user.until(lambda: user.app.return_code == 0)
    assert world.list_states() == ["game"]
    assert world.get(2, Health)
    assert "still frozen" in user.app.return_value


async def test_a_long_answer_scrolls_and_closing_it_keeps_the_filter(user):
    await user.press(*"/Enemy", "enter", *":help", "enter")
    await user.sees(": help ping", "Push a state", within="Console")
    await user.sees("↓ scroll", within="Footer")
    await user.press("down")
    await user.misses(": help", within="Console")
    await user.press("pagedown", "pageup", "up")
    await user.sees(": help ping", within="Console")
    await user.press("escape")
    await user.misses("Console")
    assert user.app.game.scope.filter == "Enemy"


async def test_an_abandoned_command_does_not_prefix_the_next(user):
    await user.press(*":desp", "escape", *":push pause", "enter")
    await user.sees("▶ pause")


async def test_two_quick_presses_of_space_undo_each_other(user, world):
    await user.press("space", "space", "-")
    await user.sees("speed 0.5×")
    assert not world.frozen


async def test_fast_typing_never_reaches_the_game_as_keys(user, world):
    await user.press(*":spawn foo.bar", "backspace", "z", "enter", "escape", *"/Position", "enter", ".")
    await user.sees("3 of 4", "frame 1")
    assert world.list_states() == ["game"]
    await user.press(":")
    await user.sees(": spawn foo.baz")


async def test_the_palette_runs_any_panes_action_however_fast_the_keys_come(user, world):
    await user.press("3", "ctrl+p", "escape", "ctrl+p", "ctrl+p", *"step one", "enter", "ctrl+p", *"sort ent", "enter")
    await user.sees("sort by", "smallest first", "orc", "frame 1")

    await user.press("escape", "ctrl+p", *"theme", "enter", *"textual-light", "enter")
    assert user.app.theme == "textual-light"


async def test_every_key_in_the_help_is_in_the_palette_and_none_shadows_another(user):
    screen = user.app.screen
    actions = list(keys.described(screen))
    await user.press("ctrl+p")
    palette = {suggestion.label for suggestion in user.app.focused.suggestions}
    shared = [name for action in actions if action.key.anywhere for name in action.key.names]
    local = {name for action in actions if not action.key.anywhere for name in action.key.names}
    assert len(shared) == len(set(shared))
    assert not local & set(shared)

    await user.press("escape", "?")
    await user.sees("Getting around")
    text = user.app.screen.query_one("Static").content.plain
    assert all(action.key.help in text and action.key.help in palette for action in actions)
    await user.press("escape")
    await user.sees("orc")


async def test_the_mouse_alone_pushes_steps_and_changes_tab(user, world):
    await user.click("step", within="Footer")
    await user.sees("frame 1")
    await user.click("push", within="Footer")
    await user.click("pause", within="Popup")
    await user.sees("▶ pause")
    await user.click("Systems")
    await user.sees("mean ms")
    await user.click("‖ frozen")
    await user.sees("● live")
    assert world.get(3, Position).x == 11
