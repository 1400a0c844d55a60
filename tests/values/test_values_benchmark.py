from benchmarks import values


def test_the_benchmark_runs(capsys):
    values.run(quick=True)
    assert "component types" in capsys.readouterr().out
