"""The past of a game that is still running, in which the debugger has had a hand."""

import sys
from pathlib import Path

import pytest

import tecs
from debugserver import CommandError, DebugServer, connect_sync, testing
from tests.debugserver.recording.studio import Studio

GAME = Path(__file__).with_name("served.py")


def gold(game):
    return game.entity("player")["values"]["Purse"]["gold"]


@pytest.mark.filterwarnings("ignore:The game stopped on an error")
def test_the_past_opens_beside_a_live_game():
    with testing.launch([sys.executable, "-m", "debugserver.play", GAME.name], cwd=GAME.parent) as live:
        live.step(10)
        live.call("record.start")
        live.step(20)
        abandoned = gold(live)
        assert live.verify()["exact"]
        live.rewind(10)
        live.rob()
        live.step(20)
        kept = gold(live)
        live.set("player", "Purse.shares", 0)
        assert live.step()["stopped"]["on"] == "error"
        assert live.verify()["exact"]

        with connect_sync(live.call("past.open")["url"]) as past:
            info = past.info()
            assert (info["name"], info["replay"]["crash"]["system"]) == ("mint", "earn")
            # A frame number that recurs means the newest, and `update` reaches the one before.
            past.seek(30)
            assert gold(past) == kept != abandoned
            past.seek(update=0)
            assert past.step(30)["frame"] == 30
            assert past.doubled(times=3) == 3 * abandoned
            with pytest.raises(CommandError, match="would change the game"):
                past.rob()

            # A command that upsets the replay is no fault of the recording.
            past.seek(5)
            past.gamble()
            assert past.step(4)["frame"] == 9
            assert past.verify()["exact"]
        assert gold(live) == kept


@pytest.mark.parametrize(
    ("command", "kind"), [("seek", "not_a_replay"), ("verify", "no_black_box"), ("past.open", "no_black_box")]
)
def test_a_game_with_no_black_box_says_how_to_get_one(command, kind):
    with DebugServer(tecs.World()) as server, server.client() as game, pytest.raises(CommandError) as raised:
        game.call(command)
    assert raised.value.kind == kind
    assert "tecs-" in raised.value.message


def test_a_recorded_game_compares_any_two_frames_and_says_how_to_go_back(tmp_path):
    game = "import time, tecs\nworld = tecs.World()\nworld.add_system(lambda dt, world: world.spawn(), name='grow')\n"
    with Studio(tmp_path, game=game + "while True: world.update(0), time.sleep(0.002)").launch("game.py") as live:
        live.step(9)
        assert [live.diff(*frames)["counts"]["spawned"] for frames in ([3], [3, 5], [3, 9])] == [6, 2, 6]
        for command in (live.rewind, live.seek):
            with pytest.raises(CommandError, match=r"past\.open"):
                command(3)
