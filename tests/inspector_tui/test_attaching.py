"""Finding a game, and outliving it."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tecs
from debugserver.client import ChildGame, connect_sync, running_games
from inspector_tui.cli import main
from inspector_tui.game import health
from tests.inspector_tui.harness import PATIENCE, arena

ROOT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs signals or a pseudo-terminal.")


@pytest.fixture
def child(cleanup, monkeypatch):
    for name in ("_SECONDS_BETWEEN_PINGS", "_IDLE_SECONDS", "_SECONDS_TO_ANSWER", "_SECONDS_TO_ANSWER_A_PING"):
        monkeypatch.setattr(health, name, getattr(health, name) / 5)
    return cleanup.enter_context(ChildGame([sys.executable, "-m", "tests.inspector_tui.game"], cwd=ROOT))


def tell(child, line):
    child.process.stdin.write(f"{line}\n".encode())
    child.process.stdin.flush()


async def test_with_no_game_it_shows_the_two_lines_and_then_attaches(start, serve, world):
    user = await start()
    await user.sees("Waiting for a game", "from debugserver import DebugServer DebugServer(world).start()")
    await serve(world)
    await user.sees("arena ● live", "orc")


async def test_among_several_games_the_user_chooses_and_may_change(start, serve, world):
    await serve(world, name="first")
    await serve(tecs.World(), name="second")
    user = await start()
    await user.sees("Choose a game", "first", "second")
    await user.press("down", "enter")
    await user.sees("second ● live", "0 entities")

    await user.press("G")
    await user.click("first")
    await user.sees("first ● live", "orc")


async def test_another_game_is_not_searched_for_the_selected_key(user, serve):
    other = tecs.World()
    other.spawn(tecs.Name("stranger"))
    other.commit()
    await serve(other, name="other")
    await user.enter("gplayer")
    await user.sees("2 player", within="Detail")
    await user.press("G")
    await user.click("other")
    await user.sees("1 stranger", within="Detail")


async def test_a_wrong_name_or_token_is_explained(start, serve, world):
    server = await serve(world)
    user = await start("arnea")
    await user.sees("Did you mean 'arena'?")
    user.app.game.link.choose(server.url + "x")
    await user.sees("refused the token")
    await user.press("enter")
    await user.sees("orc")


async def test_a_restarted_game_is_reattached_with_the_filter_and_the_tab(start, serve, world):
    first = await serve(world)
    await serve(tecs.World())  # It has the same name, but was there all along.
    user = await start(first.url)
    await user.sees("orc")
    await user.press(*"/Health", "enter", *"gplayer", "enter", "2")
    await user.sees("3 of 4", "2 player")

    first.close()
    await user.sees("○ stale", "STALE The game has exited", "Waiting for arena to start again", "3 of 4", "▶ game 3")
    await user.press("o")
    await user.sees("Not sent")

    again = arena()
    again.despawn(2)
    again.spawn(tecs.Name("hero"), tecs.EntityKey("player"))
    await serve(again)
    await user.sees("● live", "/ Health 2 of 4", "Position x 10 to 20", "5 hero")
    assert again.list_states() == ["game"]


async def test_a_game_that_hangs_or_sits_in_pdb_is_stale_with_its_line(start, child):
    user = await start(await child.wait_for_url_async(), size=(120, 30))
    await user.sees("● live", "fps", "orc")

    tell(child, "hang")
    await user.sees("STALE The game is not updating", "in obey: orders.get()", "orc")
    await user.press("w")
    await user.sees("world.update(world.timestep)")
    await user.press("escape", "3")
    tell(child, "go on")
    await user.sees("● live", "drift")

    await user.enter(":dawdle")
    await user.sees("STALE The debugger holds the game while it runs dawdle")
    tell(child, "go on")
    await user.sees("● live")
    await user.press("escape")

    tell(child, "debug")
    await user.sees("STALE The game is stopped in pdb. game.py:", "in obey", "drift")
    tell(child, "continue")
    await user.sees("● live")


@posix_only
async def test_a_suspended_game_gets_no_command_and_a_killed_one_leaves_its_data(start, child):
    user = await start(await child.wait_for_url_async())
    await user.sees("● live", "orc")

    child.process.send_signal(signal.SIGSTOP)
    await user.sees("STALE", "suspended")
    await user.press("o")
    await user.sees("Not sent")
    child.process.send_signal(signal.SIGCONT)
    await user.sees("● live", "▶ game")

    child.process.kill()
    await user.sees("STALE The game has exited", "orc")


@pytest.mark.parametrize(
    "argv", [["--entities", "5"], ["--demo", "--entities", "-1"], ["--demo", "game"], ["absent.py"], ["game", "extra"]]
)
def test_bad_usage_is_refused(argv, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(argv)
    assert "tecs-inspect: error:" in capsys.readouterr().err


@posix_only
@pytest.mark.parametrize("ending", ["q", "kill"])
def test_the_demo_runs_in_a_real_terminal_replays_exactly_and_ends_with_the_inspector(ending):
    ours, theirs = os.openpty()
    argv = [sys.executable, "-m", "inspector_tui", "--demo", "--entities", "50"]
    with (
        subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs) as inspector,
        open(ours, "r+b", 0) as terminal,
    ):
        os.close(theirs)
        try:
            seen = b""
            while b"camera" not in seen:
                seen += terminal.read(65_536)
            assert [game.name for game in running_games()] == ["demo"]
            if ending == "q":
                with connect_sync("demo") as game:
                    game.freeze()
                    game.input.key("left", 3)
                    game.step(5)
                    assert game.screenshot()["display"] == [160, 120]
                    assert game.verify()["exact"]
            terminal.write(b"q") if ending == "q" else inspector.kill()
            with contextlib.suppress(OSError):  # How a terminal says that the other end has closed.
                while terminal.read(65_536):
                    pass
            assert inspector.wait() == (0 if ending == "q" else -signal.SIGKILL)
        finally:
            inspector.kill()

    deadline = time.monotonic() + PATIENCE
    while running_games():
        assert time.monotonic() < deadline
        time.sleep(0.01)
