"""A live game: playing it, plotting, following references, undoing, and finding the worst frame."""

import asyncio
import time
from dataclasses import dataclass, field

import pygame
import pytest

import tecs
from inspector_tui.game.runs import Runs
from inspector_tui.kit.charts import curve
from tests.inspector_tui.harness import Bag, Health, Position, Score

SMALL = (80, 24)


@dataclass
class Turret:
    target: tecs.Entity | None = None
    seen: list[tecs.Entity] = field(default_factory=list)


@pytest.fixture
async def window(world, cleanup):
    """Runs the world as a pygame game with a green window, and gives the events that it has got."""
    pygame.display.init()
    cleanup.callback(pygame.display.quit)
    screen, got = pygame.display.set_mode((400, 300)), []

    async def play():
        while True:
            got.extend(pygame.event.get())
            world.update(world.timestep)
            screen.fill("#00ff00")
            pygame.display.flip()
            await asyncio.sleep(0.02)

    cleanup.callback(asyncio.create_task(play()).cancel)
    return got


async def test_the_game_is_played_from_the_screen_tab_until_escape(world, window, attach):
    def got(kind, **fields):
        return [each for each in window if each.type == kind and fields.items() <= each.dict.items()]

    user = await attach(world, size=SMALL)
    await user.click("Screen")
    await user.sees("400×300", "enter play")
    assert tuple(user.style_of("▀", "ScreenView").color.triplet) == (0, 255, 0)

    await user.press("enter", "o", "q", "left", "É")
    await user.sees("PLAYING", "esc stop playing")
    await user.until(lambda: got(pygame.KEYUP, key=pygame.K_LEFT) and got(pygame.TEXTINPUT, text="É"))
    assert got(pygame.KEYDOWN, key=pygame.K_o)
    assert world.list_states() == ["game"]
    view = user.app.screen.query_one("ScreenView")
    await user.pilot.click(view, (view.size.width // 2, view.size.height // 2))
    await user.until(lambda: got(pygame.MOUSEBUTTONUP))
    assert got(pygame.MOUSEBUTTONUP)[0].pos == pytest.approx((200, 150), abs=15)

    await user.press("escape", "o")
    await user.sees("pop game")
    assert not got(pygame.KEYDOWN, key=pygame.K_ESCAPE)


async def test_references_are_followed_and_families_shown_as_a_tree(world, attach):
    dead = world.spawn()
    world.spawn_many(100, Position())
    turret = world.spawn(tecs.Name("tower"), tecs.EntityKey("tower"), Turret(3, [dead]))
    world.set_parent(4, 2)
    world.despawn(dead)
    world.commit()
    world.spawn(tecs.Name("heir"), parent=4)
    user = await attach(world, size=SMALL)
    await user.sees("player +1", "T tree")
    await user.press("T")
    await user.sees("2 player game Health Position 4 └ bat game", "5v1 └ heir", within="EntityList")

    await user.enter("gtower")
    await user.sees("Turret.target → 3 orc", "Turret.seen[0] → 5 (dead)", within="Detail")
    await user.sees(f"{turret} tower", within="EntityList")
    await user.press("enter", "enter")
    await user.sees("3 orc · game", "bksp back")
    await user.press("backspace")
    await user.sees(f"{turret} tower · game")

    await user.press("t", "s", *"5v1", "enter")
    await user.sees("Turret.target → 5v1 heir", "3 → 5v1")

    await user.enter("g5v1")
    await user.sees("5v1 heir · game", "parent → 4")


async def test_edits_are_undone_redone_and_exported_and_the_games_own_commands_are_left_alone(
    world, serve, start, tmp_path, monkeypatch
):
    server, called = await serve(world), []
    for name in ("undo", "redo", "edits", "why", "when", "retry", "reload", "screenshot", "plots", "frames", "profile"):
        server.command(name=name)(lambda: called.append(1))
    monkeypatch.chdir(tmp_path)
    user = await start(server.url, SMALL)
    await user.sees("orc")
    await user.enter("gplayer")
    await user.sees("2 player · game")
    await user.press("enter", "enter", *"42", "enter")
    await user.click("u undo")
    await user.sees("Undone: set player Health.hp 42")
    assert world.get(2, Health).hp == 10

    await user.press("y")
    await user.sees("tecs-play", within="Writes")
    await user.press("escape", "U", "9")
    await user.sees("0 set player Health.hp 42 client", "s export")
    await user.press("s", "enter")
    await user.sees("tecs-debug run edits.tecs")
    assert "set player Health.hp 42" in (tmp_path / "edits.tecs").read_text()
    await user.press("s", "enter")
    await user.sees("exists already")

    await user.press(*"WEnemy", "enter", *"378RL")
    await user.sees("RELOADED")
    assert not called


async def test_a_resource_is_traced_plotted_and_stopped_on_and_the_worst_frame_found(world, attach):
    def earn(dt, world):
        world.resources[Score].points += world.frame in (3, 30)
        if world.frame == 20:
            time.sleep(0.05)

    world.add_system(earn)
    user = await attach(world, size=SMALL, frozen=True)
    await user.press("5")
    await user.sees("Score.points 0", "f plot")
    await user.press("t", "b", "enter", "f", *">99", "enter")
    await user.sees("STOPPED in frame 3 Score.points 0 → 1", "by system earn")
    await user.enter(">99")
    await user.sees("Score.points 2", "2 ┤", "frame └", within="Plots")
    await user.press("x", "5")
    await user.sees("3 Score.points 0 → 2 ×2 by earn", within="Changes")

    await user.press("3")
    await user.sees("slowest systems", within="Frames")
    assert " 20 " in next(row for row in user.text("Frames").split("\n") if "earn" in row)
    await user.click("earn", within="Systems")
    await user.press("i")
    await user.sees("Profile of earn", "test_tuning.py:", within="Profile")
    await user.press("8")
    await user.sees("Nothing is plotted")


async def test_checkpoints_are_scrubbed_and_what_a_rewind_left_is_named(world, attach):
    world.set(3, Bag(each for each in "ab"))
    user = await attach(world, size=SMALL, frozen=True)
    await user.press("(")
    await user.sees("This game has no past")
    await user.press(*":record.start every=1", "enter", *">70", "enter")
    await user.sees("frame 70", "▕game▏")
    await user.until(lambda: user.app.game.playhead.checkpoints[-1:] == [70])
    await user.press("(")
    await user.sees("frame 10 ", "NOT REWOUND Bag.items")


def test_movement_folds_into_runs_and_a_rare_change_keeps_its_own_line():
    runs, value = Runs(), 0
    causes = [["move"]] * 50 + [["teleport", "move"]] + [["move"]] * 9 + [["move", "bounce"]] * 40
    for frame, each in enumerate(causes):
        for cause in each:
            value += 1
            change = {"kind": "set", "entity": 1, "path": "At.x", "old": value - 1, "new": value}
            runs.add(change | {"seq": value, "frame": frame, "cause": cause})
    assert [(run.count, run.causes) for run in runs.kept] == [
        (50, ["move"]),
        (1, ["teleport"]),
        (11, ["move"]),
        (1, ["bounce"]),
        (78, ["move", "bounce"]),
    ]


def test_a_curve_keeps_a_spike_of_one_frame():
    top, bottom = curve([(x, x == 500) for x in range(1_000)], (0, 999), (0, 1), width=9, height=2)
    assert (top.strip(), top.index(top.strip()), bottom[0]) == ("⢸", 4, "⣀")


def test_a_curve_breaks_where_there_was_no_number():
    (line,) = curve([(x, 1) for x in range(100) if not 20 < x < 80], (0, 99), (0, 1), width=10, height=1)
    assert len(line.split()) == 2
