from benchmarks import queries


def test_the_suite_runs(capsys):
    queries.run(quick=True)
    assert capsys.readouterr().out.count("`undo` of that") == 3
