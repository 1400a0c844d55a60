from benchmarks.replay import run

run()
