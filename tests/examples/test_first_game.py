import re
import sys
from pathlib import Path

from debugserver.testing import launch

ROOT = Path(__file__).parents[2]


def test_the_tutorials_blocks_make_a_game_that_pauses(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorials/first-game.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "game.py").write_text("\n".join(blocks))

    with launch([sys.executable, "game.py"], cwd=tmp_path) as game:
        game.step(60)
        game.push("pause")
        game.step(60)
        assert round(game.entity("player")["values"]["Position"]["x"]) == 55
        assert game.entities("Paused")["total"] == 21
