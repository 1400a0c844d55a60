"""A swap from start to end."""

import ast
import gc
import linecache
import os
from collections.abc import Mapping
from types import FunctionType, ModuleType

from msgspec import to_builtins

from debugserver.core import ownership, source_files
from debugserver.core.ownership import CodeOwner
from debugserver.inspection.garbage import CollectorPaused
from debugserver.live.reload import versions
from debugserver.live.reload.constants import Namespace
from debugserver.live.reload.functions import FunctionPlanner
from debugserver.live.reload.heap import Heap
from debugserver.live.reload.plan import Refusal, RefusedError, SwapPlan, summary
from debugserver.live.reload.scopes import Statements
from debugserver.live.reload.syntax import names_in, other_statements, outline
from debugserver.live.reload.versions import Version
from debugserver.protocol.errors import CommandError


def swap(edits: Mapping[str, bytes]) -> list[str]:
    """Put new source in place of what some files run, and give the names of what changed.

    It raises `bad_source` or `needs_restart`, having changed nothing.
    """
    if not edits:
        return []
    with CollectorPaused():
        imported = source_files.modules()
        plan = SwapPlan(Heap([module for _, module in imported]))  # First, or it would search the new syntax too.
        new = _parsed(edits)
        functions = _plan_files(plan, imported, new)
    if plan.refusals:
        raise _error("needs_restart", sorted(plan.refusals))
    if failure := plan.carry_out():
        step, error = failure
        is_refused = isinstance(error, RefusedError)
        refusal = Refusal(step.file, step.line, str(error) if is_refused else summary(error))
        raise _error("needs_restart" if is_refused else "bad_source", [refusal])
    for file, version in new.items():
        versions.replace(version, functions[file].successors if file in functions else {})
        lines = [f"{line}\n" for line in version.lines]
        # With no time of its own, the entry outlasts the next edit, so a traceback quotes the code that ran.
        linecache.cache[file] = (len(version.source), None, lines, file)
    return list(dict.fromkeys(plan.changed))


def _plan_files(
    plan: SwapPlan, imported: list[tuple[str, ModuleType]], new: dict[str, Version]
) -> dict[str, FunctionPlanner]:
    by_path = [(str(each.__file__), each) for each in plan.heap.modules.values()][len(imported) :]
    modules = [*by_path, *imported]
    for file in new.keys() - {file for file, _ in modules}:
        if plan.heap.functions[file]:
            plan.refuse(file, 1, "its module is gone, and its functions are still in use")
    functions: dict[str, FunctionPlanner] = {}
    removed: dict[str, tuple[str, int]] = {}
    for file, module in modules:
        if file in new or _mentions(file, plan.rebound):
            before = versions.current(file)
            after = new.get(file, before)
            functions[file] = functions.get(file) or FunctionPlanner(plan, before, after)
            statements = Statements(plan, Namespace(after, module), functions[file])
            statements.plan(before.tree.body, after.tree.body)
            removed |= {name: (file, line) for name, line in statements.removed.items()}
    for each in functions.values():
        each.plan()
    _check_unused(plan, removed, new)
    return functions


def check_unread() -> None:
    """Refuse an edit to code that came by no import, as through `exec` or by its path, so that its old text is lost."""
    functions = [each.__code__ for each in gc.get_objects() if type(each) is FunctionType]
    for file in {code.co_filename for code in functions} - source_files.running.keys():
        if (
            ownership.owner_of(file) is CodeOwner.GAME
            and source_files.is_in_games_folder(file)
            and os.path.isfile(file)
        ):
            today = _parsed({file: (source := source_files.read(file))})[file]
            if stale := [code for code in functions if code.co_filename == file and code not in today.origins]:
                reason = f"{stale[0].co_qualname} has changed, in a file that was not imported in the usual way"
                raise _error("needs_restart", [Refusal(file, stale[0].co_firstlineno, reason)])
            source_files.remember(file, source)


def changed_functions(edits: Mapping[str, bytes]) -> list[str]:
    """The names of the functions that differ in some source, whether or not it can be swapped in."""
    changed = []
    for file, after in _parsed(edits).items():
        before = versions.current(file)
        kept = {new: old for old, new in versions.pair(before.outermost, after.outermost).items()}
        changed += [each.name for each in after.definitions if each not in kept or not kept[each].behaves_as(each)]
        if outline(other_statements(before.tree.body)) != outline(other_statements(after.tree.body)):
            changed.append("<module>")
    return changed


def _parsed(edits: Mapping[str, bytes]) -> dict[str, Version]:
    parsed, refusals = {}, []
    for file, source in edits.items():
        try:
            parsed[file] = Version(file, source)
        except (SyntaxError, ValueError, RecursionError) as error:
            # With CRLF, Python puts an early end on a line past the last.
            line = min(getattr(error, "lineno", None) or 1, len(source.splitlines()))
            refusals.append(Refusal(file, line, summary(error)))
    if refusals:
        raise _error("bad_source", refusals)
    return parsed


def _mentions(file: str, names: set[str]) -> bool:
    """Whether a file that was not edited may hold a copy of one of these names' values."""
    source = source_files.running[file]
    return any(name.encode() in source for name in names) or (bool(names) and b"import *" in source)


def _check_unused(plan: SwapPlan, removed: dict[str, tuple[str, int]], new: dict[str, Version]) -> None:
    """A file that was cut short as it was saved may well be valid Python."""
    for file in source_files.running if removed else ():
        if file in new or _mentions(file, set(removed)):
            tree = (new.get(file) or versions.current(file)).tree
            imported = {each.name for each in ast.walk(tree) if isinstance(each, ast.alias)}
            for name in (names_in(tree) | imported).intersection(removed):
                plan.refuse(*removed[name], f"{name} was removed, and is still used")


def _error(kind: str, refusals: list[Refusal]) -> CommandError:
    places = "; ".join(f"{source_files.short(each.file)}:{each.line}: {each.reason}" for each in refusals)
    advice = "Restart the game for this edit." if kind == "needs_restart" else "The old code runs on."
    first = refusals[0]
    message = f"Nothing was reloaded. {places.rstrip('.')}. {advice}"
    return CommandError(kind, message, file=first.file, line=first.line, changed=[], refused=to_builtins(refusals))
