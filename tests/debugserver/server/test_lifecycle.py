"""Starting a server, its options, and what closing it leaves behind."""

import gc
import socket
import subprocess
import sys
import threading
import types
import weakref

import pytest
from websockets.exceptions import ConnectionClosed

import tecs
from debugserver import DebugServer
from debugserver.protocol.discovery import running_games
from tests.debugserver.harness import Enemy, RawSocket, eventually, request, text_frame, ticking


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"token": ""}, "token"),
        ({"name": ""}, "name"),
        ({"port": 70_000}, "port"),
        ({"timeout": 0}, "timeout"),
        ({"on_error": "ignore"}, "on_error"),
        ({"read_only": True, "frozen": True}, "frozen"),
        ({"read_only": True, "on_error": "freeze"}, "on_error"),
    ],
)
def test_a_bad_option_is_named(world, options, named):
    with pytest.raises(ValueError, match=named):
        DebugServer(world, **options)


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_frozen_start_holds_the_game_at_frame_zero_after_startup(world, serve, monkeypatch, by_variable):
    world.add_system(lambda dt, world: world.spawn(Enemy), phase=tecs.Phase.STARTUP)
    monkeypatch.setenv("TECS_FROZEN", "1" if by_variable else "0")
    serve(frozen=not by_variable)
    world.update(0.01)
    assert (world.frame, world.frozen, len(world)) == (0, True, 4)


def test_a_disabled_server_does_nothing(world, monkeypatch):
    monkeypatch.setenv("TECS_FROZEN", "1")
    threads = set(threading.enumerate())
    world.speed = 2
    with DebugServer(world, enabled=False, frozen=True) as server:
        assert server.command(len) is len
        assert (server.url, server.poll(), running_games()) == ("", False, [])
        assert set(threading.enumerate()) <= threads
        world.update(0.01)
    assert (world.frame, world.speed) == (1, 2)


def test_close_gives_the_game_back_as_it_was(world, server):
    world.add_system(lambda dt, world: world.spawn(Enemy), name="summon")
    with server.client() as game:
        game.speed(4)
        game.system.disable("summon")
        game.freeze()
    server.close()
    world.update(0.01)
    assert (world.frozen, world.speed, len(world)) == (False, 1, 4)


def test_a_closed_server_is_unhooked_from_the_world(world, dial):
    def mine():
        pass

    with DebugServer(world) as server:
        server.command(mine)
        dial(server).start("watch", "info")
        server.poll(0.01)
    reference = weakref.ref(mine)
    del server, mine
    gc.collect()
    assert reference() is None


def test_close_tells_clients_and_runs_nothing_that_was_waiting(world, server, wire):
    wire.start("freeze")
    wire.settle()
    server.close()
    world.update(0.01)
    with pytest.raises(ConnectionClosed) as closed:
        wire.receive()
    assert (closed.value.rcvd.code, world.frozen) == (1001, False)


def test_close_ends_the_thread_whatever_clients_do(world, serve, cleanup):
    threads = set(threading.enumerate())
    server = serve()
    [thread] = set(threading.enumerate()) - threads
    stalled = cleanup.enter_context(RawSocket(server.url))
    cleanup.enter_context(socket.create_connection(stalled.socket.getpeername()))
    stalled.flood(text_frame(request("rpc.discover", id=1)), 1 << 30)
    server.close()
    eventually(lambda: not thread.is_alive())


def test_starting_and_closing_twice_is_harmless_and_a_server_can_start_again(world):
    server = DebugServer(world)
    server.command(lambda: "here", name="mine")
    for _ in range(2):
        with server.start(), server.client() as game:
            assert (game.mine(), len(running_games())) == ("here", 1)
        server.close()
    with pytest.raises(RuntimeError, match="not running"):
        server.client()


def test_a_command_may_close_the_server(world, server, wire):
    server.command(server.close, name="goodbye")
    wire.start_batch(["goodbye"], ["freeze"])
    wire.start("freeze")
    wire.settle()
    world.update(0.01)
    assert (running_games(), world.frozen, world.frame) == ([], False, 1)


def test_the_test_client_serves_the_world_while_it_blocks(world, server):
    server.command(lambda: threading.get_ident(), name="thread")
    with server.client() as game:
        assert game.thread() == threading.get_ident()
        assert game.step(20_000)["frame"] == 20_000
        updates = game.watch("info")
        assert next(updates)["entities"] == 3
        world.spawn(Enemy)
        assert next(updates)["entities"] == 4


def test_the_test_client_leaves_a_ticking_world_to_its_own_thread(server, play):
    server.command(lambda: threading.get_ident(), name="thread")
    play()
    with server.client() as game:
        assert threading.get_ident() not in {game.thread() for _ in range(20)}


def test_the_test_client_takes_over_from_a_game_thread_that_has_ended(world, server):
    with ticking(world):
        pass
    with server.client() as game:
        assert game.info()["frame"] == world.frame


def test_a_server_kept_in_a_resource_survives_a_checkpoint(world, server):
    app = types.SimpleNamespace(server=server)
    world.resources.add(app)
    world.restore(world.checkpoint())
    assert world.resources[types.SimpleNamespace].server is server


def test_importing_the_package_loads_no_world():
    code = "import sys, debugserver; debugserver.connect; print({'numpy', 'tecs'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
