"""Tools for testing the server with no help from its own client.

`Wire` speaks JSON-RPC through bare websockets. `RawSocket` goes below that, for clients that misbehave.
"""

import contextlib
import itertools
import json
import socket
import threading
import time
from dataclasses import dataclass

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri

import tecs

PATIENCE = 30


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


@dataclass
class Health:
    hp: int = 10


class Enemy(tecs.Tag): ...


class Boss(tecs.Tag): ...


def small_world():
    """A player and two enemies in the state `game`."""
    world = tecs.World(seed=1)
    world.register(Position, Health, Enemy, Boss)
    world.create_state("game", on_blur="pause", on_focus="resume")
    world.create_state("pause")
    world.push_state("game")
    world.spawn(Position(), Health(), tecs.EntityKey("player"))
    world.spawn(Position(1, 1), Health(3), Enemy)
    world.spawn(Position(2, 2), Health(5), Enemy)
    world.commit()
    return world


def eventually(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.002)
    return value


@contextlib.contextmanager
def ticking(world, period=0.001):
    """Update the world on a thread of its own. An exception that reaches its loop fails the test."""
    started, stop, errors = threading.Event(), threading.Event(), []

    def play():
        try:
            while not stop.is_set():
                world.update(world.timestep)
                started.set()
                stop.wait(period)
        except BaseException as error:
            errors.append(error)
            started.set()

    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    started.wait()
    try:
        yield
    finally:
        stop.set()
        thread.join(PATIENCE)
        if errors:
            raise errors[0]


def request(method, params=None, **id):
    """A request with `id=…`, or else a notification."""
    return {"jsonrpc": "2.0", "method": method, **({} if params is None else {"params": params}), **id}


def kind(reply):
    return reply["error"]["data"]["kind"]


def _not_json(constant):
    raise AssertionError(f"{constant} is not strict JSON.")


class Wire:
    def __init__(self, url, **options):
        self._stack = contextlib.ExitStack()
        options = {"proxy": None, "max_size": None, "max_queue": None, "open_timeout": PATIENCE, **options}
        self.socket = self._stack.enter_context(connect(url, **options))
        self._ids = itertools.count(1)
        self.unread = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self._stack.close()

    def send(self, message):
        self.socket.send(message if isinstance(message, str | bytes) else json.dumps(message))

    def receive(self, wanted=lambda message: True):
        """The first wanted message. Others are kept in `unread`."""
        for index, message in enumerate(self.unread):
            if wanted(message):
                return self.unread.pop(index)
        while not wanted(message := json.loads(self.socket.recv(PATIENCE), parse_constant=_not_json)):
            self.unread.append(message)
        return message

    def start(self, method, /, *positional, **named):
        """Send a request, and give its id."""
        id = next(self._ids)
        self.send(request(method, list(positional) or named, id=id))
        return id

    def start_batch(self, *calls):
        self.send([request(*call, id=next(self._ids)) for call in calls])

    def reply(self, id):
        return self.receive(lambda message: isinstance(message, dict) and message.get("id", ...) == id)

    def result(self, id):
        reply = self.reply(id)
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def batch_reply(self):
        return self.receive(lambda message: isinstance(message, list))

    def call(self, method, /, *positional, **named):
        return self.result(self.start(method, *positional, **named))

    def refusal(self, method, /, *positional, **named):
        return self.reply(self.start(method, *positional, **named))["error"]

    def batch(self, *calls):
        self.start_batch(*calls)
        return self.batch_reply()

    def update(self, watch):
        def is_update(message):
            return "method" in message and message["params"]["watch"] == watch

        return self.receive(is_update)["params"]

    def settle(self):
        """Return once the server's thread has dealt with all that was sent: `ping` skips only the game."""
        self.call("ping")


class RawSocket:
    """A WebSocket client that reads only when told to."""

    def __init__(self, url):
        uri = parse_uri(url)
        self.socket = socket.create_connection((uri.host, uri.port), PATIENCE)
        self._protocol = ClientProtocol(uri, max_size=None)
        self._events = []
        self._protocol.send_request(self._protocol.connect())
        self.socket.sendall(b"".join(self._protocol.data_to_send()))
        assert self._next_event().status_code == 101

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def send(self, *messages):
        self.socket.sendall(b"".join(map(text_frame, messages)))

    def flood(self, frame, most_bytes):
        """Send a frame over and over until the server stops reading. Give the bytes that it took."""
        block, sent = frame * max(1, 65_536 // len(frame)), 0
        self.socket.settimeout(0.3)
        with contextlib.suppress(TimeoutError):
            while sent < most_bytes:
                sent += self.socket.send(block[sent % len(block) :])
        self.socket.settimeout(PATIENCE)
        return sent

    def receive(self):
        return json.loads(self._next_event().data)

    def _next_event(self):
        while not self._events:
            data = self.socket.recv(1 << 20)
            assert data, "The server closed the connection."
            self._protocol.receive_data(data)
            self._events = self._protocol.events_received()
        return self._events.pop(0)


def text_frame(message):
    return Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=True)
