"""Tiny runs. Each suite checks for itself that its contenders agree."""

import importlib
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They read /proc, and a CPU clock finer than 15 ms.")

PRINTED = {
    "world": ["Pause and resume", "Checkpoint, objects", "A whole game", "50 empty"],
    "debugger": ["no client", "a packed filter", "recording", "Map", "A page", "Pipelined", "tiny lists"],
    "monitors": ["on an object field", "on a packed field", "with a full budget"],
    "queries": ["`undo` of that"],
    "values": ["component types"],
    "replay": ["A seek to any frame, median"],
    "inspector": ["page down", "CPU, frozen game", "pictures a second", "a second back"],
    "soak": ["| Debugger errors in the game's loop | none |"],
}


@pytest.mark.parametrize("suite", PRINTED)
def test_a_tiny_run_prints_its_rows(suite, capsys):
    importlib.import_module(f"benchmarks.{suite}").run(quick=True)
    printed = capsys.readouterr().out
    assert [row for row in PRINTED[suite] if row not in printed] == []
