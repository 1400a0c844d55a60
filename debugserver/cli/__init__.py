"""`tecs-debug`: a running game's commands from the shell. Sending one loads neither NumPy nor Textual."""

from collections.abc import Sequence

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        from debugserver.cli.debug.entry import run  # In here, so that Ctrl-C is quiet during the imports too.

        return run(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
