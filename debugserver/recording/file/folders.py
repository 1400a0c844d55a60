"""What the black box keeps in the user's data folder: runs, the *store* of recorded source, and a secret key."""

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs

_KEY_BYTES = 32
_MOST_LISTED = 20


def data_folder() -> Path:
    return Path(os.environ.get("TECS_DATA_DIR") or platformdirs.user_data_path("tecs")).absolute()


def secret_key(create: bool = False) -> bytes | None:
    """The key that seals this user's recordings."""
    path = data_folder() / "key"
    if create and not path.exists():
        with contextlib.suppress(OSError):
            write_whole(path, os.urandom(_KEY_BYTES), replace=False)
    try:
        key = path.read_bytes()
    except OSError:
        return None
    return key if len(key) == _KEY_BYTES else None


def list_run(run: Path, folder: str) -> None:
    """Note that a run was recorded from a folder."""
    runs = [os.fsencode(run), *map(os.fsencode, _listed(folder))][:_MOST_LISTED]
    with contextlib.suppress(OSError):
        write_whole(_list_of(folder), b"\0".join(runs))


def newest_run(folder: str | os.PathLike[str]) -> Path | None:
    """The newest run that was recorded from a folder, or of a game that is in it."""
    return next((run for run in _listed(folder) if run.is_file()), None)


def store_source(digest: str, text: bytes) -> None:
    path = data_folder() / "sources" / digest
    if not path.exists():
        with contextlib.suppress(OSError):  # The recording is still good while the file stays as it is.
            write_whole(path, text)


def stored_source(digest: str) -> bytes | None:
    try:
        return (data_folder() / "sources" / digest).read_bytes()
    except OSError:
        return None


def _list_of(folder: str | os.PathLike[str]) -> Path:
    return data_folder() / "recent" / mark_of(os.path.realpath(folder))


def _listed(folder: str | os.PathLike[str]) -> list[Path]:
    try:
        return [Path(os.fsdecode(run)) for run in _list_of(folder).read_bytes().split(b"\0")]
    except OSError:
        return []


def mark_of(path: str) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:12]


def write_whole(path: Path, data: bytes, replace: bool = True) -> None:
    """All or nothing, and private to the user."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0), 0o600), "wb"
        ) as file:
            file.write(data)
        (os.replace if replace else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)
