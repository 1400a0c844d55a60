import threading

import pygame
import pytest

from debugserver import connect_sync


@pytest.fixture
def display():
    pygame.display.init()
    surface = pygame.display.set_mode((64, 48))
    pygame.event.clear()
    yield surface
    pygame.display.quit()


@pytest.fixture
def loop(display):
    """Runs a function as the body of the game's loop, on another thread."""
    stop, threads = threading.Event(), []

    def start(turn):
        def run():
            while not stop.wait(0.001):
                turn()

        threads.append(threading.Thread(target=run, daemon=True))
        threads[-1].start()

    yield start
    stop.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def server(serve):
    return serve(frozen=True)


@pytest.fixture
def game(server, loop):
    """A client. Asking for `loop` makes the game end after it."""
    with connect_sync(server.url) as client:
        yield client
