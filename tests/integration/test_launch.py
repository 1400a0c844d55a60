import os
import signal
import subprocess
import sys
import textwrap

import pytest

from debugserver import CommandError, NoGameError, connect_sync
from debugserver.client import running_games, start_demo
from debugserver.testing import launch
from tests.debugserver.harness import eventually

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

GAME = """
import signal, time, tecs
from debugserver import DebugServer

world = tecs.World()
world.add_system(lambda dt, world: world.spawn(tecs.Name("made at startup")), phase=tecs.Phase.STARTUP)
with DebugServer(world, name="child", timeout=0.2) as server:
{}
    while True:
        world.update(1 / 60)
        server.poll(0.01)
"""


def game_that(code="pass"):
    return [sys.executable, "-c", GAME.format(textwrap.indent(code, "    "))]


def test_the_child_is_frozen_after_startup_however_long_it_loads_and_is_gone_afterwards():
    with launch(game_that("print('loading' * 50_000, 'é'); time.sleep(0.5)")) as game:
        info = game.info()
        assert (info["frozen"], info["frame"], info["entities"]) == (True, 0, 1)
        assert game.step(3)["frame"] == 3
        assert game.child.output().endswith("loading é\n")
    assert game.child.process.returncode is not None
    assert os.listdir(os.environ["TECS_RUNTIME_DIR"]) == []


def test_a_wrapped_child_is_told_from_other_games_and_ends_with_its_wrapper(tmp_path):
    wrapper = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    with launch(game_that(), frozen=False) as other:
        with launch([*wrapper, *game_that("print(open('level').read())")], cwd=_with_level(tmp_path)) as game:
            assert game.info()["pid"] != other.info()["pid"]
            assert (game.info()["frozen"], other.info()["frozen"]) == (True, False)
            assert "cave" in game.child.output()
        eventually(lambda: [each.url for each in running_games()] == [other.url])


def _with_level(folder):
    (folder / "level").write_text("cave")
    return folder


@pytest.mark.parametrize(
    "argv",
    [
        [sys.executable, "-c", "print('hello'); 1 / 0"],
        game_that("print('hello'); world.add_system(lambda dt, world: 1 / 0, phase=tecs.Phase.STARTUP)"),
    ],
    ids=["before its server", "in startup"],
)
def test_a_child_that_dies_at_the_start_shows_its_output(argv):
    with pytest.raises(NoGameError, match=r"(?s)status 1.*hello.*ZeroDivisionError"), launch(argv):
        pass


def test_a_child_that_dies_later_shows_its_output():
    with launch(game_that("world.add_system(lambda dt, world: 1 / 0)")) as game:
        with pytest.raises(CommandError, match=r"(?s)ZeroDivisionError.*in <lambda>"):
            game.step()
        game.unfreeze()
        with pytest.raises(NoGameError, match=r"(?s)status 1.*ZeroDivisionError"):
            game.wait(where="not Name", timeout=60)


def test_a_child_with_no_server_is_given_up_on():
    with (
        pytest.raises(NoGameError, match=r"no DebugServer within 0\.2 s"),
        launch([sys.executable, "-c", "input()"], timeout=0.2),
    ):
        pass


def test_a_command_must_be_a_list_and_must_exist(tmp_path):
    with pytest.raises(TypeError, match="as a list"), launch("python game.py"):
        pass
    with pytest.raises(FileNotFoundError), launch([tmp_path / "missing"]):
        pass


@posix_only
def test_a_suspended_game_times_out_and_the_connection_outlasts_it():
    with launch(game_that()) as launched, connect_sync(launched.url, timeout=1) as game:
        launched.child.process.send_signal(signal.SIGSTOP)
        os.waitpid(launched.child.process.pid, os.WUNTRACED)
        with pytest.raises(NoGameError, match="has not answered for 1 s"):
            game.ping()
        with pytest.raises(NoGameError, match="does not answer"):
            connect_sync(launched.url, timeout=0.1)
        launched.child.process.send_signal(signal.SIGCONT)
        assert game.ping()["frame"] == 0


@pytest.mark.parametrize("shell", [[], ["cmd", "/c"] if sys.platform == "win32" else ["sh", "-c", '"$@"; :', "sh"]])
def test_a_game_ends_when_its_parent_is_killed(tmp_path, shell):
    (tmp_path / "game.py").write_text(game_that()[-1])
    argv = [*shell, sys.executable, str(tmp_path / "game.py")]
    code = f"from debugserver.client import ChildGame; child = ChildGame({argv}); print(child.wait_for_url()); input()"
    with subprocess.Popen([sys.executable, "-uc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        url = parent.stdout.readline().decode().strip()
        assert [game.url for game in running_games()] == [url]
        parent.kill()
        eventually(lambda: not running_games())


async def test_the_demo_starts_with_its_options_and_quits_cleanly():
    with start_demo(5_000, seed=3, name="-boss room") as child, connect_sync(await child.wait_for_url_async()) as game:
        info = game.info()
        assert (info["name"], info["frozen"]) == ("-boss room", False)
        assert 4_950 < info["entities"] < 5_050
    assert child.process.returncode == 0 or sys.platform == "win32"
