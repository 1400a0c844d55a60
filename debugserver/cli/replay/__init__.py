"""`tecs-replay`: the command line of a server for a recorded run."""

from collections.abc import Sequence
from typing import NoReturn

from debugserver.protocol.startup import importing


def main(argv: Sequence[str] | None = None) -> NoReturn:
    with importing(for_game=False):
        from debugserver.cli.replay.entry import run

    run(argv)
