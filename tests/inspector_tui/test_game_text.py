"""Whatever text the game holds shows literally, and none of it reaches the terminal as a command."""

import logging

import tecs
from tests.inspector_tui.harness import LARGE, Position, Score, Sign

NASTY = "[/][Boss]\x1b[2J"
SHOWN = r"[/][Boss]\x1b[2J"


async def sees_literally(user, *texts, within=None):
    await user.sees(*texts, within=within)
    assert "\x1b" not in user.text()


async def test_markup_and_escapes_show_literally_everywhere(attach):
    def misbehave(dt, world):
        world.get(entity, Sign).text = secret = NASTY + "!"
        logging.getLogger(NASTY).warning(NASTY)
        raise ValueError(secret)

    world = tecs.World()
    world.create_state(NASTY, on_blur="pause")
    world.resources.add(Score({NASTY: NASTY}))
    world.add_system(misbehave, name=NASTY)
    world.push_state(NASTY)
    entity = world.spawn(tecs.Name(NASTY), tecs.EntityKey(NASTY), Sign(NASTY), Position())
    user = await attach(world, size=LARGE, name=NASTY, on_error="freeze")
    for pane in ("Header", "Stack", "EntityList", "EntityFields"):
        await sees_literally(user, SHOWN, within=pane)

    await user.press("t", "r", ".")
    await sees_literally(user, f"ValueError: {SHOWN}!", f"by system {SHOWN}", within="Banner")
    await sees_literally(user, f"by {SHOWN}", within="Changes")
    await user.press("w")
    await sees_literally(user, f'secret = "{SHOWN}!"')
    await user.press("escape")

    for key, pane in {"2": "MapView", "3": "Systems", "4": "Timeline", "5": "Resources", "6": "Logs"}.items():
        await user.press(key)
        await sees_literally(user, SHOWN, within=pane)
    await user.press("1", "y")
    await sees_literally(user, f'secret "{SHOWN}!"', within="Locals")
    await user.press("escape", "4", "up")
    await sees_literally(user, SHOWN, within="Diff")
    await user.press("1")

    for opener in ("p", "b", "g", "/state == ", ":push "):
        await user.press(*opener)
        await sees_literally(user, SHOWN, within="Popup")
        await user.press("tab")
        await sees_literally(user, "[/][Boss]")
        await user.press("escape")
    await user.press(*":entity 1", "enter")
    await sees_literally(user, SHOWN, within="Console")

    await user.press("escape", "p", "enter", *"pnothing", "enter")
    await sees_literally(user, f"push {SHOWN}", within="History")
    await sees_literally(user, f"Known states: {SHOWN}")


async def test_odd_state_names_work_in_the_picker_the_filter_and_the_console(world, attach):
    names = ["[/red] room", "42", 'it\'s "二"']
    for name in names:
        world.create_state(name, on_enter=lambda world: world.spawn(tecs.Name("inside")))
    user = await attach(world)
    for name in names:
        await use_state(user, name)
        await user.press("o", "escape")
        await user.sees("▶ game")


async def use_state(user, name):
    await user.enter(f"p{name}")
    await user.sees(f"▶ {name} 1")

    await user.click(name, within="Stack")
    await user.sees("1 of 5")
    await user.press("escape", *f"/state == {name[0]}", "tab", "enter")
    await user.sees("1 of 5", f"inside {name}")

    await user.press(*f":switch {name[0]}")
    await user.sees(name, within="Popup")
    await user.press("tab", "enter", "escape")
    await user.sees(f"switch {name}", within="History")
