"""One text of a file, the functions that it defines, and which of them is which in the next text.

A *definition* is a `def` or a `lambda`. Its *successor* is the same function in the next version.
"""

import ast
import difflib
import inspect
import linecache
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CodeType
from typing import Any

from debugserver.core import source_files
from debugserver.live.reload.syntax import Def, Function, behaviour, body_of, decorators_of, is_future, outline

_COMPREHENSIONS = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")


@dataclass(eq=False)
class Definition:
    node: Function
    name: str
    """As `__qualname__` would give it."""
    parent: "Definition | None"
    statement: ast.stmt
    """The innermost statement that it is, or is part of."""
    owner: ast.ClassDef | None
    """The class whose method it is."""
    lines: list[str]
    """Those of the whole file."""
    children: list["Definition"] = field(default_factory=list)
    code: CodeType | None = None
    """None where the compiler found that it can never be reached."""
    is_current: bool = True
    successor: "Definition | None" = None

    @property
    def first_line(self) -> int:
        return min(node.lineno for node in (self.node, *decorators_of(self.node)))

    def behaves_as(self, other: "Definition") -> bool:
        one, another = (each.lines[each.node.lineno - 1 : each.node.end_lineno] for each in (self, other))
        # A lambda shares its lines, so they do not say which it is.
        is_copy = one == another and isinstance(self.node, Def) and isinstance(other.node, Def)
        return is_copy or behaviour(self.node) == behaviour(other.node)


class Version:
    def __init__(self, file: str, source: bytes) -> None:
        """Raises `SyntaxError`, or `ValueError` for a null byte."""
        self.file = file
        self.source = source
        with warnings.catch_warnings(action="ignore"):  # The game has had them once.
            self.tree = ast.parse(source, file)
        self.lines = source_files.lines_of(source)
        self.definitions: list[Definition] = []
        self.outermost: list[Definition] = []
        for statement in self.tree.body:
            self._collect(statement, "", None, statement, None)
        self.origins: dict[CodeType, Definition | None] = {}
        """All code that was compiled from this text."""
        for definition, code in self.compile(self.tree.body)[1].items():
            definition.code = code

    def compile(self, part: list[ast.stmt] | ast.expr) -> tuple[CodeType, dict[Definition, CodeType]]:
        """Compile a part of the file, and give the code that each definition in it got."""
        with warnings.catch_warnings(action="ignore"):
            if isinstance(part, list):
                futures = [] if any(map(is_future, part)) else list(filter(is_future, self.tree.body))
                code = compile(ast.Module([*futures, *part], []), self.file, "exec", dont_inherit=True)
            else:
                code = compile(ast.Expression(part), self.file, "eval", dont_inherit=True)
        codes = dict(_matched(code, self.outermost))
        self.origins |= dict.fromkeys(_all_codes(code)) | {each: definition for definition, each in codes.items()}
        return code, codes

    def _collect(
        self, node: ast.AST, prefix: str, parent: Definition | None, statement: ast.stmt, owner: ast.ClassDef | None
    ) -> None:
        may_have_lambda = True
        if isinstance(node, ast.stmt):  # Its text is quicker to search than its syntax.
            statement, text = node, "\n".join(self.lines[node.lineno - 1 : node.end_lineno])
            may_have_lambda = "lambda" in text or bool(decorators_of(node))
            if not may_have_lambda and "def" not in text:
                return
        inside: list[Any] = []
        if isinstance(node, Function):
            found = Definition(node, prefix + getattr(node, "name", "<lambda>"), parent, statement, owner, self.lines)
            self.definitions.append(found)
            (parent.children if parent else self.outermost).append(found)
            for child in (inside := body_of(node)):
                self._collect(child, f"{found.name}.<locals>.", found, statement, None)
        elif isinstance(node, ast.ClassDef):
            for child in (inside := node.body):
                self._collect(child, f"{prefix}{node.name}.", parent, statement, node)
        if inside and not may_have_lambda:
            return
        skipped = set(inside)
        for other in ast.iter_child_nodes(node):
            if other not in skipped:
                self._collect(other, prefix, parent, statement, owner)


_history: defaultdict[str, list[Version]] = defaultdict(list)
"""The versions that each file has run as, oldest first. It is filled when a swap first needs it."""


def current(file: str) -> Version:
    """The version that runs."""
    history = _history[file]
    if not history or history[-1].source != source_files.running[file]:
        history[:] = [Version(file, source_files.running[file])]
    return history[-1]


def replace(new: Version, successors: dict[Definition, Definition]) -> None:
    for definition in current(new.file).definitions:
        definition.is_current, definition.successor = False, successors.get(definition)
    _history[new.file].append(new)
    source_files.remember(new.file, new.source)


def origin_of(code: CodeType) -> Version | None:
    return next((each for each in reversed(_history.get(code.co_filename, ())) if code in each.origins), None)


def definition_of(code: CodeType) -> Definition | None:
    """What some code is in the running version. A call that outlasts a swap goes on making functions of the old."""
    definition = origin.origins[code] if (origin := origin_of(code)) else None
    while definition is not None and not definition.is_current:
        definition = definition.successor
    return definition


def source_of(code: CodeType) -> bytes | None:
    """The text that some code was compiled from, if it is the game's."""
    return origin.source if (origin := origin_of(code)) else source_files.running.get(code.co_filename)


def locate(code: CodeType, line: int) -> tuple[int, str]:
    """A line of some code as the running source numbers it, and its text. A main loop keeps its first numbers."""
    source = source_files.running.get(code.co_filename)
    if source is None:
        return line, linecache.getline(code.co_filename, line).strip()
    written = source_of(code) or source
    lines = _lines(written)
    text = lines[line - 1].strip() if 0 < line <= len(lines) else ""
    return (line if written == source else moved_lines(written, source).get(line, line)), text


def pair(old: list[Definition], new: list[Definition]) -> dict[Definition, Definition]:
    """Which definitions are the same function, at every depth. Where that is not clear, they are not."""
    pairs: dict[Definition, Definition] = {}
    if not (old and new):
        return pairs
    is_ambiguous = any(len({each.name for each in side}) < len(side) for side in (old, new))
    # The strictest likeness only tells namesakes apart, and takes long.
    for key in _LIKENESSES[0 if is_ambiguous else 1 :]:
        groups: defaultdict[Hashable, tuple[list[Definition], list[Definition]]] = defaultdict(lambda: ([], []))
        taken = {*pairs, *pairs.values()}
        for side, definitions in enumerate((old, new)):
            for definition in definitions:
                if definition not in taken:
                    groups[definition.name, key(definition)][side].append(definition)
        for before, after in groups.values():
            if len(before) == len(after):
                pairs.update(zip(before, after, strict=True))
    return pairs | {
        inner: its for before, after in pairs.items() for inner, its in pair(before.children, after.children).items()
    }


def _place(definition: Definition) -> Hashable:
    """A lambda has no name, so it is known by the statement around it."""
    if not isinstance(definition.node, ast.Lambda):
        return outline(definition.node)
    lambdas = [node for node in ast.walk(definition.statement) if isinstance(node, ast.Lambda)]
    return outline(definition.statement), lambdas.index(definition.node)


def _text(definition: Definition) -> Hashable:
    return outline(decorators_of(definition.node)), behaviour(definition.node)


_LIKENESSES: tuple[Callable[[Definition], Hashable], ...] = (lambda each: (_place(each), _text(each)), _place, _text)


def _matched(parent: CodeType, definitions: list[Definition]) -> Iterator[tuple[Definition, CodeType]]:
    places = defaultdict(list)
    for definition in definitions:
        places[getattr(definition.node, "name", "<lambda>"), definition.first_line].append(definition)
    for code in _inner_codes(parent):
        candidates = places.get((code.co_name, code.co_firstlineno), []) if _is_function(code) else []
        if len(candidates) > 1:
            candidates = [each for each in candidates if _runs_inside(code, body_of(each.node)[0])]
        if candidates:
            yield candidates[0], code
            yield from _matched(code, candidates[0].children)
        elif not _is_function(code):
            yield from _matched(code, definitions)


def _is_function(code: CodeType) -> bool:
    """A class's body, a comprehension and the scope of type parameters have code of their own too."""
    is_made_up = code.co_name in _COMPREHENSIONS or code.co_name.startswith("<generic")
    return bool(code.co_flags & inspect.CO_NEWLOCALS) and not is_made_up


def _runs_inside(code: CodeType, node: ast.expr) -> bool:
    start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    return any(start <= (line or 0, column or 0) < end for line, _, column, last in code.co_positions() if last)


def _inner_codes(code: CodeType) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def _all_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in _inner_codes(code):
        yield from _all_codes(inner)


_lines = cache(source_files.lines_of)


@cache
def moved_lines(old: bytes, new: bytes) -> dict[int, int]:
    blocks = difflib.SequenceMatcher(None, _lines(old), _lines(new), autojunk=False).get_matching_blocks()
    return {before + at + 1: after + at + 1 for before, after, size in blocks for at in range(size)}
