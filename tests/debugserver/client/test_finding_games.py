import asyncio
import os
import socket

import pytest
from websockets.asyncio.server import serve as serve_websocket

import tecs
from debugserver import DebugServer, NoGameError, connect, connect_sync


@pytest.fixture
def start(cleanup):
    return lambda name: cleanup.enter_context(DebugServer(tecs.World(), name=name))


@pytest.fixture
def dead_port():
    """Ours, so that nothing else listens there."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def url_found(target=None):
    with connect_sync(target) as game:
        return game.url


def test_the_only_game_is_found_with_no_name_or_by_its_pid(start):
    assert start("asteroids").url == url_found() == url_found(str(os.getpid()))


def test_among_several_games_a_name_is_needed_and_waiting_does_not_help(start):
    start("asteroids")
    other = start("boss room")
    with pytest.raises(NoGameError, match=r"'asteroids'.*'boss room'.*by its name"):
        connect_sync(wait=1_000)
    assert url_found("boss room") == other.url


def test_tecs_url_is_the_default_and_a_name_overrides_it(start, monkeypatch):
    first, second = start("first"), start("second")
    monkeypatch.setenv("TECS_URL", second.url)
    assert (url_found(), url_found("first")) == (second.url, first.url)


def test_a_misspelt_game_gets_the_nearest_name(start):
    start("asteroids")
    with pytest.raises(NoGameError, match="Did you mean 'asteroids'"):
        connect_sync("asteriods")


def test_with_no_game_the_wait_ends_in_an_error():
    with pytest.raises(NoGameError, match=r"No game is running.*Waited 0\.1 s"):
        connect_sync(wait=0.1)


async def test_waiting_finds_a_game_that_starts_later(start):
    connecting = asyncio.ensure_future(connect("late", wait=60))
    await asyncio.sleep(0)
    assert not connecting.done()
    server = start("late")
    async with await connecting as game:
        assert game.url == server.url


def test_a_wrong_token_is_refused_at_once_and_not_shown(start):
    with pytest.raises(NoGameError, match="refused the token") as caught:
        connect_sync(start("asteroids").url + "secret", wait=1_000)
    assert "secret" not in str(caught.value)


def test_a_port_with_no_game_is_named(dead_port):
    with pytest.raises(NoGameError, match=f"No game answers at 127.0.0.1:{dead_port}"):
        connect_sync(f"ws://127.0.0.1:{dead_port}/?token=secret")


@pytest.mark.parametrize("url", ["http://127.0.0.1/", "ws://", "ws://127.0.0.1:port/", "ws://[/"])
def test_a_malformed_url_shows_what_one_looks_like(url):
    with pytest.raises(NoGameError, match="not a game's URL"):
        connect_sync(url)


def test_no_proxy_is_used_for_loopback(start, dead_port, monkeypatch):
    for name in ("ws_proxy", "http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{dead_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    url = start("asteroids").url
    assert url_found(url) == url


@pytest.mark.parametrize("answer", ["hello", "[]", '{"id": 1}', '{"id": 1, "error": 5}'])
async def test_a_server_of_another_protocol_is_no_game(answer):
    async def babble(socket):
        async for _ in socket:
            await socket.send(answer)

    async with (
        serve_websocket(babble, "127.0.0.1", 0) as server,
        connect(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/") as game,
    ):
        with pytest.raises(NoGameError, match="does not speak"):
            await game.ping()
