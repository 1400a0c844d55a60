"""`why`, `when`, `retry` and `reload`. Run with `python -m benchmarks asking`.

The rows for an open replay are printed by the `replay` suite, which has one.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.report import Row, duration, print_table
from debugserver import testing

GAME = Path(__file__).with_name("replay") / "game.py"
FRAMES_PER_WRITE = 200
LOST_MS = 25
"""A frame at 60 Hz that comes this long after the last has missed its turn."""


def rows(game: testing.LaunchedGame, folder: Path, replaying: float) -> list[Row]:
    """For a replay of `GAME` that stands at its crash, and took so many seconds to get there."""
    frames = game.info()["replay"]["frames"]
    repeats = 3 if frames > 5 * FRAMES_PER_WRITE else 1
    why, found = _timed(lambda: game.why(entity="player", path="Health.hp"), repeats)
    newest, oldest = found["writes"][0], found["writes"][-1]
    assert newest["code"] == "health.hp -= random.randint(1, 9)"
    when, hits = _timed(lambda: game.when(f"Health.hp <= {oldest['new']}", 1), repeats)
    assert hits["hits"][0]["frame"] == oldest["frame"]
    whole, nothing = _timed(lambda: game.when("Health.hp < 0"), 1)
    assert nothing == {"hits": [], "searched_from": 0}

    line = GAME.read_text("utf-8").splitlines().index("        life.seconds -= dt") + 1
    printing, printed = _timed(lambda: game.print(f"{GAME.name}:{line}", "entity, life.seconds"), repeats)
    assert len(printed["hits"]) == 20
    pixel, drawn = _timed(lambda: game.pixel(12, 14), repeats)
    assert len(drawn["color"]) == 3
    coverage, covered = _timed(game.coverage, 1)
    assert line in covered["files"][0]["executed"]

    script = folder / GAME.name
    source = script.read_text("utf-8")
    script.write_text(source.replace("armour = 0", "armour = 1"), "utf-8")
    retry, result = _timed(game.retry, repeats)
    script.write_text(source, "utf-8")
    assert result["outcome"] == "fixed"
    seconds_back = (frames - oldest["frame"]) / 60
    return [
        Row(f"`why`, {len(found['writes'])} writes in the last {seconds_back:.0f} s", duration(why), "1 s", why <= 1),
        Row(f"`when`, a hit {seconds_back:.0f} s back", duration(when), "2 s", when <= 2),
        Row("`when`, over the whole run, on every core", duration(whole), "", None),
        Row("`print` of 20 recent hits", duration(printing), "1 s", printing <= 1),
        Row("`pixel`", duration(pixel), "1 s", pixel <= 1),
        Row(
            "`coverage` on every core, against a replay",
            f"{coverage / replaying:.2f}×",
            "2×",
            coverage <= 2 * replaying,
        ),
        Row("`retry`, with the fix", duration(retry), "1 s", retry <= 1),
    ]


def run(quick: bool = False) -> None:
    played, repeats = (120, 1) if quick else (3_000, 7)
    with tempfile.TemporaryDirectory() as temporary:
        script = Path(temporary, GAME.name)
        source = GAME.read_text("utf-8").replace("clock.tick()", "clock.tick(60)")
        script.write_text(source, "utf-8")
        command = [sys.executable, "-m", "debugserver.play", script.name, str(10**9)]
        variables = {"SDL_VIDEODRIVER": "dummy", "TECS_DATA_DIR": temporary, "TECS_RUNTIME_DIR": temporary}
        with testing.launch(command, cwd=temporary, env=variables) as game:

            def why() -> Any:
                return game.why(entity="player", path="Health.hp")

            game.step(played)
            game.unfreeze()
            began = game.info()["frame"] + 1
            first, _ = _timed(why, 1)
            again, _ = _timed(why, repeats)
            ended = game.info()["frame"]
            asked = _lost(game, began, ended)
            while game.info()["frame"] < 2 * ended - began:
                time.sleep(0.5)
            unasked = _lost(game, ended, 2 * ended - began)
            script.write_text(source.replace("randint(1, 9)", "randint(1, 8)"), "utf-8")
            reload, result = _timed(game.reload, 1)
            assert result["changed"] == ["bite"]
    print_table(
        f"Asking a live game of 200 entities, {played:,} frames in",
        [
            Row("`why`, the first time", duration(first), "", None),
            Row("`why`, asked again", duration(again), "1 s", again <= 1),
            Row(f"Frames lost, of {ended - began} while it was asked", str(asked), "0", asked == 0),
            Row("Frames lost, of as many afterwards", str(unasked), "", None),
            Row("`reload` of one function", duration(reload), "", None),
        ],
    )


def _timed(ask: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The median time, and the last answer."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        answer = ask()
        times.append(time.perf_counter() - began)
    return statistics.median(times), answer


def _lost(game: testing.LaunchedGame, first: int, last: int) -> int:
    frames = [each for each in game.frames(limit=3_600)["frames"] if first <= each["frame"] < last]
    assert frames
    return sum(each["ms"] + each["outside_ms"] + each["debugger_ms"] > LOST_MS for each in frames)
