from benchmarks import monitors


def test_the_suite_runs_and_its_traces_agree_with_the_checks_by_hand(capsys):
    monitors.run(quick=True)
    table = capsys.readouterr().out
    assert table.count("by hand") == table.count("| Recording") == 2
