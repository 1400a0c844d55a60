from benchmarks.recording import run

run()
