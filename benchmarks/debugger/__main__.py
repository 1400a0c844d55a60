from benchmarks.debugger import run

run(quick=False)
