"""What recording costs a 60 Hz game, and how large its file is. Run with `python -m benchmarks recording`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

from benchmarks.report import Row, duration, print_table
from debugserver.recording.file.summary import read_summary

GAME = Path(__file__).with_name("game.py")
PLAIN = GAME.with_name("plain.py")
PLAY = ["-m", "debugserver.play"]
# These start the server and publish the entities.
FIRST_FRAMES = 5
# A machine's speed drifts, so the contenders take turns.
ROUNDS, ROUND_FRAMES = 5, 120


def run(quick: bool = False) -> None:
    frames, rows = 20 if quick else 420, []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "run.replay"
        games = [(GAME, 200, "entities"), (PLAIN, 10 if quick else 10_000, "tiles and no ECS")]
        for game, entities, noun in games if quick else [*games, (GAME, 100_000, "entities")]:
            wrappers = [], [*PLAY, "--no-record"], [*PLAY, "--output", str(file)]
            rounds = [
                [fmean(_play(folder, each, game, min(frames, ROUND_FRAMES), entities)) for each in wrappers]
                for _ in range(1 if quick else ROUNDS)
            ]
            plain, served, recorded = map(median, zip(*rounds, strict=True))
            share, whole = recorded - served, recorded - plain
            delay = max(_play(folder, wrappers[-1], game, frames, entities)) - served
            summary = read_summary(file)
            assert (len(summary.frames), summary.end and summary.end.kind) == (frames, "exit")
            size = file.stat().st_size / 1000 * 3600 / frames
            where = f"{entities:,} {noun}"
            rows += [
                Row(f"Recording, beside `--no-record`, {where}", f"{duration(share)} a frame", "", None),
                Row(
                    f"With the idle server, beside `python`, {where}",
                    f"{duration(whole)} a frame",
                    "0.5 ms",
                    whole < 0.0005,
                ),
                Row(
                    f"The slowest of {frames} frames, over an unrecorded one, {where}",
                    duration(delay),
                    "1 ms",
                    delay < 0.001,
                ),
                Row(f"The file, {where}", f"{size:.0f} KB a minute", "150 KB", size < 150),
            ]
    print_table("Recording at 60 Hz, in CPU time of the game's thread", rows)


def _play(folder: str, wrapper: list[str], game: Path, frames: int, entities: int) -> list[float]:
    variables = {**os.environ, "SDL_VIDEODRIVER": "dummy", "TECS_DATA_DIR": folder, "TECS_RUNTIME_DIR": folder}
    command = [sys.executable, *wrapper, str(game), str(frames), str(entities)]
    played = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True)
    seconds: list[float] = json.loads(played.stdout.splitlines()[-1])
    return seconds[FIRST_FRAMES:]
