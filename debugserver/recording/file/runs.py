"""A game's folder of runs: naming the next, and deleting the oldest."""

import contextlib
import os
import re
import time
from pathlib import Path

from debugserver.protocol.errors import CommandError
from debugserver.recording.file import folders
from debugserver.recording.file.chunks import ends_in_crash
from debugserver.recording.file.summary import read_summary

SUFFIX = ".replay"


def new_run(name: str, program: str, directory: Path | None, keep: int) -> Path:
    """A path for a game's next run. Its oldest runs are deleted, so that `keep` will be left with this one."""
    name = re.sub(r"[^\w-]", "_", name)[:60]
    folder = directory or folders.data_folder() / "runs" / f"{name}-{folders.mark_of(program)}"
    folder.mkdir(parents=True, exist_ok=True)
    run = folder / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}{SUFFIX}"
    prune(run, keep)
    return run


def prune(run: Path, keep: int) -> None:
    """Leave the newest `keep` crashes of this run's game, and as many other runs. One not yet begun counts."""
    pattern = re.compile(rf"{re.escape(run.name.rsplit('-', 3)[0])}-\d{{8}}-\d{{6}}-\d+{re.escape(SUFFIX)}")
    room = {True: keep, False: keep - (not run.exists())}
    with contextlib.suppress(OSError):  # Another run is doing the same.
        runs = [(path.stat().st_mtime_ns, path) for path in run.parent.iterdir() if pattern.fullmatch(path.name)]
        for _, old in sorted(runs, reverse=True) if len(runs) > room[False] else ():
            room[is_crash := _has_crash(old)] -= 1
            if room[is_crash] < 0:
                with contextlib.suppress(OSError):  # Windows refuses while it is open.
                    old.unlink()


def _has_crash(run: Path) -> bool:
    if (is_crash := ends_in_crash(run)) is not None:
        return is_crash
    try:
        end = read_summary(run).end
    except CommandError:
        return False
    return end is not None and end.kind == "crash"
