"""Commands that save and load the whole world, as named files in one folder."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import platformdirs

from debugserver.commands.status import Info, Status
from debugserver.core.declare import Part, command
from debugserver.core.options import Options
from debugserver.inspection.query.names import check_has_ecs
from debugserver.protocol.errors import CommandError, did_you_mean, failure, quoted
from debugserver.protocol.roles import SnapshotName
from tecs import SnapshotError, World
from tecs.introspect import View

_SUFFIX = ".tecs"
_LONGEST_NAME = 60
_NAME = re.compile(rf"[\w -]{{1,{_LONGEST_NAME}}}")


class SnapshotFile(msgspec.Struct):
    name: str
    bytes: int
    saved: str
    path: str


class SnapshotList(msgspec.Struct):
    snapshots: list[SnapshotFile]
    directory: str


class SnapshotFolder(Part):
    def __init__(self, options: Options) -> None:
        game = re.sub(r"[^\w-]", "_", options.name)[:_LONGEST_NAME]
        self.path = options.snapshot_dir or platformdirs.user_data_path("tecs") / "snapshots" / game

    def file(self, name: str) -> Path:
        if not _NAME.fullmatch(name) or name.isspace():
            message = (
                f"{quoted(name)} cannot name a snapshot. Use up to {_LONGEST_NAME} letters, digits, spaces, "
                "'-' and '_'."
            )
            raise CommandError("bad_value", message)
        return self.path / (name + _SUFFIX)

    def files(self) -> list[Path]:
        found = self.path.glob("*" + _SUFFIX)
        return sorted(path for path in found if _NAME.fullmatch(path.stem) and path.is_file())


@command("write", "snapshot.save", changes_world=False)
def save(world: World, folder: SnapshotFolder, name: SnapshotName) -> SnapshotFile:
    """Save the world under a name, replacing any snapshot of that name."""
    check_has_ecs(View(world), "snapshot.save")
    path = folder.file(name)
    with saving(name):
        folder.path.mkdir(parents=True, exist_ok=True)
        world.save_snapshot(path)
    return describe(path)


@contextlib.contextmanager
def saving(name: str) -> Iterator[None]:
    try:
        yield
    except (SnapshotError, OSError) as error:
        raise CommandError("snapshot_failed", f"{name!r} was not saved: {error}") from None


@command("write", "snapshot.load")
def load(world: World, folder: SnapshotFolder, status: Status, name: SnapshotName) -> Info:
    """Replace the world with a saved one."""
    check_has_ecs(View(world), "snapshot.load")
    path = folder.file(name)
    if not path.is_file():
        hint = did_you_mean(name, (each.stem for each in folder.files()))
        raise CommandError("unknown_snapshot", f"No snapshot is named {name!r} in {folder.path}.{hint}")
    try:
        world.load_snapshot(path)
    except SnapshotError as error:
        raise CommandError("snapshot_failed", f"{name!r} was not loaded: {error}") from None
    except Exception as error:  # The load itself raises nothing else.
        raise failure("hook_failed", "The load happened, but an observer of SnapshotLoaded raised", error) from None
    return status.info()


@command("read", "snapshot.list")
def list_snapshots(folder: SnapshotFolder) -> SnapshotList:
    """List this game's snapshots, by name."""
    return SnapshotList([describe(path) for path in folder.files()], str(folder.path))


def describe(path: Path) -> SnapshotFile:
    status = path.stat()
    saved = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
    return SnapshotFile(path.stem, status.st_size, saved, str(path))
