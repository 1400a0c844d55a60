"""`tecs-replay`: a server for a recorded run.

The *proxy* is an ordinary server with no game in it, so its address, connections and watches outlast any seek. It
passes commands on to the *current worker*, which stands where the user does, and which a seek may replace.
"""

from collections.abc import Sequence
from typing import NoReturn

from debugserver.protocol.startup import importing


def main(argv: Sequence[str] | None = None) -> NoReturn:
    with importing(for_game=False):
        from debugserver.cli.replay.entry import run

    run(argv)
