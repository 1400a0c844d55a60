from benchmarks.world import run

run(quick=False)
