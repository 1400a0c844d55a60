"""Smaller waits: replaying a game that has a thread, reloading many modules, and reading many files."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.report import Row, duration, print_table
from debugserver import testing

PLAY = [sys.executable, "-m", "debugserver.play", "--output", "run.replay"]

_THREADED = """
import threading, time, tecs
world, beat = tecs.World(), threading.Event()
def metronome():
    while True:
        time.sleep(0.25)
        beat.set()
{start}
for _ in range({frames}):
    if beat.is_set():
        beat.clear()
    sum(range(100_000))
    world.update(1 / 60)
    time.sleep(1 / 60)
"""
_THREADS = {
    "none": "",
    "metronome": "threading.Thread(target=metronome, daemon=True).start()",
    "idle": "threading.Thread(target=threading.Event().wait, daemon=True).start()",
}

_FUNCTION = """
def system_{number}(world, dt):
    total = {start}
    for step in range(SPEED):
        if step > 1 and dt:
            total += math.sin(step) * dt + {number}
    return total
"""
_MODULAR = """
import time, tecs
modules = [__import__(f"module_{{number}}") for number in range({modules})]
world = tecs.World()
while True:
    world.update(1 / 60)
    time.sleep(1 / 60)
"""

_READING = """
import pathlib, time, tecs
paths = sorted(pathlib.Path(__file__).resolve().parent.glob("levels/*.json"))
began = time.perf_counter()
size = sum(len(path.read_text()) for path in paths)
print(size, time.perf_counter() - began)
tecs.World().update(0)
"""


def run(quick: bool) -> None:
    rows: list[Row] = []
    for measure in (_threads, _reloading, _reading):
        with tempfile.TemporaryDirectory() as root, mock.patch.dict(os.environ, {"TECS_DATA_DIR": f"{root}/data"}):
            (folder := Path(root, "game")).mkdir()
            rows += measure(folder, quick)
    print_table("Chores", rows)


def _threads(folder: Path, quick: bool) -> Iterator[Row]:
    frames, onward, back = 20 if quick else 300, {}, {}
    for name, start in _THREADS.items():
        (folder / "main.py").write_text(_THREADED.format(start=start, frames=frames))
        subprocess.run([*PLAY, "main.py"], cwd=folder, check=True, capture_output=True)
        with testing.replay(folder / "run.replay", frame=1) as replay:
            began = time.perf_counter()
            replay.seek()
            onward[name] = time.perf_counter() - began
            time.sleep(0 if quick else 3)  # As one looks at the last frame.
            began = time.perf_counter()
            replay.seek(frames - 10)
            back[name] = time.perf_counter() - began
    for work, seconds, name in (
        (f"Replaying {frames} frames, with a thread that sets an `Event`", onward, "metronome"),
        ("Then 10 frames back, with an idle thread", back, "idle"),
    ):
        measured = f"{duration(seconds[name])}, against {duration(seconds['none'])}"
        yield Row(work, measured, "as with no thread", seconds[name] < 1.5 * seconds["none"])


def _reloading(folder: Path, quick: bool) -> Iterator[Row]:
    modules, times = 3 if quick else 100, []

    def write(edit: int) -> None:
        functions = "".join(_FUNCTION.format(number=each, start=0 if each else edit) for each in range(20))
        for number in range(modules):
            (folder / f"module_{number}.py").write_text(f"import math\nSPEED = {number}\n{functions}")

    (folder / "main.py").write_text(_MODULAR.format(modules=modules))
    for _ in range(1 if quick else 3):  # A game's first reload is its slowest, since it reads the old text too.
        write(0)
        with testing.launch([*PLAY, "main.py"], cwd=folder) as game:
            write(10)
            began = time.perf_counter()
            assert game.reload()["changed"] == ["system_0"]
            times.append(time.perf_counter() - began)
    seconds = statistics.median(times)
    yield Row(f"`reload` of {modules} edited modules, of 20 functions each", duration(seconds), "0.5 s", seconds <= 0.5)


def _reading(folder: Path, quick: bool) -> Iterator[Row]:
    files = 10 if quick else 500
    (folder / "levels").mkdir()
    for number in range(files):
        (folder / "levels" / f"{number}.json").write_text(f'{{"number": {number}, "tiles": {[0] * 50}}}')
    (folder / "main.py").write_text(_READING)

    def read(command: list[str]) -> list[bytes]:
        return subprocess.run([*command, "main.py"], cwd=folder, check=True, capture_output=True).stdout.split()

    pairs = [(read(PLAY), read([sys.executable])) for _ in range(1 if quick else 7)]
    assert len({size for pair in pairs for size, _ in pair}) == 1
    played, plain = (statistics.median(float(seconds) for _, seconds in side) for side in zip(*pairs, strict=True))
    measured = f"{played / plain:.1f}× `python`: {duration(played)}, against {duration(plain)}"
    yield Row(f"Reading {files} small files under `tecs-play`", measured, "4×", played <= 4 * plain)
