"""Run every suite, or those named: `python -m benchmarks world monitors`."""

import argparse
import importlib
import os
import platform

SUITES = (
    "world",
    "debugger",
    "monitors",
    "queries",
    "values",
    "stalls",
    "window",
    "playing",
    "recording",
    "replay",
    "asking",
    "answers",
    "chores",
    "mirror",
    "inspector",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
parser.add_argument("--quick", action="store_true", help="tiny sizes, which show only that the suites run")
options = parser.parse_args()
if unknown := set(options.suites).difference(SUITES):
    parser.error(f"no suite named {', '.join(sorted(unknown))}; choose from {', '.join(SUITES)}")

print(f"CPython {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
for suite in options.suites or SUITES:
    importlib.import_module(f"benchmarks.{suite}").run(options.quick)
