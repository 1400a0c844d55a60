import asyncio
import contextlib
import gc

import pytest

from debugserver import DebugServer
from inspector_tui.app import Inspector
from tests.inspector_tui.harness import User, arena


@pytest.fixture(autouse=True)
def _colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("TEXTUAL_THEME", raising=False)


@pytest.fixture(autouse=True, scope="module")
def _few_collections():
    """An app makes so many objects that collecting at the usual rate would take a good part of each test."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    yield
    gc.set_threshold(*usual)


@pytest.fixture
def world():
    return arena()


@pytest.fixture
async def cleanup():
    async with contextlib.AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    """Serves a world on the test's own event loop, so the test may change it and run its frames by hand."""
    return lambda world, name="arena", **options: cleanup.enter_async_context(DebugServer(world, name=name, **options))


@pytest.fixture
def start(cleanup):
    """Starts the inspector, and gives its user."""

    async def start(target=None, size=(100, 30)):
        started, finished = asyncio.Future(), asyncio.Event()

        # An app must begin and end in one task, which a test and its fixtures do not share.
        async def run():
            async with Inspector(target).run_test(size=size, notifications=True) as pilot:
                started.set_result(User(pilot))
                await finished.wait()

        async def finish():
            finished.set()
            await task

        task = asyncio.create_task(run())
        cleanup.push_async_callback(finish)
        await asyncio.wait([started, task], return_when=asyncio.FIRST_COMPLETED)
        return started.result()

    return start


@pytest.fixture
def attach(serve, start):
    """Serves a world, and gives the user of an inspector that shows it."""

    async def attach(world, size=(100, 30), **options):
        user = await start((await serve(world, **options)).url, size)
        await user.sees("frame", "(no state)", "components")
        await user.until(lambda: user.app.game.selection.row)
        return user

    return attach


@pytest.fixture
async def user(attach, world):
    return await attach(world)
