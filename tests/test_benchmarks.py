"""Tiny runs of the quick suites, whose contenders must agree. `make bench ARGS=--quick` tries them all."""

import importlib
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They read /proc, and a CPU clock finer than 15 ms.")

PRINTED = {
    "world": ["Pause and resume", "Checkpoint, objects", "A whole game", "50 empty"],
    "monitors": ["on an object field", "on a packed field", "with a full budget"],
    "queries": ["`undo` of that"],
    "values": ["component types"],
    "soak": ["| Debugger errors in the game's loop | none |"],
}


@pytest.mark.parametrize("suite", PRINTED)
def test_a_tiny_run_prints_its_rows(suite, capsys):
    importlib.import_module(f"benchmarks.{suite}").run(quick=True)
    printed = capsys.readouterr().out
    assert [row for row in PRINTED[suite] if row not in printed] == []
