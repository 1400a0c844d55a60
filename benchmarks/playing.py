"""What a test waits for: a step with a key held, and the monkey. Both are on `examples/slimes`."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.report import Row, duration, print_table
from debugserver import testing
from debugserver.replay.workers.replays import cores

SLIMES = Path(__file__).parents[1] / "examples" / "slimes"
FRAMES = 600

# The same frames with no debugger, no waits and the same key held.
_ALONE = f"""
import runpy, sys, time, collections, pygame
sys.path.insert(0, ".")
frames, began = 0, None
class Clock:
    def tick(self, rate):
        global frames, began
        began, frames = began or time.perf_counter(), frames + 1
        if frames > {FRAMES}:
            sys.exit(print(time.perf_counter() - began))
        return 1000 / 60
pygame.time.Clock = Clock
pygame.key.get_pressed = lambda: collections.defaultdict(bool, {{pygame.K_UP: True}})
runpy.run_path("main.py")
"""


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as root, mock.patch.dict(os.environ, _variables(root)):
        folder = shutil.copytree(SLIMES, Path(root, "slimes"))
        pairs = [(_stepped(folder), _alone(folder)) for _ in range(1 if quick else 7)]
        stepped, alone = map(statistics.median, zip(*pairs, strict=True))
        seconds = 0.3 if quick else 10
        pace = testing.monkey(["main.py"], seconds, seed=1, cwd=folder)["frames"] / 60 / seconds / cores()
    step = f"{duration(stepped)}, against {duration(alone)} for the game alone with no waits"
    rows = [
        Row(
            f"`step {FRAMES}` with a key held, recorded",
            step,
            "the game, and recording",
            stepped - alone < FRAMES * 5e-4,
        ),
        Row("The monkey, on each core", f"{pace:.0f}× real time", "100×", pace >= 100),
    ]
    print_table("Playing from a test", rows)


def _variables(root: str) -> dict[str, str]:
    return {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "TECS_DATA_DIR": root}


def _stepped(folder: Path) -> float:
    with testing.launch([sys.executable, "-m", "debugserver.play", "main.py"], cwd=folder, strict=True) as game:
        game.input.down("up")
        began = time.perf_counter()
        game.step(FRAMES)
        return time.perf_counter() - began


def _alone(folder: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _ALONE], cwd=folder).split()[-1])
