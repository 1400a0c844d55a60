"""Where a recorded program is on this machine, and where its recorded source is: on disk, in the store, or in git.

A file is data. One from another machine may start only a program that is inside the current folder.
"""

import hashlib
import io
import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from debugserver.protocol.errors import CommandError
from debugserver.recording.file import folders
from debugserver.recording.file.entries import SourceFile
from debugserver.recording.file.summary import Summary
from debugserver.recording.formats import Format
from debugserver.recording.patching.wrapping import original
from debugserver.recording.program import Program

_DIGEST = re.compile(r"[0-9a-f]{40}")
_LARGEST_SOURCE = 64 * 2**20
_MOST_VERSIONS = 500
_GIT_SECONDS = 10
_MOST_NAMED = 10


def describe_source(path: str, module: str, text: bytes) -> SourceFile:
    """Line ends do not count, since git changes them on Windows, and Python does not mind."""
    unix = text.replace(b"\r\n", b"\n")
    return SourceFile(path, module, _git_id(unix), _git_id(unix.replace(b"\n", b"\r\n")))


def _git_id(text: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(text), text), usedforsecurity=False).hexdigest()


def asset_digest(file: str, format: Format) -> str | None:
    """Of its size and its start, so that a long film does not hold up a frame."""
    try:
        size = original(os, "stat")(file).st_size
    except (OSError, ValueError):
        return None
    start = read_file(file, format.asset_bytes)
    return None if start is None else _git_id(b"%d %b" % (size, start))[:16]


def read_file(file: str, most: int = _LARGEST_SOURCE) -> bytes | None:
    try:
        if stat.S_ISREG((status := original(os, "stat")(file)).st_mode):
            with io.FileIO(file) as stream:
                return stream.read(min(most, status.st_size))
    except (OSError, ValueError):
        pass
    return None


def find_source(program: Program, source: SourceFile) -> bytes | None:
    versions = (each for each in _versions(program, source) if each is not None)
    return next((text for text in versions if describe_source("", "", text).digest == source.digest), None)


def _versions(program: Program, source: SourceFile) -> Iterator[bytes | None]:
    yield read_file(program.absolute(source.path))
    if _DIGEST.fullmatch(source.digest) and _DIGEST.fullmatch(source.crlf_digest):
        yield folders.stored_source(source.digest)
        # The file may be in a submodule, or in another repository than the script.
        beside = os.path.dirname(program.absolute(source.path))
        for folder in dict.fromkeys(filter(os.path.isdir, (beside, program.home))):
            for digest in (source.digest, source.crlf_digest):
                yield _git(folder, "cat-file", "blob", digest)
            # A repository that names its objects by SHA-256 knows them by other ids.
            name = ":(top,glob)**/" + re.sub(r"[^\w.-]", "?", source.path.rpartition("/")[2])
            history = _git(folder, "log", "--all", "--raw", "--no-abbrev", "--format=", "--", name) or b""
            for digest in [*dict.fromkeys(re.findall(r"\b[0-9a-f]{64}\b", history.decode("latin-1")))][:_MOST_VERSIONS]:
                yield _git(folder, "cat-file", "blob", digest)


def _git(folder: str, *words: str) -> bytes | None:
    try:
        found = subprocess.run(
            ["git", *words], cwd=folder, capture_output=True, input=b"", timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return found.stdout


def recorded_sources(program: Program, sources: list[SourceFile]) -> dict[str, bytes]:
    """The text of each recorded file, by its digest. Raises `source_mismatch`."""
    found = {}
    missing: list[str] = []
    for source in dict.fromkeys(sources):
        # Beyond a few, asking git about each would only delay the refusal.
        text = find_source(program, source) if len(missing) < _MOST_NAMED * 10 else None
        if text is None:
            missing.append(source.path)
        else:
            found[source.digest] = text
    if missing:
        more = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
        message = (
            f"The recorded run had other code in {', '.join(missing[:_MOST_NAMED])}{more}, and neither the source "
            f"store nor git has it. Replay it in the folder of the version that was played; this is {program.home}."
        )
        raise CommandError("source_mismatch", message, files=missing[: _MOST_NAMED * 100])
    return found


def find_program(summary: Summary) -> Program:
    """The recorded program as it lies here: in or under the current folder, or else where it was recorded."""
    header, here = summary.header, os.path.realpath(os.getcwd())
    names = header.program.split(".") if header.is_module else [header.program]
    if any(name in ("", "..") or re.search(r"[/\\:\0]", name) for name in names):
        raise CommandError("not_allowed", f"The file names {header.program[:200]!r} as its program, which is no name.")
    parts = [part for part in re.split(r"[/\\:\0]", header.home) if part not in ("", ".", "..")][-8:]
    homes = [os.path.join(here, *parts[start:]) for start in reversed(range(len(parts) + 1))]
    programs = [Program(home, header.program, header.is_module, summary.arguments, header.script) for home in homes]
    programs = [each for each in programs if _is_inside(_main_file(each), here)]
    if summary.local:
        programs.append(Program(header.home, header.program, header.is_module, summary.arguments, header.script))
    if not programs:
        message = (
            f"{header.program} is not in the current folder, {here}. A file that was recorded on another machine "
            "may start only a program that is. Go to the game's folder, and try again."
        )
        raise CommandError("source_mismatch", message, files=[header.program])
    # The nearest, unless only another has a file that is as it was: many games have a main.py.
    return next((each for each in programs if _has_recorded_file(each, summary)), programs[0])


def _main_file(program: Program) -> str | None:
    if not program.is_module:
        files = [program.name]
    elif (top := program.name.partition(".")[0]) in sys.stdlib_module_names or (
        top in sys.modules and not _is_inside(getattr(sys.modules[top], "__file__", None), program.home)
    ):
        return None  # That is the module that `-m` would run.
    else:
        files = [program.name.replace(".", "/") + end for end in ("/__main__.py", ".py")]
    return next(filter(os.path.isfile, map(program.absolute, files)), None)


def _is_inside(file: str | None, folder: str) -> bool:
    return file is not None and Path(os.path.realpath(file)).is_relative_to(folder)


def may_run(summary: Summary, file: str) -> bool:
    """Whether a recording may say what code this file holds."""
    return summary.local or _is_inside(file, os.path.realpath(os.getcwd()))


def _has_recorded_file(program: Program, summary: Summary) -> bool:
    texts = ((source, read_file(program.absolute(source.path))) for source in summary.imports[:100])
    return any(text and describe_source("", "", text).digest == source.digest for source, text in texts)
