"""A frame of an esper game under `tecs-play`, recording, beside the same frame on plain esper."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.report import Row, duration, print_table
from benchmarks.world.timing import check_agreement

GAME = Path(__file__).with_name("game.py")
WARM_UP_ROUNDS = 2  # In which the game grows to its 200 entities.


def frame_seconds(arguments: list[str], frames: int, rounds: int) -> dict[str, float]:
    """The two processes take turns on one core, since cores differ in speed and each drifts."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        quiet = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
        env = {**os.environ, **quiet, "TECS_DATA_DIR": folder, "TECS_RUNTIME_DIR": folder}
        games = {
            name: running.enter_context(
                subprocess.Popen(
                    [sys.executable, *launcher, GAME, *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=env,
                )
            )
            for name, launcher in {"plain": [], "mirrored": ["-m", "debugserver.play"]}.items()
        }
        if sys.platform == "linux":
            for game in games.values():
                os.sched_setaffinity(game.pid, {max(os.sched_getaffinity(0))})
        times: dict[str, list[float]] = {name: [] for name in games}
        for _ in range(WARM_UP_ROUNDS + rounds):
            checksums = {}
            for name, game in games.items():
                print(frames, file=game.stdin, flush=True)
                seconds, checksums[name] = game.stdout.readline().split()
                times[name].append(float(seconds))
            check_agreement("the esper game", checksums)
    return {name: statistics.median(each[WARM_UP_ROUNDS:]) for name, each in times.items()}


def run(quick: bool) -> None:
    rows = []
    for work, arguments, count, goal in (("A frame", ["--draw"], 9, 0.5), ("A frame that draws nothing", [], 5, None)):
        pairs = [frame_seconds(arguments, *((5, 1) if quick else (100, 5))) for _ in range(1 if quick else count)]
        plain, mirrored = sorted(pairs, key=lambda pair: pair["mirrored"] / pair["plain"])[len(pairs) // 2].values()
        measured = f"{duration(mirrored - plain)} more than plain esper ({duration(plain)})"
        met = None if goal is None else mirrored - plain <= goal / 1000
        rows.append(Row(work, measured, f"{goal} ms" if goal else "", met))
    print_table("An esper game of 200 entities under `tecs-play`, recording", rows)
