"""A game in another process, with a client written with bare websockets, when things go wrong."""

import contextlib
import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode

from debugserver import NoGameError, connect_sync
from debugserver.protocol.discovery import running_games, runtime_directory
from tests.debugserver.harness import PATIENCE, RawSocket, Wire, eventually, kind, request

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Uses signals, fork and /proc.")


class Game(subprocess.Popen):
    def __init__(self, name, timeout):
        script = Path(__file__).with_name("faulty_game.py")
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__([sys.executable, script, name, str(timeout)], text=True, **pipes)
        self.url = self.stdout.readline().strip()
        assert self.url, self.stderr.read()

    def order(self, line):
        print(line, file=self.stdin, flush=True)

    def resources(self):
        """Its threads, descriptors and kilobytes of memory."""
        process = Path("/proc", str(self.pid))
        pages = int((process / "statm").read_text().split()[1])
        return len(os.listdir(process / "task")), len(os.listdir(process / "fd")), pages * 4


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def start(name="faulty", timeout=PATIENCE):
            game = stack.enter_context(Game(name, timeout))
            stack.callback(game.kill)
            return game, stack.enter_context(Wire(game.url))

        yield start


def test_a_game_in_pdb_says_where_it_is_and_keeps_its_clients(start):
    game, wire = start(timeout=0.5)
    game.order("enter_pdb")
    eventually(lambda: "cmdloop" in wire.call("stack")["stack"])
    error = wire.refusal("push", "game")
    assert error["data"]["kind"] == "not_ticking"
    assert "in enter_pdb" in error["data"]["stack"]
    stuck = wire.call("ping")
    assert stuck["idle_s"] >= 0.5
    game.order("continue")
    eventually(lambda: wire.call("ping")["frame"] > stuck["frame"])
    assert wire.call("states")["stack"] == []


def test_a_suspended_game_stays_listed_and_answers_when_it_resumes(start):
    game, wire = start()
    game.send_signal(signal.SIGSTOP)
    os.waitpid(game.pid, os.WUNTRACED)
    id = wire.start("info")
    assert [each.pid for each in running_games()] == [game.pid]
    game.send_signal(signal.SIGCONT)
    assert wire.result(id)["pid"] == game.pid


def test_closing_the_connection_takes_back_a_request_to_a_suspended_game(start):
    game, wire = start()
    with RawSocket(game.url) as impatient:
        game.send_signal(signal.SIGSTOP)
        os.waitpid(game.pid, os.WUNTRACED)
        impatient.send(request("push", ["game"], id=1))
        impatient.socket.sendall(Frame(Opcode.CLOSE, b"").serialize(mask=True))
    game.send_signal(signal.SIGCONT)
    wire.settle()
    assert wire.call("states")["stack"] == []


def test_a_killed_game_drops_its_clients_and_is_no_longer_found(start):
    game, wire = start()
    id = wire.start("wait", "game")
    game.kill()
    game.wait()
    with pytest.raises(ConnectionClosed):
        wire.reply(id)
    assert running_games() == []


def test_ctrl_c_during_a_garbage_collection_is_not_lost(start):
    game, _ = start()
    game.order("interrupt_a_collection")
    assert game.wait(PATIENCE) == -signal.SIGINT


@pytest.mark.parametrize("stepping", [False, True])
def test_ctrl_c_ends_the_game_and_removes_its_runtime_file(start, stepping):
    game, wire = start()
    wire.start_batch(*[["step", [100_000]] if stepping else ["info"]] * 100)
    wire.call("info")
    game.send_signal(signal.SIGINT)
    assert game.wait(PATIENCE) == -signal.SIGINT
    assert game.stderr.read().splitlines()[-1] == "KeyboardInterrupt"
    assert list(runtime_directory().iterdir()) == []


def test_a_game_that_never_closes_its_server_still_exits_cleanly(start):
    game, wire = start()
    wire.call("watch", "info")
    with RawSocket(game.url) as stalled:
        stalled.send(*[request("rpc.discover", id=1)] * 200)
        game.order("leave")
        assert (game.wait(PATIENCE), game.stderr.read()) == (7, "")
    assert list(runtime_directory().iterdir()) == []


def test_a_forked_child_keeps_neither_the_sockets_nor_the_runtime_file(start):
    game, wire = start()
    game.order("fork")
    child, sockets = map(int, game.stdout.readline().split())
    try:
        assert sockets == 0
        assert [each.pid for each in running_games()] == [wire.call("info")["pid"]]
        game.kill()
        game.wait()
        with pytest.raises(ConnectionClosed):
            wire.receive()
        assert running_games() == []
    finally:
        os.kill(child, signal.SIGKILL)


def test_a_forked_child_that_exits_leaves_its_parent_serving(start):
    game, wire = start()
    game.order("fork_and_exit")
    assert game.stdout.readline() == "0\n"
    with connect_sync() as newcomer:
        assert newcomer.info()["pid"] == wire.call("info")["pid"] == game.pid


def test_two_games_are_told_apart_by_name(start):
    (first, _), (second, _) = start("first"), start("second")
    with pytest.raises(NoGameError, match=r"(?s)first.*second"):
        connect_sync()
    with connect_sync("second") as game:
        assert game.info()["pid"] == second.pid
    second.kill()
    second.wait()
    with connect_sync() as game:
        assert game.info()["pid"] == first.pid


def test_deep_nesting_does_not_crash_a_game_that_raised_its_recursion_limit(start):
    _, wire = start()
    wire.send("[" * 1_000_000)
    assert kind(wire.receive()) == "limit"
    assert wire.call("info")["name"] == "faulty"


def test_a_thousand_clients_that_come_and_vanish_leave_nothing_behind(start):
    game, wire = start()

    def come_and_go(times):
        for number in range(times):
            with RawSocket(game.url) as raw:
                raw.send(request("watch", ["info"], id=1), request("wait", ["game", None, None, 999], id=2))
                if number % 4 == 0:
                    raw.receive()
                if number % 2 == 0:  # With a reset, as when a process is killed.
                    raw.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if number % 20 == 19:  # A server that fell 32 clients behind would rightly refuse the next.
                eventually(lambda: game.resources()[:2] == (threads, descriptors))
        wire.call("info")
        return game.resources()[2]

    wire.call("info")
    threads, descriptors, _ = game.resources()
    memory = come_and_go(1000)  # It takes about this many for the heap to settle.
    assert come_and_go(1000) < memory + 2000
    game.order("leave")
    assert (game.wait(PATIENCE), game.stderr.read()) == (7, "")
