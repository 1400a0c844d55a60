import sys

import pytest

from benchmarks import debugger, soak


def test_a_tiny_run_of_the_debuggers_benchmarks_prints_every_row(capsys):
    debugger.run(quick=True)
    printed = capsys.readouterr().out
    works = ("no client", "a packed filter", "recording", "Map", "A page", "Pipelined", "tiny lists")
    assert [work for work in works if work not in printed] == []


@pytest.mark.skipif(sys.platform != "linux", reason="The soak reads /proc.")
def test_a_tiny_soak_lets_no_error_into_the_game(capsys):
    soak.run(quick=True)
    assert "| Debugger errors in the game's loop | none |" in capsys.readouterr().out
