"""A crashed run, opened by `tecs-replay` and checked against what the game itself printed."""

import base64
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.sync.client import connect

from debugserver import CommandError, connect_sync, testing
from tests.debugserver.harness import eventually

FRAMES = 400


@pytest.fixture(scope="module")
def crashed(record):
    return record("arena.py", str(FRAMES), "system")


@pytest.fixture(scope="module")
def opened(crashed):
    with testing.replay(crashed.path, crashed.folder) as game:
        yield game, game.info()


@pytest.fixture
def game(opened):
    game, _ = opened
    yield game
    game.speed(1)
    for each in game.call("breakpoint.list")["breakpoints"]:
        game.call("breakpoint.remove", each["id"])


def state(game):
    rows = game.entities(where="Position", values=["Position"], limit=1000)["entities"]
    return {
        "hp": game.entity("player")["values"]["Health"]["hp"],
        "xs": sorted(row["values"]["Position"]["x"] for row in rows),
        "points": game.resources()["resources"][0]["value"]["points"],
    }


def refusal(call, *arguments, **params):
    with pytest.raises(CommandError) as raised:
        call(*arguments, **params)
    return raised.value


def test_it_opens_at_the_crash_with_the_line_and_locals(opened):
    _, info = opened
    crash = info["replay"]["crash"]
    assert (info["frame"], info["frozen"], info["read_only"], info["stopped"]) == (FRAMES, True, False, crash)
    assert (info["replay"]["frames"], info["replay"]["verified_to"]) == (FRAMES, FRAMES)
    assert (crash["frame"], crash["system"], crash["code"]) == (FRAMES, "hurt", "health.hp /= armour")
    assert crash["locals"]["armour"] == 0
    assert crash["error"].startswith("ZeroDivisionError")


def test_a_seek_in_any_order_gives_what_the_game_had(game, crashed):
    for frame in [0, FRAMES, 1, 399, 398, 40, 41, *random.Random(1).sample(range(FRAMES), 12)]:
        info = game.seek(frame)
        assert (info["frame"], info["stopped"]) == (frame, None)
        assert state(game) == crashed.truth[frame]
    assert game.rewind(17)["frame"] == game.seek(update=17)["frame"] == 17
    assert game.seek()["stopped"]["system"] == "hurt"
    assert game.verify() == {"exact": True, "frames": FRAMES, "divergence": None, "every": 1}


def test_a_place_outside_the_run_is_refused_and_nothing_moves(game):
    game.seek(20)
    error = refusal(game.seek, FRAMES + 1)
    assert (error.kind, error.data["first"], error.data["last"]) == ("not_recorded", 0, FRAMES)
    assert refusal(game.seek, update=FRAMES + 2).kind == refusal(game.seek, -1).kind == "not_recorded"
    assert refusal(game.seek, frame=1, update=1).kind == "invalid_params"
    assert game.info()["frame"] == 20


def test_edits_are_refused(game, crashed):
    game.seek(20)
    edits = [("set", "player", "Health.hp", 1), ("push", "pause"), ("despawn", "player")]
    edits += [("step", 1, 0.5), ("system.disable", "hurt"), ("input.key", "a")]
    assert {refusal(game.call, *edit).kind for edit in edits} == {"read_only"}
    assert state(game) == crashed.truth[20]


def test_history_logs_and_the_picture_are_those_of_the_frame(game):
    game.seek(300)
    game.seek(50)
    assert [event["state"] for event in game.history()["events"]][-1:] == ["pause"]
    assert [each["message"] for each in game.logs()["records"]] == [f"hit in frame {n}" for n in (5, 25, 45)]
    # The game clears its screen before each update, and has quit pygame by the time of the crash.
    for place, red in [(50, 50), (None, FRAMES % 256)]:
        game.seek(place)
        assert list(base64.b64decode(game.screenshot(raw=True)["rgb"])[:3]) == [red, 0, 0]


def test_step_runs_recorded_frames_and_stops_at_the_crash(game, crashed):
    game.seek(100)
    assert game.step(7)["frame"] == 107
    assert state(game) == crashed.truth[107]
    stepped = game.step(100, until=f"Health.hp < {crashed.truth[107]['hp']}")
    assert (stepped["frame"], stepped["ended_by"]) == (126, "until")
    game.seek(FRAMES - 2)
    assert game.step(10)["stopped"]["system"] == "hurt"


def test_unfreeze_plays_on_and_speed_changes_only_the_pace(game, crashed):
    game.seek(200)
    game.speed(50)
    assert not game.unfreeze()["frozen"]
    next(info for info in game.watch("info", hz=100) if info["frozen"] and info["stopped"])
    assert state(game)["hp"] == crashed.truth[FRAMES]["hp"]


def test_a_breakpoint_outlives_seeks_and_only_playing_hits_it(game):
    game.seek(300)
    added = game.call("breakpoint.add", "push", state="pause")
    game.seek(10)
    assert game.seek(55)["stopped"] is None
    game.seek(30)
    stepped = game.step(100)
    assert (stepped["ended_by"], stepped["stopped"]["breakpoint"], stepped["frame"]) == ("breakpoint", added["id"], 40)
    assert game.step(5)["frame"] == 45
    assert game.stack()["stack"].strip().endswith("world.update(now - before)")


def test_a_trace_outlives_seeks_and_notes_only_what_is_played(game, crashed):
    game.seek(300)
    game.call("trace.add", "player")
    game.seek(20)
    game.step(10)
    [change] = game.changes(path="Health")["changes"]
    game.call("trace.remove", "player")
    assert (change["frame"], change["old"], change["new"]) == (25, crashed.truth[25]["hp"], crashed.truth[26]["hp"])


def test_watches_and_waits_follow_a_seek(game):
    game.seek(10)
    updates = game.watch_updates("states", hz=100)
    assert next(updates).frame == 10
    with connect_sync(game.url) as other, ThreadPoolExecutor() as pool:
        waiting = pool.submit(other.wait, state="pause", timeout=60)
        game.seek(5)
        game.seek(50)
        assert waiting.result()["frame"] == 50
    update = next(updates)
    assert (update.frame, update.result["top"]) == (50, "pause")
    assert refusal(game.wait, state="game", timeout=0.01).kind == "timeout"


def test_requests_sent_together_are_answered_in_their_order(game):
    calls = [("seek", [300]), ("info", []), ("seek", [3]), ("info", [])]
    requests = [
        {"jsonrpc": "2.0", "id": id, "method": name, "params": params} for id, (name, params) in enumerate(calls)
    ]
    with connect(game.url, proxy=None) as socket:
        for message in [*requests, requests]:
            socket.send(json.dumps(message))
        replies = (reply for reply in map(json.loads, socket) if isinstance(reply, list) or "id" in reply)
        singles = sorted((next(replies) for _ in calls), key=lambda reply: reply["id"])
        assert [reply["result"]["frame"] for reply in singles + next(replies)] == [300, 300, 3, 3] * 2


def test_any_two_frames_can_be_compared(game, crashed):
    game.seek(30)
    for old, new, params in [(20, 30, {}), (200, 100, {"to_frame": 100})]:
        changed = game.diff(old, where="Health", **params)["changed"]
        hp = next(change for change in changed if change["path"] == "Health.hp")
        assert (hp["old"], hp["new"]) == (crashed.truth[old]["hp"], crashed.truth[new]["hp"])


def test_a_profile_steps_through_the_frames_that_are_left(game):
    game.seek(FRAMES - 5)
    profile = game.profile(frames=20)
    assert [each["calls"] for each in profile["functions"] if "sum" in each["function"]] == [5]
    assert (profile["frames"], game.info()["frame"]) == (5, FRAMES)


def test_the_overview_has_the_states_and_the_crash(game):
    overview = game.overview(width=30)
    assert len(overview["ms"]) == len(overview["marks"]) == 30
    assert min(overview["ms"]) > 0
    stacks = [(each["frame"], each["stack"]) for each in overview["transitions"]]
    assert stacks == [(0, ["game"]), (40, ["game", "pause"]), (60, ["game"])]
    assert overview["crash"]["frame"] == overview["frames"] == FRAMES


def test_without_forks_a_seek_back_runs_the_game_again(record, monkeypatch):
    run = record("arena.py", "80", "loop")
    monkeypatch.setenv("TECS_REPLAY_FORKS", "0")
    with testing.replay(run.path, run.folder, frame=30) as game:
        assert state(game) == run.truth[30]
        assert game.info()["replay"]["crash"]["error"] == "IndexError: pop from empty list"
        crash = game.seek()["replay"]["crash"]
        assert (crash["system"], crash["code"], crash["locals"]["lives"]) == (None, "lives.pop()", [])
        game.seek(11)
        assert state(game) == run.truth[11]


def test_one_command_is_answered_with_none_of_the_games_output(crashed):
    argv = [sys.executable, "-m", "debugserver.cli.replay", "--frame", "33", crashed.path, "entity", "player"]
    done = subprocess.run(argv, cwd=crashed.folder, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["values"]["Health"]["hp"] == crashed.truth[33]["hp"]
    assert done.stderr == ""


def test_a_file_that_is_no_recording_is_refused(tmp_path):
    (tmp_path / "notes.replay").write_text("milk, eggs")
    with pytest.raises(CommandError) as raised, testing.replay(tmp_path / "notes.replay"):
        pass
    assert raised.value.kind == "bad_replay"


def is_running(pid):
    with contextlib.suppress(OSError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


def descendants(pid):
    children = [
        int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
    ]
    return children + [each for child in children for each in descendants(child)]


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_lost_players_are_replaced_and_a_killed_replay_leaves_none(crashed):
    with testing.replay(crashed.path, crashed.folder) as game:
        front = game.info()["pid"]
        _guard, _first, *forks = descendants(front)
        assert len(forks) >= 3
        for pid in forks:
            os.kill(pid, signal.SIGKILL)
        assert refusal(game.entities).kind == "replay_failed"
        game.seek(350)
        assert state(game) == crashed.truth[350]

        workers = descendants(front)
        os.kill(front, signal.SIGKILL)
        eventually(lambda: not any(map(is_running, workers)))
