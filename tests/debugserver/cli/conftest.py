import json
from typing import NamedTuple

import pytest

from debugserver.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert (self.status, self.err) == (0, "")
        return json.loads(self.out)


@pytest.fixture
def game(serve, play):
    """A frozen game that answers."""
    server = serve(name="asteroids", frozen=True, allow_eval=True)
    play()
    return server


@pytest.fixture
def cli(capsys):
    """Runs tecs-debug in this process, with its output going to a pipe."""
    return lambda *words: Outcome(main(list(words)), *capsys.readouterr())
