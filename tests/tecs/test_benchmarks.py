from benchmarks import world


def test_a_tiny_run_of_the_benchmarks_agrees_with_the_peers(capsys):
    world.run(quick=True)
    printed = capsys.readouterr().out
    assert all(work in printed for work in ("Pause and resume", "Checkpoint, objects", "A whole game", "50 empty"))
