import pytest

from tests.tecs.parts import game_world


@pytest.fixture
def world():
    return game_world(seed=1)
