import sys

import pytest

from debugserver.live.adapters.esper import install
from tests.debugserver.live.adapters.esper.versions import VERSIONS, Game, load


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def game(version, monkeypatch):
    """A mirrored copy of esper, imported under a name such as a game's own copy has."""
    module = load(version)
    monkeypatch.setitem(sys.modules, "game.esper", module)
    monkeypatch.delitem(sys.modules, "esper", raising=False)
    game = Game(module)
    undo = install(game.attach)
    yield game
    undo()
