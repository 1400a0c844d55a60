"""What a type checker makes of a user's code."""

import re
import subprocess
import sys

import pytest

from scripts.client_stub import STUB, generate

pytest.importorskip("mypy")

PROGRAM = """\
from typing import assert_type
import tecs
from debugserver import connect, connect_sync

class Position(tecs.Packed):
    x: float = 0.0

world = tecs.World()
assert_type(world.query(Position, tecs.Name, exclude=tecs.INACTIVE).single(), tuple[int, Position, tecs.Name])
assert_type(world.get(world.spawn(Position(x=1.0)), Position), Position | None)

async def main() -> None:
    async with connect() as game:
        top: str | None = (await game.push("pause"))["top"]
        (await game.info())["fame"]  # typeddict-item
        await game.snapshot.save(name="one")
        await game.heal(amount=5)
        await game.push(5)  # arg-type
        await game.snapshot.save()  # call-arg
        game.pop()  # unused-coroutine

with connect_sync() as game:
    total: int = game.entities("Enemy", limit=5)["total"]
    name: int = game.entities()["entities"][0]["name"]  # assignment
    game.edits()["edits"][0]["command"].split(game.edits.export()["script"])
    game.cheats.heal(5)
    game.entities(limt=5)  # call-arg
    game.preview("shove")  # arg-type
    game.snapshot.sav("one")  # attr-defined
"""


def test_the_stub_matches_the_declarations():
    assert STUB.read_text(encoding="utf-8") == generate(), "Run `python -m scripts.client_stub`."


def test_mypy_knows_rows_and_catches_wrong_calls_of_both_clients_and_no_right_one(tmp_path, request):
    (tmp_path / "program.py").write_text(PROGRAM)
    # The server's types are not needed here, and would take the longest.
    (tmp_path / "mypy.ini").write_text("[mypy]\nstrict = True\n[mypy-debugserver.server]\nfollow_imports = skip\n")
    options = [f"--config-file={tmp_path / 'mypy.ini'}", f"--cache-dir={tmp_path}", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *options, tmp_path / "program.py"]
    report = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True).stdout

    expected = [(str(number), line.split("# ")[1]) for number, line in enumerate(PROGRAM.split("\n"), 1) if "#" in line]
    assert re.findall(r":(\d+): error: .*\[([a-z-]+)\]$", report, re.MULTILINE) == expected, report
