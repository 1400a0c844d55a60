"""What people wait for: a second command, a heavy game, a step back. Run with `python -m benchmarks answers`."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from benchmarks.replay import GAME, TEN_MINUTES, family, play
from benchmarks.report import Row, duration, print_table
from debugserver import testing

HEAVY = GAME.with_name("heavy.py")
RECORD = ("-m", "debugserver.play", "--output", "run.replay")
MINUTE = 3_600
NO_FORKS = {"TECS_REPLAY_FORKS": "0"}


def run(quick: bool = False) -> None:
    rows = []
    for measure in (_commands, _heavy, _steps_back, _editor, _frozen, _live):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            variables = {"SDL_VIDEODRIVER": "dummy", "TECS_DATA_DIR": temporary, "TECS_RUNTIME_DIR": temporary}
            with patch.dict(os.environ, variables | {"TECS_REPLAY_KEEP": "30"}):
                rows += measure(Path(temporary), quick)
    print_table("Answers", rows)


def _seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def _commands(folder: Path, quick: bool) -> list[Row]:
    def ask(*words: str) -> float:
        command = [sys.executable, "-m", "debugserver.cli.replay", "run.replay", *words]
        return _seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))

    shutil.copy(GAME, folder)
    play(folder, 120 if quick else TEN_MINUTES, *RECORD)
    rows = [Row("`overview` of ten minutes, from the shell", duration(ask("overview")))]
    for name, variables in (("with forks", {}), ("with none", NO_FORKS)):
        with patch.dict(os.environ, variables):
            first, again = ask("info"), statistics.median(ask("entity", "player") for _ in range(1 if quick else 5))
        rows += [
            Row(f"A first `tecs-replay FILE COMMAND`, {name}", duration(first)),
            Row(f"A second, {name}", duration(again), "0.5 s", again <= 0.5),
        ]
    return rows


def _heavy(folder: Path, quick: bool) -> list[Row]:
    frames = 60 if quick else MINUTE
    shutil.copy(HEAVY, folder / GAME.name)
    own = play(folder, frames)
    play(folder, frames, *RECORD)
    with testing.replay(folder / "run.replay", folder, frame=0) as game:
        ratio = _seconds(game.seek) / own
        assert game.info()["replay"]["verified_to"] == frames
    return [Row("Replaying the heavy game, against its own CPU time", f"{ratio:.2f}×", "0.5×", ratio <= 0.5)]


def _steps_back(folder: Path, quick: bool) -> list[Row]:
    frames = 120 if quick else MINUTE
    shutil.copy(GAME, folder)
    play(folder, frames, *RECORD)
    with patch.dict(os.environ, NO_FORKS), testing.replay(folder / "run.replay", folder) as game:
        time.sleep(0 if quick else 10)  # As one reads the crash.
        times = [_seconds(lambda back=back: game.seek(frames - back)) for back in range(1, 3 if quick else 21)]
    first, median = statistics.median(times[:3]), statistics.median(times)
    return [
        Row("A step back with no forks, a minute in: the first three", duration(first), "0.1 s", first <= 0.1),
        Row("The same, 20 times running", duration(median), "0.1 s", median <= 0.1),
    ]


def _editor(folder: Path, quick: bool) -> list[Row]:
    """From a step's request to the answer of the `stackTrace` that follows it."""
    shutil.copy(GAME, folder)
    play(folder, 60 if quick else MINUTE, *RECORD)
    command = [sys.executable, "-m", "debugserver.cli.replay", "--dap"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:

        def ask(name: str, **arguments: object) -> None:
            data = json.dumps({"seq": 1, "type": "request", "command": name, "arguments": arguments}).encode()
            adapter.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
            adapter.stdin.flush()
            message = {}
            while message.get("command") != name:
                message = json.loads(adapter.stdout.read(int(adapter.stdout.readline().split()[1]) + 2))
            assert message["success"], message

        def step(name: str) -> float:
            return _seconds(lambda: (ask(name, threadId=1), ask("stackTrace", threadId=1)))

        ask("launch", file="run.replay", cwd=str(folder))
        times = {
            "back in a frame": [step("stepBack") for _ in range(20)],
            "forwards": [step("next") for _ in range(20)],
        }
        ask(
            "setBreakpoints",
            source={"path": GAME.name},
            breakpoints=[{"line": len(GAME.read_bytes().splitlines()) - 2}],
        )
        step("reverseContinue")
        ask("setBreakpoints", source={"path": GAME.name}, breakpoints=[])
        times["back across frames, the worst"] = [max(step("stepBack") for _ in range(20))]
    medians = {name: statistics.median(each) for name, each in times.items()}
    return [
        Row(f"A step in the editor, {name}", duration(each), "0.1 s", each <= 0.1) for name, each in medians.items()
    ]


def _frozen(folder: Path, quick: bool) -> list[Row]:
    """The cost of opening is in line with the loop's turns, so half a minute frozen stands for ten."""
    seconds = 0.1 if quick else 30
    shutil.copy(GAME, folder)
    with testing.launch([sys.executable, *RECORD, GAME.name, str(10**9)], cwd=folder) as game:
        game.step(60 if quick else 600)
        before = game.overview()["updates"]
        time.sleep(seconds)
        turns = (game.overview()["updates"] - before) * 600 / seconds
    with testing.replay(folder / "run.replay", folder, frame=0) as game:
        added = turns * _seconds(game.seek) / before
    return [
        Row(
            f"Ten minutes frozen add {turns:.0f} turns, which cost a replay at most", duration(added), "1 s", added <= 1
        )
    ]


def _live(folder: Path, quick: bool) -> list[Row]:
    (folder / GAME.name).write_text(HEAVY.read_text("utf-8").replace("clock.tick()", "clock.tick(60)"), "utf-8")
    with testing.launch([sys.executable, *RECORD, GAME.name, str(10**9)], cwd=folder) as game:
        pid = game.unfreeze()["pid"]

        def why_at(frame: int) -> float:
            while game.info()["frame"] < frame:
                time.sleep(0.1)
            return _seconds(lambda: game.why(entity="player", path="Health.hp"))

        first = why_at(10 if quick else MINUTE)
        sizes = family(pid)[1:]
    return [
        Row("The first `why` on the live heavy game, after a minute attached", duration(first), "1 s", first <= 1),
        Row("The processes that it then has", f"{len(sizes)}, in {sum(sizes) / 1e6:.0f} MB"),
    ]
