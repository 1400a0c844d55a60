"""`reload` in a real game's process, where the code is a script that never ends."""

import sys

import pytest

from debugserver.client import CommandError
from debugserver.testing import launch
from tests.debugserver.harness import eventually

GAME = """\
from dataclasses import dataclass
import tecs
from debugserver import DebugServer

STEP = 1

@dataclass
class Counter:
    total: float = 0

world = tecs.World()
world.spawn(tecs.EntityKey("counter"), Counter())

@world.system
def count(dt, world):
    import late
    for _, counter in world.query(Counter):
        counter.total += STEP * late.share(world.frame)

with DebugServer(world, on_error="freeze") as server:
    while True:
        world.update(1 / 60)
        server.poll(1 / 60)
"""


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def total(game):
    return game.entity("counter")["values"]["Counter"]["total"]


@pytest.mark.filterwarnings("ignore:The game stopped on an error")
def test_a_game_that_a_crash_froze_is_fixed_and_goes_on_with_its_state(tmp_path):
    script, late = tmp_path / "game.py", tmp_path / "late.py"
    script.write_text(GAME)
    late.write_text("def share(frame):\n    return (3 - frame) / (3 - frame)\n")
    with launch([sys.executable, script], cwd=tmp_path) as game:
        assert game.step(10)["stopped"]["error"].startswith("ZeroDivisionError")

        edit(late, "(3 - frame) / (3 - frame)", "1")
        edit(script, "STEP = 1", "STEP = 10")
        edit(script, "poll(1 / 60)", "poll(1 / 30)")
        with pytest.raises(CommandError, match=r"game\.py:23") as refused:
            game.reload()
        assert (refused.value.kind, refused.value.data["line"]) == ("needs_restart", 23)

        edit(script, "poll(1 / 30)", "poll(1 / 60)")
        edit(script, "+= STEP", "+= 2 * STEP")
        assert sorted(game.reload()["changed"]) == ["STEP", "count", "share"]
        assert game.step(2)["stopped"] is None
        assert total(game) == 43


def test_tecs_play_reloads_on_each_save_and_the_run_replays_exactly(tmp_path):
    script, late = tmp_path / "game.py", tmp_path / "late.py"
    script.write_text(GAME)
    late.write_text("def share(frame):\n    return 0\n")
    with launch([sys.executable, "-m", "debugserver.play", "--reload", script], cwd=tmp_path, frozen=False) as game:
        game.step(1)
        game.unfreeze()
        edit(late, "return 0", "return (")
        eventually(lambda: "late.py:2: SyntaxError" in game.child.output())
        edit(late, "return (", "return 1")
        edit(script, "STEP = 1", "\n\nSTEP = 2")
        game.wait(where="Counter.total > 4")
        assert game.verify()["exact"]
