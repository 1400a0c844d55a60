"""Starts a worker: it reports to the address on its standard input, and is told what to replay."""

import faulthandler
import os
import signal
import sys

from debugserver.protocol.startup import importing

_BACKGROUND_NICENESS = 15


def main() -> None:
    with importing(for_game=True):
        from debugserver.protocol.errors import CommandError
        from debugserver.replay.workers.probes import RunPosition
        from debugserver.replay.workers.worker import Opening, connect
        from debugserver.server.replaying.worker_process import WorkerProcess

    link = connect(*sys.stdin.readline().split())
    opening: Opening = link.recv()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if opening.is_background and sys.platform != "win32":
        os.nice(_BACKGROUND_NICENESS)  # The live game comes first.
    try:
        worker = WorkerProcess(link, opening)
    except CommandError as refusal:
        link.send((RunPosition(), None, refusal.to_wire()))
        return
    # What the game prints goes nowhere. Only a fatal fault is kept, to explain a death.
    faulthandler.enable(os.dup(2))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    worker.run()


if __name__ == "__main__":
    main()
