"""What the debug server costs a game, with the game and its clients in separate processes on loopback."""

from benchmarks.debugger import attached, commands, sharing, traffic
from benchmarks.debugger.host import Host
from benchmarks.report import print_table


def run(quick: bool) -> None:
    with Host() as host:
        rows = [row for suite in (attached, commands, traffic, sharing) for row in suite.rows(host, quick)]
    print_table("The debugger, on a 60 Hz game", rows)
