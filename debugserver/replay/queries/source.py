"""The game's source as it was recorded: finding a file and a line in it, and what its syntax says of that line."""

import ast
import functools
import os
import re
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from debugserver.core import ownership, source_files
from debugserver.live.reload.versions import moved_lines, source_of
from debugserver.protocol.errors import CommandError, did_you_mean, invalid_param, quoted

_BRANCHES = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.Match)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class SourceText(NamedTuple):
    file: str
    text: bytes

    @property
    def name(self) -> str:
        return os.path.basename(self.file)

    def code_at(self, line: int) -> str:
        return source_files.lines_of(self.text)[line - 1].strip()

    def holds(self, code: CodeType) -> bool:
        return _real(code.co_filename) == _real(self.file)

    def numbering_of(self, code: CodeType) -> dict[int, int] | None:
        """Each line of some code as this text numbers it, if the code is from before or after a `reload`."""
        written = source_of(code)
        return None if written in (None, self.text) else moved_lines(written, self.text)


class Location(NamedTuple):
    source: SourceText
    line: int


@functools.cache
def _real(file: str) -> str:
    return os.path.realpath(file)


def games_files() -> list[SourceText]:
    """As they run in this process."""
    running = source_files.running.items()
    return [SourceText(file, text) for file, text in running if ownership.owner_of(file) is ownership.CodeOwner.GAME]


def find_file(name: str, among: list[SourceText] | None = None) -> SourceText:
    """By its path, or any end of that which no other has."""
    files = {_real(each.file).replace(os.sep, "/"): each for each in among or games_files()}
    wanted = name.replace("\\", "/").removeprefix("./")
    ends = (wanted, _real(name).replace(os.sep, "/") if "\0" not in name else wanted)
    found = [path for path in files if path in ends] or [path for path in files if path.endswith(f"/{wanted}")]
    if len(found) == 1:
        return files[found[0]]
    if found:
        raise CommandError("bad_location", f"{quoted(name)} could be {' or '.join(found)}. Give more of its path.")
    near = did_you_mean(wanted, [each.name for each in files.values()])
    raise CommandError("bad_location", f"The game has run no file named {quoted(name)}.{near}")


def find_location(text: str) -> Location:
    if not (parts := re.fullmatch(r"(.+):(\d{1,9})", text.strip(), re.ASCII)):
        raise invalid_param("location", f"{quoted(text)} is not a file and a line, such as rules.py:83.")
    return line_in(find_file(parts[1]), int(parts[2]))


def line_in(source: SourceText, line: int) -> Location:
    lines = lines_with_code(source.text)
    if line in lines:
        return Location(source, line)
    nearest = min(lines, key=lambda each: (abs(each - line), -each), default=None)
    advice = f" The nearest with code is line {nearest}: {source.code_at(nearest)}" if nearest else ""
    lack = "has no code" if line <= len(source_files.lines_of(source.text)) else "is past its end"
    recorded = f"Lines are those of the recorded text, which `source {source.name}` shows."
    raise CommandError("bad_location", f"Line {line} of {source.name} {lack}. {recorded}{advice}", nearest=nearest)


def own_lines(code: CodeType) -> set[int]:
    """Those that a call of it can run. A function's first line belongs to the code that defines it."""
    lines = {line for _, _, line in code.co_lines() if line}
    return lines if code.co_name.startswith("<") else lines - {code.co_firstlineno} or lines


@functools.lru_cache(100)
def lines_with_code(text: bytes) -> frozenset[int]:
    def lines_in(code: CodeType) -> Iterator[int]:
        yield from own_lines(code)
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                yield from lines_in(inner)

    tree = _parse(text)
    with warnings.catch_warnings(action="ignore"):
        return frozenset(lines_in(compile(tree, "", "exec", dont_inherit=True)) if tree.body else ())


class LineSyntax:
    """What is written on and around one line."""

    def __init__(self, location: Location) -> None:
        line = location.line
        nodes = [each for each in ast.walk(_parse(location.source.text)) if line in _span(each)]
        functions = [each for each in nodes if isinstance(each, _FUNCTIONS) and each.lineno < line]
        self.function = functions[-1] if functions else None
        first = 0 if self.function is None else self.function.lineno
        self.branches = [each.lineno for each in nodes if isinstance(each, _BRANCHES) and first < each.lineno < line]
        """The first lines of the statements that it is inside, within its function, outermost first."""
        starting = [each for each in nodes if each.lineno == line]  # type: ignore[attr-defined]
        statement = next((each for each in starting if not isinstance(each, (*_BRANCHES, *_FUNCTIONS))), None)
        statement = statement or next((each for each in starting if isinstance(each, ast.With | ast.AsyncWith)), None)
        self.rest = range(0) if statement is None else _span(statement)[1:]
        """The other lines of its statement, after which Python comes back to this one."""
        self.inner_names: set[str] = set()
        """Those that a comprehension or a lambda on this line binds."""
        for each in starting:
            binders = [part.target for part in getattr(each, "generators", ())]
            binders += [each.args] if isinstance(each, ast.Lambda) else []
            for node in (node for binder in binders for node in ast.walk(binder)):
                self.inner_names |= {node.id} if isinstance(node, ast.Name) else set()
                self.inner_names |= {node.arg} if isinstance(node, ast.arg) else set()
        self.is_loop = any(isinstance(each, ast.For | ast.AsyncFor | ast.While) for each in starting)


def _span(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 1), getattr(node, "end_lineno", 0) + 1)


@functools.lru_cache(100)
def _parse(text: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # The game has had them once.
        return ast.parse(text)
