import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from debugserver import CommandError, NoGameError, connect_sync
from debugserver.protocol.limits import MAX_WATCHES


def test_calls_block_until_a_running_game_answers(server, play):
    play()
    with connect_sync() as game:
        assert game.entities("Enemy and Health.hp < 5")["total"] == 1
        assert game.snapshot.list()["snapshots"] == []
        with pytest.raises(CommandError, match="Did you mean 'Health'"):
            game.entities("Helth")


def test_a_servers_own_client_serves_the_world_on_the_calling_thread(world, server):
    threads = []
    world.create_state("shop", on_enter=lambda world: threads.append(threading.current_thread()))
    with server.client() as game:
        game.push("shop")
        assert game.step(5)["frame"] == 5
    assert threads == [threading.current_thread()]


def test_a_watch_is_an_iterator_and_leaving_it_frees_its_place(server):
    with server.client() as game:
        for _ in range(MAX_WATCHES + 1):
            assert next(game.watch("states"))["top"] == "game"
        updates = game.watch_updates("states", hz=100)
        next(updates)
        game.push("pause")
        assert next(updates).result["top"] == "pause"


async def test_it_works_inside_a_running_event_loop(server):
    with server.client() as game:
        assert game.states()["top"] == "game"


def test_threads_may_share_it_and_closing_fails_their_calls(server, play):
    play()
    with ThreadPoolExecutor(4) as pool:
        with connect_sync() as game:
            waiting = pool.submit(game.wait, state="pause", timeout=100)
            assert list(pool.map(lambda limit: len(game.entities(limit=limit)["entities"]), range(4))) == [0, 1, 2, 3]
        with pytest.raises(NoGameError, match="closed"):
            waiting.result()


def test_no_thread_is_left_after_closing_or_failing_to_connect(server):
    before = set(threading.enumerate())
    with connect_sync() as game:
        game.ping()
    with pytest.raises(NoGameError):
        connect_sync("another")
    assert set(threading.enumerate()) <= before
    with pytest.raises(NoGameError, match="closed"):
        game.ping()


def test_private_names_are_not_commands(server):
    with server.client() as game:
        assert not hasattr(game, "_repr_html_")
        assert not hasattr(game.snapshot, "__wrapped__")
