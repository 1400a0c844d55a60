"""What only a real tecs-debug process shows: its imports, signals, pipes and terminal."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from debugserver import DebugServer, connect_sync
from debugserver.client import running_games
from tests.debugserver.harness import small_world, ticking

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and terminals")

TECS_DEBUG = [sys.executable, "-m", "debugserver.cli"]


@pytest.fixture
def server():
    world = small_world()
    with DebugServer(world, frozen=True) as server, ticking(world):
        yield server


@contextlib.contextmanager
def started(*words, **streams):
    # A test run that was put in the background ignores Ctrl-C, and so would its children.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([*TECS_DEBUG, *words], **{"stdout": PIPE, "stderr": PIPE, **streams})
    signal.signal(signal.SIGINT, inherited)
    with process:
        try:
            yield process
        finally:
            process.kill()


def ending(process):
    return process.wait(), process.stderr.read()


def test_sending_a_command_loads_nothing_heavy(server):
    command = [sys.executable, "-X", "importtime", "-m", "debugserver.cli", "--table", "states"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    assert "websockets" in packages
    assert not packages & {"numpy", "textual", "rich", "tecs", "mcp"}


@posix_only
def test_a_terminal_gets_a_table(server):
    ours, theirs = os.openpty()
    with open(ours, "rb", 0) as terminal, open(theirs, "wb"), started("entity", "player", stdout=theirs) as process:
        assert ending(process) == (0, b"")
        assert terminal.readline().split()[0] == b"id"


@posix_only
def test_watch_prints_a_line_for_each_update_until_ctrl_c(server):
    with started("watch", "entities", "Paused", "limit=0", "hz=50") as process, connect_sync() as game:
        assert json.loads(process.stdout.readline())["total"] == 0
        game.push("pause")
        assert json.loads(process.stdout.readline())["total"] == 3
        process.send_signal(signal.SIGINT)
        assert ending(process) == (130, b"")


def test_watch_ends_quietly_when_its_reader_leaves_though_nothing_changes(server):
    with started("watch", "states") as process:
        process.stdout.readline()
        process.stdout.close()
        assert ending(process) == (0, b"")


def test_watch_says_when_the_game_ends(server):
    with started("watch", "states", "--table") as process:
        assert process.stdout.readline().strip() == b"states, as of frame 0"
        server.close()
        status, said = ending(process)
    assert status == 3
    assert b"lost" in said


def test_a_closed_pipe_ends_a_command_quietly(server):
    with started("rpc.discover") as process:
        process.stdout.close()
        assert ending(process) == (0, b"")


def test_a_script_on_standard_input_runs_as_it_is_typed(server):
    with started("run", "-", stdin=PIPE, bufsize=0) as process, connect_sync() as game:
        process.stdin.write("\ufeffpush pause\r\n".encode())
        game.wait(state="pause", timeout=60)
        process.stdin.write(b"pop\npsuh\n")
        status, said = ending(process)
        assert game.states()["top"] == "pause"
    assert status == 2
    assert said.startswith(b"<stdin>:3: ")


@posix_only
def test_demo_runs_until_ctrl_c_and_leaves_nothing_behind():
    with started("demo", "--entities", "50", "--name", "mine") as process, connect_sync("mine", wait=60) as game:
        game.wait(state="game", where="Drone", count=25, timeout=60)
        process.send_signal(signal.SIGINT)
        status, said = ending(process)
    assert status == 0
    assert b"Traceback" not in said
    assert not running_games()
