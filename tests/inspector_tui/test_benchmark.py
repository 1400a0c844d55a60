import sys

import pytest

from benchmarks import inspector


@pytest.mark.skipif(sys.platform != "linux", reason="It reads CPU time from /proc.")
def test_the_benchmark_scrolls_a_real_terminal(capsys):
    inspector.run(quick=True)
    table = capsys.readouterr().out
    assert "Key to repaint, page down" in table
    assert "CPU, frozen game" in table
    assert "pictures a second" in table
    assert "Key to repaint, a second back" in table
