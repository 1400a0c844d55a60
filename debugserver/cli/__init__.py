"""Every entry point. `main` is that of `tecs-debug`, and `python -m debugserver.cli` runs it.

debug         `tecs-debug`; `mcp` is its bridge for assistants
play          `tecs-play` and `blackbox()`
replay        `tecs-replay`
pyinstaller   the hook for a frozen build
"""

from collections.abc import Sequence

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        from debugserver.cli.debug.entry import run  # In here, so that Ctrl-C is quiet during the imports too.

        return run(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
