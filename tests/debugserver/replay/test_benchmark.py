from benchmarks import replay


def test_the_benchmark_runs(capsys):
    replay.run(quick=True)
    assert "A seek to any frame, median" in capsys.readouterr().out
