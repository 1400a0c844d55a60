"""The recipes of docs/how-to/find-common-bugs.md, each done in the inspector alone."""

import pytest

from examples.bugs import crash, frozen_enemies, killed, leak, nan, pushed

SMALL = (80, 24)


async def test_who_killed_my_player(attach):
    user = await attach(killed.create_world(), frozen=True, size=(100, 40))
    await user.sees("1 hero", within="Detail")
    await user.press("t", *">250", "enter")

    await user.sees("Armor.points 2 → 1 by acid_rain", "Health.hp 4 → -2 by use_medkit", within="Changes")
    await user.sees("1 despawned by bury", "takes the key by respawn", within="Changes")
    await user.sees("1 hero · despawned", within="Detail")


async def test_who_pushed_that_state(attach):
    user = await attach(pushed.create_world(), frozen=True, size=SMALL)
    await user.press(*"bpush pause", "enter", *">600", "enter")

    await user.sees("STOPPED", "push pause", "by system autosave at pushed.py:", within="Banner")
    await user.sees("autosave pushed.py:", within="History")
    await user.press("w")
    await user.sees("in show_notice")


async def test_the_enemies_stay_frozen_after_the_cutscene(attach):
    user = await attach(frozen_enemies.create_world(), frozen=True, size=SMALL)
    await user.press(*"gboss", "enter", "t", *">200", "enter")

    await user.sees("game paused 5", 'nothing undoes it. Add on_focus="resume"', within="Stack")
    await user.sees("Paused added by policy on_blur=pause", within="Changes")


@pytest.mark.filterwarnings("ignore:invalid value")
async def test_a_position_turns_nan_once_in_five_minutes(attach):
    world = nan.create_world()
    for _ in range(15_000):  # These go much quicker with nothing watching.
        world.update(world.timestep)
    user = await attach(world, frozen=True, size=SMALL)
    await user.press(*"/Position.x != Position.x", "enter", "b", "enter", "r", *">30000", "enter")
    await user.sees("STOPPED", "match Position.x != Position.x", "by system knock_back", within="Banner")
    stop, frame = user.words("Banner"), world.frame
    await user.press("e")
    await user.sees("crate", "Position.x nan", within="Detail")

    await user.press(",")
    await user.misses("STOPPED")
    await user.misses("nan", within="Detail")
    assert world.frame < frame

    await user.enter(">30000")
    await user.sees(stop, within="Banner")
    assert world.frame == frame


async def test_the_game_crashed(attach):
    world = crash.create_world()
    user = await attach(world, frozen=True, on_error="freeze", size=SMALL)
    await user.enter(">600")
    await user.sees("STOPPED", "ZeroDivisionError", "blow_wind", within="Banner")
    await user.press("w")
    await user.sees("mass: 0.0", "in accelerate")

    await user.press("escape", "y")
    await user.until(lambda: "body.mass 0.0" in " ".join(user.text("Locals").split("\n")[2].split()))

    await user.press("escape", *"/Body.mass == 0", "enter")
    await user.sees("ghost", within="Detail")
    await user.press("enter", "enter", "1", "enter", "space")
    await user.sees("● live")
    frame = world.frame
    world.update(world.timestep)
    assert (world.frame, world.frozen) == (frame + 1, False)


async def test_memory_grows_with_each_level(attach):
    user = await attach(leak.create_world(), frozen=True, size=SMALL)
    # Stopping at each return to the menu gives the recorder time for a checkpoint there, however busy the machine.
    await user.press(*"bpop level", "enter")
    for visit in (1, 2):
        await user.enter(">600")
        await user.sees(f"pop level {visit}×")
        await user.press("r")
        await user.sees("● rec")
        await user.press("r")
        await user.misses("● rec")

    await user.press("4")
    await user.sees("2 checkpoints")
    await user.press("home")
    await user.sees("12 spawned, 0 despawned", "+12 Decal Position (no state)", within="Diff")
