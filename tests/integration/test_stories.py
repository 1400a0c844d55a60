"""The games of examples/bugs: solved as docs/how-to/find-common-bugs.md does, and with traces and breakpoints.

Each command of a recipe is taken from the page, and what the page quotes must be what it prints.
"""

import re
import shutil
import sys
from pathlib import Path

import pytest

from debugserver.protocol.catalog import Catalog
from debugserver.protocol.reports import report
from debugserver.protocol.syntax import parse_line
from debugserver.testing import launch

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "how-to" / "find-common-bugs.md").read_text("utf-8")
RECIPES = dict(re.findall(r"Run `tecs-play -m examples\.bugs (\w+)`.*?```console\n(.*?)```", PAGE, re.DOTALL))

pytestmark = pytest.mark.filterwarnings("ignore:The game stopped on an error")


def assert_quoted_truly(quoted, printed):
    """The quoted lines are among those printed, in order. Only their spacing may differ, and `…` is anything."""
    remaining = (line.split() for line in printed.splitlines())
    for line in quoted:
        # Python 3.14 words this error without "float".
        words = line.replace("float division", "division").split() if sys.version_info >= (3, 14) else line.split()
        pattern = re.escape(" ".join(words)).replace("…", ".*")
        is_found = words in ([], ["…"]) or any(re.fullmatch(pattern, " ".join(each)) for each in remaining)
        assert is_found, f"{line!r} is not in:\n{printed}"


def playing(name, folder=ROOT):
    return launch(
        [sys.executable, "-m", "debugserver.play", "-m", "examples.bugs", name],
        cwd=folder,
        env={"SDL_VIDEODRIVER": "dummy"},
    )


def solve(game, name):
    """Run a recipe: the `step` that stands for playing, and then at most two questions."""
    catalog, results = Catalog(game.call("rpc.discover")), []
    for entry in RECIPES[name].split("$ tecs-debug ")[1:]:
        command, *quoted = entry.splitlines()
        method, params = parse_line(command, catalog)
        results.append(game.call(method, **params))
        assert_quoted_truly(quoted, report(method, results[-1], 1_000))
    assert len(results) <= 3
    return results


def source_at(cause):
    file, line = re.search(r"(\w+\.py):(\d+)", cause).groups()
    return (ROOT / "examples" / "bugs" / file).read_text("utf-8").splitlines()[int(line) - 1].strip()


def code_of(write):
    assert source_at(f"{write['file']}:{write['line']}") == write["code"]
    return write["code"]


def test_why_and_a_trace_name_the_medkit_that_killed_the_player():
    with playing("killed") as game:
        game.trace.add("player")
        blow = solve(game, "killed")[1]["writes"][1]
        assert (code_of(blow), blow["system"], blow["old"], blow["new"]) == ("health.hp -= 6", "use_medkit", 4, -2)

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

        game.record.start()
        game.set("player", "Health.hp", 7)
        game.step(1)
        game.rewind(370)
        rewind, edit = game.why(entity="player", path="Health.hp", limit=2)["writes"]
        assert (edit["old"], edit["new"], edit["line"], edit["cause"]) == (4, 7, None, "a client (set)")
        assert (rewind["old"], rewind["new"], rewind["line"], "rewind" in rewind["cause"]) == (7, 4, None, True)


def test_why_a_breakpoint_and_the_history_give_the_line_that_pushed_a_state():
    with playing("pushed") as game:
        game.breakpoint.add("push", "pause")
        info, why = solve(game, "pushed")
        stopped, (write,), (event,) = info["stopped"], why["writes"], game.history()["events"]
        assert (stopped["system"], stopped["cause"], stopped["frame"]) == ("autosave", event["cause"], 179)
        assert code_of(write) == source_at(event["cause"]) == 'world.push_state("pause")'
        assert write["locals"]["text"] == stopped["locals"]["text"] == "Saved"
        assert 'show_notice(world, "Saved")' in stopped["traceback"]


def test_why_and_a_trace_name_the_policy_that_keeps_the_enemies_frozen():
    with playing("frozen_enemies") as game:
        game.trace.add("boss")
        _, why, states = solve(game, "frozen_enemies")
        (write,), (paused,) = why["writes"], game.changes(path="Paused")["changes"]
        assert [(each["kind"], each["state"]) for each in states["warnings"]] == [("never_resumed", "game")]
        assert all(each["cause"].startswith("policy on_blur=pause of state 'game'") for each in (write, paused))
        assert code_of(write) == source_at(paused["cause"]) == 'world.push_state("cutscene")'


def test_a_rare_nan_is_found_afterwards():
    with playing("nan") as game:
        _, when, why = solve(game, "nan")
        hit, (write,) = when["hits"][0], why["writes"]
        assert {(each["frame"], each["entity"], each["system"]) for each in (hit, write)} == {(15_556, 1, "knock_back")}
        assert (code_of(write), write["new"]) == ("position.x += np.rint(dx / distance)", {"$float": "nan"})


def test_why_gives_the_line_that_spawned_what_was_left_behind_and_a_diff_lists_it():
    with playing("leak") as game:
        _, when, why = solve(game, "leak")
        (hit,), (write,) = when["hits"], why["writes"]
        assert (hit["entity"], code_of(write).endswith("state=None)")) == (write["entity"], True)

        game.breakpoint.add("pop", "level")
        first = game.step(1_000)["frame"]
        game.record.start()
        game.step(1_000)
        diff = game.diff(first)
        assert diff["stack"] == {"old": ["menu"], "new": ["menu"]}
        assert (diff["total"], diff["despawned"], diff["changed"]) == (12, [], [])
        assert set(diff["spawned"]) < {row["id"] for row in game.entities("Decal and state is None")["entities"]}


def test_a_crash_is_traced_to_its_cause_and_its_fix_is_proved_and_played_on(tmp_path):
    shutil.copytree(ROOT / "examples" / "bugs", tmp_path / "examples" / "bugs")
    script = tmp_path / "examples" / "bugs" / "crash.py"
    source = script.read_text("utf-8")
    with playing("crash", tmp_path) as game:
        info, why = solve(game, "crash")
        stopped, (write,) = info["stopped"], why["writes"]
        assert source_at(stopped["cause"]) == "body.speed += force / body.mass"
        assert (stopped["locals"]["body"]["mass"], stopped["locals"]["blow_wind.entity"]) == (0, 3)
        assert (write["frame"], "mass=0.0" in code_of(write)) == (119, True)

        script.write_text(source.replace("mass=0.0", "mass=1.0"), "utf-8")
        assert [game.retry(frame)["outcome"] for frame in (None, 119)] == ["still_fails", "fixed"]

        script.write_text("\n" + source.replace("/ body.mass", "/ (body.mass or 1)"), "utf-8")
        assert game.reload()["changed"] == ["accelerate"]
        assert game.step(5)["stopped"] is None
        script.write_text(source, "utf-8")
        assert game.verify()["exact"]
        (push,) = game.why(entity=3, path="Body.speed", limit=1)["writes"]
        assert (push["line"], push["code"]) == (17, "body.speed += force / (body.mass or 1)")

        game.reload()
        assert game.step(5)["stopped"]["on"] == "error"
        game.set(3, "Body.mass", 1)
        resumed = game.unfreeze()
        assert (resumed["frozen"], resumed["stopped"]) == (False, None)
        game.wait(where='Name.value == "ghost" and Body.speed > 0.4', timeout=60)


def test_coverage_and_print_say_why_the_archers_never_shoot():
    with playing("archers") as game:
        _, coverage, printed = solve(game, "archers")
        assert coverage["files"][0]["missing"] == [27, 28]
        assert [hit["value"] for hit in printed["hits"]] == [[2500, 80], [900, 80]]
        assert game.print("archers.py:28")["branch"]["line"] == 26


def test_pixel_and_print_say_why_the_hero_is_white():
    with playing("white") as game:
        _, pixel, printed = solve(game, "white")
        assert [code_of(each) for each in pixel["writes"]] == [
            "screen.blit(look.image, (look.x, 20))",
            'screen.fill("navy")',
        ]
        assert [(hit["frame"], hit["value"]) for hit in printed["hits"]] == [(40, [100, True])]
