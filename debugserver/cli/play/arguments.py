"""The command line of `tecs-play`."""

import argparse
import os
from collections.abc import Sequence
from typing import NamedTuple

from debugserver.recording import SIGNATURE

SEEDS = 2**32


class Arguments(NamedTuple):
    program: str
    is_module: bool
    rest: list[str]
    output: str | None
    record: bool
    frozen: bool
    reload: bool
    name: str | None
    seed: int | None
    monkey: float | None
    never: str | None
    allow_eval: bool


def parse(argv: Sequence[str]) -> Arguments:
    parser = argparse.ArgumentParser(
        "tecs-play",
        usage="%(prog)s [options] (SCRIPT | -m MODULE) [ARGS ...]",
        description="Run a game as python would, with a debug server, and record the run for tecs-replay.",
        allow_abbrev=False,
    )
    recording = parser.add_mutually_exclusive_group()
    recording.add_argument("--output", metavar="FILE", help="record here; for the monkey, a folder")
    recording.add_argument("--no-record", action="store_true", help="only attach the debugger")
    parser.add_argument("--frozen", action="store_true", help="hold the game before its first frame")
    parser.add_argument("--reload", action="store_true", help="swap in the game's code whenever you save it")
    parser.add_argument("--allow-eval", action="store_true", help="let clients run Python in the game and its past")
    parser.add_argument("--name", help="what clients call this game")
    parser.add_argument("--seed", type=int, metavar="N", help="fix all randomness, and make clocks count frames")
    parser.add_argument("--monkey", type=float, metavar="SECONDS", help="play with random input, to find bugs")
    parser.add_argument("--never", metavar="FILTER", help="what else the monkey counts as a failure")
    parser.add_argument("-m", dest="module", action="store_true", help="the program is a module, as for python -m")
    parser.add_argument("program", metavar="SCRIPT", help="everything after it is the game's")
    # argparse would read the game's own options, and drop a `--` from among them.
    end = 0
    argv = list(argv)
    while end < len(argv) and argv[end].startswith("-") and argv[end - 1 : end] != ["--"]:
        if argv[end].startswith("-m") and argv[end] != "-m":  # Python takes `-mgame` too.
            argv[end : end + 1] = ["-m", argv[end][2:]]
        end += 2 if argv[end] in ("--output", "--name", "--seed", "--monkey", "--never") else 1
    given = parser.parse_args(argv[: end + 1])
    script = os.path.join(given.program, "__main__.py") if os.path.isdir(given.program) else given.program
    if not given.module and not os.path.isfile(script):
        parser.exit(2, f"tecs-play: can't open file {os.path.abspath(script)!r}: there is no such file.\n")
    if given.name == "":
        parser.error("--name cannot be empty")
    if given.seed is not None and not 0 <= given.seed < SEEDS:
        parser.error(f"--seed must be from 0 to {SEEDS - 1}")
    if given.monkey is not None:
        if not 0 < given.monkey < float("inf"):
            parser.error("--monkey takes a number of seconds above 0")
        if given.no_record or given.frozen or given.reload:
            parser.error("--monkey cannot be used with --no-record, --frozen or --reload")
        if given.output and os.path.isfile(given.output):
            parser.error(f"{given.output} is a file, and with --monkey, --output names a folder")
    elif given.never is not None:
        parser.error("--never needs --monkey")
    elif given.output and _holds_something_else(given.output):
        parser.error(f"{given.output} is not a recording, and --output would overwrite it")
    options = (
        given.output,
        not given.no_record,
        given.frozen,
        given.reload,
        given.name,
        given.seed,
        given.monkey,
        given.never,
        given.allow_eval,
    )
    return Arguments(given.program, given.module, list(argv[end + 1 :]), *options)


def _holds_something_else(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return os.path.isdir(path)
    with open(path, "rb") as file:
        return not SIGNATURE.startswith(file.read(len(SIGNATURE)))
