"""The source that the game runs. Like its modules, this belongs to the process and not to a server."""

import io
import os
import sys
import tokenize
from collections.abc import Iterator
from types import ModuleType

from debugserver.core import ownership

running: dict[str, bytes] = {}
"""Each file of the game, as it was imported or last swapped in."""


def remember(file: str, source: bytes) -> None:
    """Note the bytes that a file is being compiled from."""
    running[file] = source


def discover() -> None:
    """Note the files that were imported from the game's folder with nobody to `remember` them."""
    for file, _ in _imported():
        if file not in running and ownership.is_recorded(file) and is_in_games_folder(file):
            try:
                remember(file, read(file))
            except OSError:  # It came from an archive, or is gone.
                continue


def is_in_games_folder(file: str) -> bool:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    roots = tuple(os.path.join(os.path.realpath(each), "") for each in (".", os.path.dirname(script or "") or "."))
    return os.path.realpath(file).startswith(roots)


def modules() -> list[tuple[str, ModuleType]]:
    """The game's modules with their files, each after those that it imports. A file may be imported twice."""
    found = {id(module): (file, module) for file, module in _imported() if file in running}
    # Python moves a module to the end of `sys.modules` once it has run, and the script never has.
    return sorted(found.values(), key=lambda each: each[1].__name__ == "__main__")


def read(file: str) -> bytes:
    """A file as it is today. `FileIO` is not among the calls that a black box records."""
    with io.FileIO(file) as stream:
        return stream.readall()


def edited() -> dict[str, bytes]:
    """The files that differ from what runs. A black box records this call, the only one by which `reload` reads."""
    return differing()


def differing() -> dict[str, bytes]:
    found = {}
    for file, source in list(running.items()):
        try:
            today = read(file)
        except FileNotFoundError:  # Its code runs on, as it would after any deletion.
            continue
        if today != source:
            found[file] = today
    return found


def short(file: str) -> str:
    """A file's name for a message: from the current folder, if it is in there."""
    return file.removeprefix(os.path.join(os.getcwd(), ""))


def lines_of(source: bytes) -> list[str]:
    """Split as Python counts lines, which a form feed does not end."""
    # Python imports a file whose comments are not in its encoding, which `decode_source` refuses.
    encoding, _ = tokenize.detect_encoding(io.BytesIO(source.decode(errors="replace").encode()).readline)
    return io.TextIOWrapper(io.BytesIO(source), encoding, "replace").read().split("\n")


def _imported() -> Iterator[tuple[str, ModuleType]]:
    for module in list(sys.modules.values()):
        # Any ordinary look at a lazy module would load it.
        if issubclass(type(module), ModuleType):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str) and file.endswith((".py", ".pyw")):
                yield file, module
