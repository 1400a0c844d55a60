import contextlib

import pytest

from debugserver import DebugServer
from tests.debugserver.harness import Wire, small_world, ticking


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def world():
    return small_world()


@pytest.fixture
def serve(world, cleanup):
    """Starts a server with the given options. Nothing updates its world."""
    return lambda **options: cleanup.enter_context(DebugServer(world, **options))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def dial(cleanup):
    """Connects a bare client to a server."""
    return lambda server, **options: cleanup.enter_context(Wire(server.url, **options))


@pytest.fixture
def wire(server, dial):
    """A bare client of a game that the test updates by hand."""
    return dial(server)


@pytest.fixture
def play(world, cleanup):
    """Starts the game's loop, on another thread."""
    return lambda **options: cleanup.enter_context(ticking(world, **options))


@pytest.fixture
def live(wire, play):
    """A bare client of a game that is ticking."""
    play()
    return wire
