"""The two ways to start the black box: `tecs-play`, and a shipped game's call of `blackbox`.

Both start the process again before they load anything heavy, so this file and `arguments` must stay light.
"""

import os
import sys
from collections.abc import Sequence

from debugserver.cli.play.arguments import parse
from debugserver.core.ownership import is_recorded
from debugserver.protocol.startup import importing, without_typing_extensions
from debugserver.recording import launch


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    if arguments.monkey is not None:
        from debugserver.cli.play.monkey import report

        sys.exit(report(arguments))
    if (arguments.record or arguments.seed is not None) and argv is None:
        launch.relaunch(arguments.seed)
    with importing(for_game=True):
        import debugserver.cli.play.serving  # noqa: F401
        from debugserver.cli.play.running import play

    play(arguments)


def blackbox(directory: str | os.PathLike[str] | None = None, keep: int = 5) -> None:
    """Record this run, with no server, socket or thread. Make it the game's first line.

    It starts the program again, to fix the seed of its hashes, so whatever comes before it runs twice.

    Args:
        directory: Where the files go. By default, a folder for this game in the user's data folder.
        keep: How many of the newest crashes are kept there, and how many other runs.
    """
    if not isinstance(keep, int) or keep < 1:
        raise ValueError(f"keep must be a whole number of at least 1, not {keep!r}.")
    folder = None if directory is None else os.path.abspath(os.path.expanduser(directory))
    hooks = sys.modules.get("debugserver.recording.hooks")
    is_first = hooks is None or type(hooks.box) is hooks.Hooks
    # A test runner that imports the game must not be started again, and nor can an interactive session be.
    main = getattr(sys.modules["__main__"], "__file__", "")
    is_program = is_recorded(main) or sys._getframe(1).f_globals["__name__"] == "__main__"
    if is_first and is_program and os.path.isfile(main):
        launch.relaunch()
    with without_typing_extensions():
        from debugserver.cli.play.running import ship

    ship(folder, keep)
