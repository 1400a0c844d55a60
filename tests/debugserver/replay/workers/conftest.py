import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).parent


class Recorded(NamedTuple):
    path: Path
    folder: Path
    truth: list
    """What the game itself printed on entry to each frame."""


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """Records games in a folder, which is also the home of the module's long-lived replays."""
    folder = tmp_path_factory.mktemp("game")
    for game in ("arena.py", "fickle.py", "served.py"):
        shutil.copy(HERE / game, folder)

    def record(game, *arguments, **variables):
        path = folder / f"{'-'.join([game, *arguments])}.replay"
        argv = [sys.executable, "-m", "debugserver.play", "--output", path, game, *arguments]
        played = subprocess.run(argv, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
        truth = [json.loads(line) for line in played.stdout.splitlines() if line.startswith("{")]
        assert truth, played.stderr
        return Recorded(path, folder, truth)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TECS_RUNTIME_DIR", str(folder / "run"))
        patch.setenv("TECS_DATA_DIR", str(folder / "data"))
        yield record
