import pytest

from debugserver import CommandError


@pytest.fixture
def game(server):
    """A client whose commands are served while it waits, so the test may use the world between them."""
    with server.client() as game:
        yield game


@pytest.fixture
def refused(game):
    """Sends a command that must fail with a given kind and change nothing. Gives the message."""

    def everything():
        names = [each["name"] for each in game.components()["components"]]
        return game.entities(values=names), game.states(), game.resources()

    def refused(kind, method, /, *positional, **named):
        before = everything()
        with pytest.raises(CommandError) as caught:
            game.call(method, *positional, **named)
        assert caught.value.kind == kind, caught.value.data.get("traceback", caught.value)
        assert everything() == before
        return str(caught.value)

    return refused


@pytest.fixture
def matching(game):
    """Gives the ids that `entities` lists, in its order."""
    return lambda where=None, **more: [row["id"] for row in game.entities(where, limit=1000, **more)["entities"]]
