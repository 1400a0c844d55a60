"""Who may connect, and what a read-only server lets them do."""

import logging
import os
import re
import socket
import stat
import sys
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus

from debugserver import DebugServer
from debugserver.protocol.discovery import running_games, runtime_directory
from tests.debugserver.harness import PATIENCE, Wire, kind


def status(url, **options):
    try:
        Wire(url, **options).close()
    except InvalidStatus as refusal:
        return refusal.response.status_code
    return 101


def without_token(server):
    return server.url.partition("?")[0]


def test_the_url_is_loopback_with_a_fresh_token(serve):
    first, second = urlsplit(serve().url), urlsplit(serve().url)
    assert (first.scheme, first.hostname, first.path) == ("ws", "127.0.0.1", "/")
    assert first.query != second.query
    assert len(first.query.removeprefix("token=")) >= 32


@pytest.mark.parametrize("query", ["", "?token=", "?token=secre", "?token=secrets", "?token=%ff%00", "?x=secret"])
def test_a_wrong_token_gets_401(serve, query):
    assert status(without_token(serve(token="secret")) + query) == 401


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["Bearer secret"], 101),
        (["bearer  secret"], 101),
        (["Bearer wrong"], 401),
        (["Bearer"], 401),
        (["Basic secret"], 401),
        (["Bearer wrong", "Bearer worse"], 401),
    ],
)
def test_the_token_may_come_as_a_bearer(serve, headers, expected):
    url = without_token(serve(token="secret"))
    assert status(url, additional_headers=[("Authorization", header) for header in headers]) == expected


def test_any_text_can_be_a_token(serve):
    assert status(serve(token="a b&c=d/é+#?").url) == 101


@pytest.mark.parametrize("origins", [["http://localhost"], ["null"], [""], ["http://a", "http://b"]])
def test_a_web_page_gets_403_even_with_the_token(server, origins):
    assert status(server.url, additional_headers=[("Origin", origin) for origin in origins]) == 403


def test_that_refusal_says_how_a_script_avoids_it(server):
    with pytest.raises(InvalidStatus) as refusal:
        Wire(server.url, origin="http://127.0.0.1")
    assert re.search(b"Origin header.*suppress_origin=True", refusal.value.response.body)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", b"HTTP/1.1 401"),
        (b"GET /?token=secret HTTP/1.1\r\nHost: x\r\n\r\n", b"HTTP/1.1 426"),
        (b"GET //[ HTTP/1.1\r\n\r\n\x88\x80abcd", b""),
        (b"\x16\x03\x01 not http at all\r\n\r\n", b""),
    ],
)
def test_what_is_not_a_websocket_is_turned_away_quietly(serve, caplog, sent, answer):
    server = serve(token="secret")
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), PATIENCE) as client:
        client.sendall(sent)
        assert client.makefile("rb").read()[:12] == answer
    assert status(server.url) == 101
    assert [record for record in caplog.records if record.levelno >= logging.WARNING] == []


def test_the_token_is_never_logged(serve, dial, play, caplog):
    caplog.set_level(logging.DEBUG)
    quiet = logging.Logger("the test's own client", logging.CRITICAL)
    server = serve(token="hunter2")
    play()
    dial(server, logger=quiet).call("info")
    assert status(server.url, logger=quiet, origin="http://page") == 403
    server.close()
    assert "hunter2" not in caplog.text + repr(server)


def test_only_a_host_beyond_loopback_is_warned_of(serve, caplog):
    serve(host="localhost")
    assert caplog.text == ""
    server = serve(host="0.0.0.0", token="hunter2")
    assert "not encrypted" in caplog.text
    assert "hunter2" not in caplog.text
    assert status(server.url) == 101


def test_a_busy_port_raises_from_start_and_leaves_no_trace(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        server = DebugServer(world, port=port, frozen=True)
        with pytest.raises(OSError, match=f"port {port}"):
            server.start()
    assert (world.frozen, running_games()) == (False, [])
    with server:
        assert urlsplit(server.url).port == port


def test_a_port_can_be_used_again_at_once(serve, dial):
    first = serve()
    dial(first).settle()
    first.close()
    assert status(serve(port=urlsplit(first.url).port).url) == 101


def test_a_running_server_has_a_private_runtime_file(serve):
    server = serve(name="asteroids")
    [game] = running_games()
    [path] = runtime_directory().iterdir()
    assert (game.name, game.pid, game.url) == ("asteroids", os.getpid(), server.url)
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
    server.close()
    assert not path.exists()


def test_stale_and_damaged_runtime_files_are_skipped(serve):
    server = serve(name="alive")
    directory = runtime_directory()
    [whole] = [path.read_bytes() for path in directory.iterdir()]
    damaged = [b"", whole[:-9], b"\xff\xfe", b"[]", b'{"name": 1}', b"[" * 100_000, b'{"x":' + b"[" * 100_000]
    for number, content in enumerate([whole, *damaged]):
        (directory / f"{number}.json").write_bytes(content)
    (directory / "folder.json").mkdir()
    assert [game.url for game in running_games()] == [server.url]
    assert not (directory / "0.json").exists()


def test_a_game_runs_even_if_its_runtime_file_cannot_be_written(serve, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TECS_RUNTIME_DIR", str(tmp_path / "file"))
    assert status(serve().url) == 101
    assert "runtime file" in caplog.text
    assert running_games() == []


def test_a_read_only_server_refuses_exactly_the_commands_that_write(serve, dial, play):
    server = serve(read_only=True, allow_eval=True)
    server.command(lambda: 1, name="unmarked")
    server.command(lambda: 1, name="marked", read_only=True)
    wire = dial(server)
    play()
    access = {method["name"]: method["x-access"] for method in wire.call("rpc.discover")["methods"]}
    replies = {name: wire.reply(wire.start(name)) for name in access}
    refused = {name for name, reply in replies.items() if "error" in reply and kind(reply) == "read_only"}
    assert refused == {name for name in access if access[name] == "write"}
    assert refused >= {
        "eval",
        "snapshot.save",
        "snapshot.load",
        "freeze",
        "step",
        "speed",
        "push",
        "unmarked",
    }
    assert not refused & {"marked", "watch", "wait", "snapshot.list", "entities", "preview"}
    assert wire.call("info")["read_only"] is True
