"""The six games of examples/bugs: solved after the fact as docs/debugging.md does, and with traces and breakpoints.

Each command of a recipe is taken from the page, and what the page quotes must be what it prints.
"""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from debugserver.protocol.reports import report
from debugserver.testing import launch

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "debugging.md").read_text("utf-8")
RECIPES = dict(re.findall(r"Run `tecs-play -m examples\.bugs (\w+)`.*?```console\n(.*?)```", PAGE, re.DOTALL))

pytestmark = pytest.mark.filterwarnings("ignore:The game stopped on an error")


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
def solving(name, folder=ROOT):
    """Run a recipe, and give the game and the answers to the questions that follow its first `step`."""
    with launch([sys.executable, "-m", "debugserver.play", "-m", "examples.bugs", name], cwd=folder) as game:
        results = []
        for entry in RECIPES[name].split("$ tecs-debug ")[1:]:
            command, *quoted = entry.splitlines()
            words = shlex.split(command)
            results.append(tecs_debug(*words))
            assert_quoted_truly(quoted, report(words[0], results[-1], 1_000))
        assert len(results[1:]) <= 2
        yield game, *results[1:]


def playing(name):
    """A game with no recording."""
    return launch([sys.executable, "-m", "examples.bugs", name], cwd=ROOT)


def source_at(cause):
    file, line = re.search(r"(\w+\.py):(\d+)", cause).groups()
    return (ROOT / "examples" / "bugs" / file).read_text("utf-8").splitlines()[int(line) - 1].strip()


def code_of(write):
    assert source_at(f"{write['file']}:{write['line']}") == write["code"]
    return write["code"]


def test_why_names_the_medkit_that_killed_the_player():
    with solving("killed") as (game, result):
        blow = result["writes"][1]
        assert (code_of(blow), blow["system"], blow["old"], blow["new"]) == ("health.hp -= 6", "use_medkit", 4, -2)

        game.set("player", "Health.hp", 7)
        game.step(1)
        (edit,) = game.why(entity="player", path="Health.hp", limit=1)["writes"]
        assert (edit["old"], edit["new"], edit["line"], edit["system"]) == (10, 7, None, None)
        assert re.search(r"client.* \(set\)", edit["cause"])


def test_why_gives_the_line_that_pushed_a_state():
    with solving("pushed") as (_, result):
        (write,) = result["writes"]
        assert (code_of(write), write["locals"]["text"]) == ('world.push_state("pause")', "Saved")


def test_why_names_the_policy_that_keeps_the_enemies_frozen():
    with solving("frozen_enemies") as (_, result, states):
        (write,) = result["writes"]
        assert write["cause"].startswith("policy on_blur=pause of state 'game'")
        assert [(each["kind"], each["state"]) for each in states["warnings"]] == [("never_resumed", "game")]


def test_when_finds_a_rare_nan_and_why_its_line():
    with solving("nan") as (_, when, why):
        hit, (write,) = when["hits"][0], why["writes"]
        assert (hit["frame"], hit["entity"], hit["system"]) == (write["frame"], 1, "knock_back")
        assert (code_of(write), write["new"]) == ("position.x += np.rint(dx / distance)", {"$float": "nan"})
        assert write["locals"]["distance"][0] == 0


def test_why_gives_the_line_that_spawned_what_was_left_behind():
    with solving("leak") as (_, when, why):
        (hit,), (write,) = when["hits"], why["writes"]
        assert (hit["entity"], code_of(write).endswith("state=None)")) == (write["entity"], True)


def test_a_crash_is_traced_to_its_cause_and_its_fix_is_proved_and_played_on(tmp_path):
    shutil.copytree(ROOT / "examples" / "bugs", tmp_path / "examples" / "bugs")
    script = tmp_path / "examples" / "bugs" / "crash.py"
    source = script.read_text("utf-8")
    with solving("crash", tmp_path) as (game, result):
        (write,) = result["writes"]
        assert (write["frame"], "mass=0.0" in code_of(write)) == (119, True)
        assert game.retry()["outcome"] == "still_fails"
        script.write_text(source.replace("mass=0.0", "mass=1.0"), "utf-8")
        assert game.retry(119)["outcome"] == "fixed"

        script.write_text("\n" + source.replace("/ body.mass", "/ (body.mass or 1)"), "utf-8")
        assert game.retry()["outcome"] == "fixed"
        assert game.reload()["changed"] == ["accelerate"]
        assert game.step(5)["stopped"] is None
        script.write_text(source, "utf-8")
        assert game.verify()["exact"]
        (push,) = game.why(entity=3, path="Body.speed", limit=1)["writes"]
        assert (push["line"], push["code"]) == (17, "body.speed += force / (body.mass or 1)")


def test_a_trace_shows_who_killed_the_player_and_goes_on_to_the_next_one():
    with playing("killed") as game:
        game.trace.add("player")
        game.step(250)
        *wounds, death, birth = game.changes()["changes"]
        assert [(each["path"], each["old"], each["new"], each["cause"]) for each in wounds[-2:]] == [
            ("Armor.points", 1, 0, "system acid_rain"),
            ("Health.hp", 4, -2, "system use_medkit"),
        ]
        assert (death["path"], death["old"]["Health"], death["cause"]) == ("", {"hp": -2}, "system bury")
        game.step(120)
        latest = game.changes(entity="player", path="Health")["changes"][-1]
        assert latest["entity"] == birth["entity"] != death["entity"]
        assert (latest["old"], latest["new"]) == (10, 4)


def test_a_breakpoint_and_the_history_give_the_line_that_pushed_a_state():
    with playing("pushed") as game:
        game.breakpoint.add("push", "pause")
        stopped, (event,) = game.step(600)["stopped"], game.history()["events"]
        assert (stopped["system"], stopped["cause"], stopped["frame"]) == ("autosave", event["cause"], 179)
        assert (source_at(event["cause"]), stopped["locals"]["text"]) == ('world.push_state("pause")', "Saved")
        assert 'show_notice(world, "Saved")' in stopped["traceback"]


def test_a_trace_names_the_policy_that_keeps_the_enemies_frozen():
    with playing("frozen_enemies") as game:
        game.trace.add("boss")
        game.step(300)
        (paused,) = game.changes(path="Paused")["changes"]
        assert paused["cause"].startswith("policy on_blur=pause of state 'game'")
        assert source_at(paused["cause"]) == 'world.push_state("cutscene")'


def test_a_rare_nan_is_caught_and_happens_again_on_the_same_frame_after_a_rewind():
    with playing("nan") as game:
        game.record.start()
        game.breakpoint.add("match", where="Position.x != Position.x")
        first, rewound, second = game.step(30_000)["stopped"], game.rewind(15_556), game.step(30_000)["stopped"]
        assert first == second
        assert (first["frame"], first["entity"], first["cause"]) == (15_556, 1, "system knock_back")
        assert rewound["stopped"] is None
        assert 0 < rewound["frame"] <= first["frame"]


def test_a_crashed_game_is_inspected_mended_and_played_on():
    with playing("crash") as game:
        stopped = game.step(600)["stopped"]
        assert source_at(stopped["cause"]) == "body.speed += force / body.mass"
        assert (stopped["locals"]["body"]["mass"], stopped["locals"]["blow_wind.entity"]) == (0, 3)
        game.set(3, "Body.mass", 1)
        resumed = game.unfreeze()
        assert (resumed["frozen"], resumed["stopped"]) == (False, None)
        game.wait(where='Name.value == "ghost" and Body.speed > 0.2', timeout=60)


def test_a_diff_between_two_visits_to_the_menu_lists_what_was_left_behind():
    with playing("leak") as game:
        game.breakpoint.add("pop", "level")
        game.step(1_000)
        game.record.start()
        game.step(1_000)
        diff = game.diff(254)
        assert diff["stack"] == {"old": ["menu"], "new": ["menu"]}
        assert (diff["total"], diff["despawned"], diff["changed"]) == (12, [], [])
        decals = game.entities("Decal and state is None")
        assert decals["total"] == 24
        assert set(diff["spawned"]) < {row["id"] for row in decals["entities"]}
