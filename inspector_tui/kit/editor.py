"""Opening a line of source in the user's editor."""

import contextlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from textual.app import SuspendNotSupported
from textual.dom import DOMNode

from inspector_tui.kit.notices import say

_AT_LINE = ("+{line}", "{file}")
_OTHER_WAYS = {
    **dict.fromkeys(("code", "codium", "cursor"), ("--goto", "{file}:{line}")),
    **dict.fromkeys(("subl", "zed", "hx"), ("{file}:{line}",)),
    **dict.fromkeys(("pycharm", "kate"), ("--line", "{line}", "{file}")),
    "notepad": ("{file}",),
}


def open_editor(node: DOMNode, file: str, line: int) -> None:
    """Give the terminal to the editor until it ends."""
    if not os.path.isfile(file):
        say(node, f"{file} is no file on this machine.", error=True)
        return
    usual = next(filter(shutil.which, ("editor", "nano", "notepad")), "vi")
    chosen = os.environ.get("EDITOR") or os.environ.get("VISUAL") or usual
    try:
        program, *options = (word.strip('"') for word in shlex.split(chosen, posix=os.name == "posix"))
        way = _OTHER_WAYS.get(Path(program).stem, _AT_LINE)
        place = [word.format(file=os.path.abspath(file), line=line) for word in way]
        _run(node, [shutil.which(program) or program, *options, *place])
    except (OSError, ValueError) as error:
        say(node, f"The editor {chosen!r} did not start: {error}. Set EDITOR to yours.", error=True)


def _run(node: DOMNode, argv: list[str]) -> None:
    # The stack is closed with no exception in it, as Textual takes the terminal back only then.
    suspension = contextlib.ExitStack()
    with contextlib.suppress(SuspendNotSupported):
        suspension.enter_context(node.app.suspend())
    try:
        subprocess.run(argv, check=False)
    finally:
        suspension.close()
        node.app.refresh(layout=True)
