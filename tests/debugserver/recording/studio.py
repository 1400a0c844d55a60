"""A folder with a game in it and a data folder of its own, in which tests record and replay."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from debugserver import testing
from debugserver.recording.file.summary import read_summary

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
PLAY = [sys.executable, "-m", "debugserver.play"]


class Replayed(NamedTuple):
    lines: list[str]
    """What the game printed."""
    outcome: dict

    @property
    def mismatch(self):
        return self.outcome["mismatch"]


def lines_of(output):
    return [line for line in output.splitlines() if line and not line.startswith(("pygame", "Hello from"))]


def run_on(game, frames):
    """Let a game run freely for some frames, and give the frame that it has reached."""
    goal = game.unfreeze()["frame"] + frames
    while (frame := game.info()["frame"]) < goal:
        pass
    return frame


class Studio:
    def __init__(self, root, *games, **files):
        self.folder, self.data, self.file = root / "game", root / "data", root / "run.replay"
        self.folder.mkdir(parents=True)
        for game in games:
            shutil.copy(HERE / "games" / game, self.folder)
        for name, text in files.items():
            (self.folder / f"{name}.py").write_text(text)
        self.env = {"TECS_DATA_DIR": str(self.data), "TECS_RUNTIME_DIR": str(root / "run")}
        self.env |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYTHONUTF8": "1"}
        self.env |= {"XDG_DATA_HOME": str(root / "share"), "SCRATCH": str(root)}

    def run(self, *argv, input="", env=None, **options):
        variables = {**os.environ, **self.env, **(env or {})}
        options = {"cwd": self.folder, "capture_output": True, "encoding": "utf-8", "timeout": 100, **options}
        return subprocess.run(list(map(str, argv)), input=input, env=variables, **options)

    def play(self, *arguments, **options):
        return self.run(*PLAY, "--output", self.file, *arguments, **options)

    def launch(self, *arguments, **options):
        return testing.launch(
            [*PLAY, "--output", self.file, *arguments], **{"env": self.env, "cwd": self.folder, **options}
        )

    def replay(self, *flags, file=None, env=None, **options):
        file = file or self.file
        seed = {"PYTHONHASHSEED": str(read_summary(file).header.hash_seed)}  # It saves a relaunch.
        ran = self.run(sys.executable, HERE / "worker.py", file, *flags, env={**seed, **(env or {})}, **options)
        *lines, last = lines_of(ran.stdout) or [""]
        assert last.startswith("{"), ran.stdout + ran.stderr
        return Replayed(lines, json.loads(last))

    def ask(self, *words, **options):
        """What `tecs-replay` answers."""
        ran = self.run(sys.executable, "-m", "debugserver.cli.replay", self.file, *words, **options)
        assert ran.stdout, ran.stderr
        return json.loads(ran.stdout)

    def contents(self):
        files = (path for path in self.folder.rglob("*") if "__pycache__" not in path.parts)
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in files}
