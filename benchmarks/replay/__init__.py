"""Replaying ten minutes of an ordinary game, and seeking in it. Run with `python -m benchmarks replay`."""

import contextlib
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks import asking
from benchmarks.report import Row, duration, print_table
from debugserver import testing

GAME = Path(__file__).with_name("game.py")
TEN_MINUTES = 36_000
SEEKS = 40


def run(quick: bool = False) -> None:
    frames = 300 if quick else TEN_MINUTES
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shutil.copy(GAME, folder)
        variables = {"SDL_VIDEODRIVER": "dummy", "TECS_DATA_DIR": temporary, "TECS_RUNTIME_DIR": temporary}
        with patch.dict(os.environ, variables):
            own = play(folder, frames // 10) * 10
            play(folder, frames, "-m", "debugserver.play", "--output", "run.replay")
            # Opened at the start, so that the time to play it has none of Python's start-up in it.
            with testing.replay(folder / "run.replay", folder, frame=0) as game:
                began = time.perf_counter()
                rows = _replaying(game, frames, own)
                seconds = time.perf_counter() - began
                rows += [*_seeking(game, frames, 4 if quick else SEEKS), *asking.rows(game, folder, seconds)]
    print_table(f"A replay of {frames:,} frames of a game with 200 entities", rows)


def play(folder: Path, frames: int, *wrapper: str) -> float:
    """The CPU time that the game's frames took."""
    played = subprocess.run([sys.executable, *wrapper, GAME.name, str(frames)], cwd=folder, capture_output=True)
    assert b"ZeroDivisionError" in played.stderr, played.stderr.decode()
    return float(played.stdout.split()[-1])


def _replaying(game: testing.LaunchedGame, frames: int, own: float) -> list[Row]:
    began = time.perf_counter()
    replay = game.seek()["replay"]
    seconds = time.perf_counter() - began
    assert (replay["verified_to"], replay["crash"]["system"]) == (frames, "bite")
    pace = frames / 60 / seconds
    return [
        Row("Replaying, forks and checksums included", f"{pace:.0f}× real time", "25×", pace >= 25),
        Row("The same, against the unrecorded game's own CPU time", f"{seconds / own:.2f}×", "1×", seconds <= own),
    ]


def _seeking(game: testing.LaunchedGame, frames: int, count: int) -> list[Row]:
    def seek(frame: int) -> float:
        began = time.perf_counter()
        assert game.seek(frame)["frame"] == frame
        return time.perf_counter() - began

    pid, largest, anywhere = game.info()["pid"], 0, []
    for frame in random.Random(1).sample(range(frames), count):
        anywhere.append(seek(frame))
        largest = max(largest, sum(family(pid)))
    back = [seek(frames // 2 - step) for step in range(count)]
    median, megabytes = statistics.median(anywhere), largest / 1e6
    game.seek()
    return [
        Row("A seek to any frame, median", duration(median), "150 ms", median <= 0.15),
        Row("A seek to any frame, worst", duration(max(anywhere)), "", None),
        Row("A seek one frame back, median", duration(statistics.median(back)), "", None),
        Row("The memory of all its processes", f"{megabytes:.0f} MB", "500 MB", 0 < megabytes < 500),
    ]


def family(pid: int) -> list[int]:
    """The memory of a process and of each descendant, with shared pages counted once. It needs Linux."""
    with contextlib.suppress(OSError, TypeError):
        own = int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[1]) * 1024
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
        return [own, *(size for child in children.split() for size in family(int(child)))]
    return []
