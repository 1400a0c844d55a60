"""Each source gives a replay what it gave the run, which the game's own output shows."""

import os
import socket
from types import SimpleNamespace

import pytest

from tests.debugserver.recording.studio import Studio, lines_of

COUNTER = """
import os, time
from dataclasses import dataclass
import debugserver, tecs

@dataclass
class Meter:
    reading: int = 0

world = tecs.World()
meter = world.spawn(Meter())

@world.system
def measure(dt, world):
    if world.frame == 20:
        world.get(meter, Meter).reading = READ
for _ in range(40):
    world.update(0.1)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    studio = Studio(tmp_path_factory.mktemp("sources"), "everything.py")
    (studio.folder / "best.json").write_text("7")
    (studio.folder / "doomed.txt").touch()
    with socket.create_server(("127.0.0.1", 0)) as listening:
        live = studio.play("everything.py", listening.getsockname()[1], input="one\ntwo\nthree\nfour\n")
        assert live.returncode == 0, live.stderr
        listening.accept()[0].close()
        (studio.folder / "doomed.txt").touch()
        (studio.folder / "old").mkdir()
        (studio.folder / "best.json").write_text("1000")
        before = studio.contents()
        replayed = studio.replay(env={"TZ": "Asia/Tokyo"})
        listening.setblocking(False)
        try:
            listening.accept()[0].close()
            connected = True
        except BlockingIOError:
            connected = False
    return SimpleNamespace(
        live=lines_of(live.stdout), replayed=replayed, before=before, studio=studio, connected=connected
    )


@pytest.mark.parametrize(
    "topic", ["time", "chance", "sets", "input", "terminal", "threads", "files", "outside", "asyncio"]
)
def test_a_replay_reads_what_the_run_read(run, topic):
    live = [line for line in run.live if line.startswith(topic)]
    assert len(live) >= 3
    assert [line for line in run.replayed.lines if line.startswith(topic)] == live


def test_the_replay_is_verified_to_its_end(run):
    assert run.replayed.outcome == {"mismatch": None, "error": None, "frame": 3, "updates": 3, "verified_to": 3}


def test_serial_hashes_leave_equality_and_attributes_as_the_game_wrote_them(run):
    assert {line for line in run.live if line.startswith("hashes")} == {"hashes [1, 1, 1] 'TypeError' {'name': 1}"}


def test_a_replay_changes_no_file_and_opens_no_connection_or_process(run):
    assert {"child.log", "sensor.log", "scores.db", "shot.png"} <= {path.name for path in run.before}
    assert run.studio.contents() == run.before
    assert not run.connected


def test_something_unrecorded_is_noticed_at_its_frame(tmp_path):
    studio = Studio(tmp_path, game=COUNTER.replace("READ", "int(debugserver.recording.hooks.box.replaying)"))
    studio.play("game.py")
    mismatch = studio.replay().mismatch
    assert (mismatch["frame"], mismatch["agreed_update"], mismatch["part"]) == (21, 20, "entities")


def test_outside_cures_it(tmp_path):
    studio = Studio(tmp_path, game=COUNTER.replace("READ", "debugserver.outside(os.getpid)"))
    studio.play("game.py")
    assert studio.replay().outcome == {"mismatch": None, "error": None, "frame": 40, "updates": 40, "verified_to": 40}


def test_outside_just_calls_with_no_black_box():
    from debugserver import outside

    assert outside(int, "ff", base=16) == 255
    assert outside(os.getpid) == os.getpid()
