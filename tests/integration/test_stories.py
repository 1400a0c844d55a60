"""The recipes of docs/debugging.md, typed into the real tecs-debug against the real games.

Each command is taken from the page, and what the page quotes must be what it prints.
"""

import contextlib
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from debugserver.client import ChildGame
from debugserver.protocol.reports import report

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "debugging.md").read_text("utf-8")
RECIPES = dict(re.findall(r"Run `python -m examples\.bugs (\w+)`.*?```console\n(.*?)```", PAGE, re.DOTALL))


def tecs_debug(*words):
    command = [sys.executable, "-m", "debugserver.cli", *words]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def assert_quoted_truly(quoted, printed):
    """The quoted lines are among those printed, in order. Only their spacing may differ."""
    remaining = (line.split() for line in printed.splitlines())
    for line in quoted:
        # Python 3.14 words this error without "float".
        words = line.replace("float division", "division").split() if sys.version_info >= (3, 14) else line.split()
        assert words in ([], ["…"]) or words in remaining, f"{line!r} is not in:\n{printed}"


@contextlib.contextmanager
def following(name):
    """Run a recipe, and give the result of each of its commands while the game is still there."""
    with ChildGame([sys.executable, "-m", "examples.bugs", name], cwd=ROOT) as game:
        game.wait_for_url()
        results = []
        for entry in RECIPES[name].split("$ tecs-debug ")[1:]:
            command, *quoted = entry.splitlines()
            words = shlex.split(command)
            results.append(tecs_debug(*words))
            assert_quoted_truly(quoted, report(words[0], results[-1], 1_000))
        yield results
        assert game.process.poll() is None, game.output()


def source_at(cause):
    file, line = re.search(r"(\w+\.py):(\d+)", cause).groups()
    return (ROOT / "examples" / "bugs" / file).read_text("utf-8").splitlines()[int(line) - 1].strip()


def test_a_trace_shows_who_killed_the_player_and_goes_on_to_the_next_one():
    with following("killed") as (*_, result):
        *wounds, death, birth = result["changes"]
        assert [(each["path"], each["old"], each["new"], each["cause"]) for each in wounds[-2:]] == [
            ("Armor.points", 1, 0, "system acid_rain"),
            ("Health.hp", 4, -2, "system use_medkit"),
        ]
        assert (death["path"], death["old"]["Health"], death["cause"]) == ("", {"hp": -2}, "system bury")
        tecs_debug("step", "120")
        latest = tecs_debug("changes", "entity=player", "path=Health")["changes"][-1]
        assert latest["entity"] == birth["entity"] != death["entity"]
        assert (latest["old"], latest["new"]) == (10, 4)


def test_a_breakpoint_and_the_history_give_the_line_that_pushed_a_state():
    with following("pushed") as (_, info, history):
        stopped, (event,) = info["stopped"], history["events"]
        assert (stopped["system"], stopped["cause"], stopped["frame"]) == ("autosave", event["cause"], event["frame"])
        assert source_at(event["cause"]) == 'world.push_state("pause")'
        assert 'show_notice(world, "Saved")' in stopped["traceback"]


def test_a_warning_and_a_trace_explain_why_the_enemies_stay_frozen():
    with following("frozen_enemies") as (_, _, states, result):
        assert [(each["kind"], each["state"]) for each in states["warnings"]] == [("never_resumed", "game")]
        (paused,) = result["changes"]
        assert paused["cause"].startswith("policy on_blur=pause of state 'game'")
        assert source_at(paused["cause"]) == 'world.push_state("cutscene")'


def test_a_rare_nan_is_caught_and_happens_again_on_the_same_frame_after_a_rewind():
    with following("nan") as (_, _, first, rewound, second):
        assert first["stopped"] == second["stopped"]
        assert rewound["stopped"] is None
        assert 0 < rewound["frame"] <= first["stopped"]["frame"]
        crate = tecs_debug("entity", str(first["stopped"]["entity"]))
        assert crate["values"]["Position"]["x"] == {"$float": "nan"}


def test_a_crashed_game_is_inspected_mended_and_played_on():
    with following("crash") as (crashed, _, resumed):
        assert source_at(crashed["stopped"]["cause"]) == "body.speed += force / body.mass"
        assert "accelerate(body, 3 * dt)" in crashed["stopped"]["traceback"]
        assert (resumed["frozen"], resumed["stopped"]) == (False, None)
        tecs_debug("wait", 'where=Name.value == "ghost" and Body.speed > 0.2', "timeout=60")


def test_a_diff_between_two_visits_to_the_menu_lists_what_was_left_behind():
    with following("leak") as (*_, diff):
        assert diff["stack"] == {"old": ["menu"], "new": ["menu"]}
        assert (diff["total"], diff["despawned"], diff["changed"]) == (12, [], [])
        decals = tecs_debug("entities", "Decal and state is None")
        assert decals["total"] == 24
        assert set(diff["spawned"]) < {row["id"] for row in decals["entities"]}
