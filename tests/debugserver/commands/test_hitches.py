import gc
import sys
import time
from pathlib import Path

import pytest

import tecs
from debugserver import CommandError
from tecs.introspect import Host
from tests.debugserver.harness import Health


def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def find_paths():
    return sorted(range(3_000), key=lambda number: number * 7_919 % 1_009)


def play(world, frames):
    for _ in range(frames):
        world.update(1 / 60)


@pytest.mark.parametrize("systems", [3, 200])
def test_frames_names_the_frame_and_the_system_of_a_hitch(world, game, systems):
    for index in range(systems):
        world.add_system(lambda dt, world: None, name=f"idle {index}")
    world.add_system(lambda dt, world: world.frame == 137 and spin(0.03), name="autosave")
    play(world, 200)
    hitch = game.frames()["frames"][137]
    assert (hitch["frame"], hitch["slowest"][0]["system"]) == (137, "autosave")
    assert hitch["ms"] >= hitch["slowest"][0]["ms"] >= 29.9
    times = [row["ms"] for row in game.frames(slowest=True)["frames"]]
    assert times == sorted(times, reverse=True)
    assert hitch in game.frames(width=10)["frames"]


def test_frames_keeps_the_last_3600_with_none_dropped(world, game):
    play(world, 3_700)
    assert [row["frame"] for row in game.frames()["frames"]] == list(range(100, 3_700))
    assert [row["frame"] for row in game.frames(limit=2)["frames"]] == [3_698, 3_699]
    assert (game.frames(limit=0)["frames"], len(game.frames(width=7)["frames"])) == ([], 7)


def test_the_collector_and_the_games_own_loop_have_their_own_columns(world, game, cleanup):
    gc.disable()
    cleanup.callback(gc.enable)
    world.add_system(lambda dt, world: world.frame == 2 and gc.collect(0), name="tidy")
    play(world, 4)
    spin(0.01)
    play(world, 1)
    rows = game.frames()["frames"]
    assert [row["gc_ms"] > 0 for row in rows[1:]] == [False, True, False, False]
    assert rows[4]["outside_ms"] >= 10


def test_a_fixed_system_counts_all_of_its_steps(world, game):
    world.add_system(lambda dt, world: spin(0.002), tecs.Phase.FIXED_UPDATE, name="physics")
    world.update(4 / 60)
    [[physics]] = [row["slowest"] for row in game.frames()["frames"]]
    assert physics["ms"] >= 7.9


def test_the_time_of_a_command_is_not_laid_on_the_game(world, server, wire):
    server.command(lambda: spin(0.02), name="dawdle")
    play(world, 1)
    wire.start("dawdle")
    wire.settle()
    play(world, 1)
    with server.client() as game:
        assert game.frames()["frames"][1]["debugger_ms"] >= 20


@pytest.mark.parametrize("loop", ["update", "step", "host"])
def test_each_moment_is_in_one_column_whoever_runs_the_frames(world, server, loop):
    class Slow:
        def __deepcopy__(self, memo):
            spin(0.004)
            return self

    def hosted():
        Host(world).between_frames()
        spin(0.001)  # Where the game handles its input.
        Host(world).run_frame(lambda: spin(0.003))

    world.spawn(Slow())
    world.add_system(lambda dt, world: spin(0.003), name="work")
    turn = {"update": lambda: world.update(1 / 60), "step": world.step, "host": hosted}[loop]
    with server.client() as game:
        game.record.start(every=1)
    turn()
    began = time.perf_counter()
    for _ in range(6):
        turn()
        spin(0.005)
    elapsed = (time.perf_counter() - began) * 1000
    with server.client() as game:
        rows = [row for row in game.frames()["frames"] if 2 <= row["frame"] <= 5]
    columns = [[row[name] for row in rows] for name in ("ms", "outside_ms", "debugger_ms")]
    assert all(min(times) >= least for times, least in zip(columns, (2.9, 4.9 + (loop == "host"), 3.9), strict=True))
    assert sum(map(sum, columns)) <= elapsed - 2 * (3 + 4)  # Two of the frames are left out.


def test_profile_names_the_function_in_a_running_game(world, live):
    world.add_system(lambda dt, world: find_paths(), name="think")
    result = live.call("profile", 5)
    row = next(row for row in result["functions"] if row["function"] == "find_paths")
    assert (row["file"], row["line"], row["calls"]) == (__file__, find_paths.__code__.co_firstlineno, 5)
    times = [row["own_ms"] for row in result["functions"]]
    assert times == sorted(times, reverse=True)
    assert not [row for row in result["functions"] if "debugserver" in (row["file"] or "").replace(__file__, "")]


def test_profile_steps_a_frozen_game_and_can_keep_to_one_system(world, game, refused):
    world.add_system(lambda dt, world: find_paths(), name="think")
    world.add_system(lambda dt, world: spin(0), name="rest")
    game.freeze()
    names = {row["function"] for row in game.profile(frames=3, system="rest")["functions"]}
    assert ("spin" in names, "find_paths" in names, world.frame) == (True, False, 3)
    assert "Did you mean 'think'?" in refused("unknown_system", "profile", 1, "thnik")
    assert sys.getprofile() is None


def test_the_work_of_monitors_is_no_part_of_a_profile(world, game):
    world.add_system(lambda dt, world: None)
    game.freeze()
    game.record.start(every=1)
    game.trace.add("player")
    game.breakpoint.add("match", where="Health.hp < 0")
    game.plot.add(count="Position.x > 1")
    rows = game.profile(3)["functions"]
    files = {Path(row["file"]).name for row in rows if row["file"] and not row["file"].startswith("<")}
    assert files <= {"test_hitches.py", "loop.py", "schedule.py"}
    assert not [row for row in rows if "numpy" in row["function"]]


def test_a_stop_ends_a_profile_early(world, game):
    world.add_system(lambda dt, world: world.frame == 2 and world.spawn(Health(-1)))
    game.freeze()
    game.breakpoint.add("match", where="Health.hp < 0")
    assert game.profile(50)["frames"] == 3


def test_a_cancelled_profile_lets_the_next_one_start(world, server, wire):
    first = wire.start("profile", 1_000)
    second = wire.start("profile", 1)
    wire.settle()
    play(world, 2)
    assert wire.reply(second)["error"]["data"]["kind"] == "limit"
    wire.start("rpc.cancel", first)
    wire.settle()
    play(world, 2)
    assert wire.reply(first)["error"]["data"]["kind"] == "cancelled"
    with server.client() as game:
        game.freeze()
        assert game.profile(1)["frames"] == 1


def test_a_read_only_server_does_not_step_a_game_that_froze_itself(world, serve):
    world.frozen = True
    with serve(read_only=True).client() as game, pytest.raises(CommandError, match="cannot step"):
        game.profile()
