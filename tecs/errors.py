"""Every error that the world raises, and the helpers that word and gather them."""

import difflib
import inspect
import os
import sys
from collections.abc import Iterable


class TecsError(Exception):
    """The base of every error that the world raises."""


class ArgumentError(TecsError, ValueError, TypeError):
    """An argument is of the wrong kind, or out of range."""


class ComponentError(ArgumentError):
    """Something cannot be a component, or a value does not fit a packed field."""


class UnknownEntityError(TecsError, LookupError):
    """The id belongs to no living entity."""


class MissingComponentError(TecsError, LookupError):
    """The entity does not have the component."""


class UnknownResourceError(TecsError, KeyError):
    """The world has no resource of that type."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes.


class DuplicateKeyError(TecsError):
    """Two entities would be alive with one key."""


class HierarchyError(TecsError):
    """An entity would be its own ancestor."""


class QueryError(TecsError, RuntimeError):
    """The structure changed under a loop, or `single()` did not find exactly one entity."""


class BarrierError(TecsError):
    """Observers kept a barrier from ending, or something was asked that cannot happen inside one."""


class ScheduleError(TecsError):
    """The systems cannot be named, ordered or run as asked."""


class UnknownStateError(TecsError, LookupError):
    """No state of that name was created."""


class DuplicateStateError(TecsError):
    """A state of that name was already created."""


class EmptyStackError(TecsError):
    """There is no state to pop."""


class TransitionLoopError(TecsError):
    """Hooks or observers keep requesting transitions."""


class SnapshotError(TecsError):
    """The world cannot be saved, or the save cannot be loaded."""


def suggest(name: object, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the known name nearest to `name`, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = difflib.get_close_matches(str(name)[:200].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""


def namesake(kind: object, others: Iterable[type]) -> str:
    """A sentence for when a class is missing and another of its name is there, or nothing."""
    for other in others:
        if isinstance(kind, type) and other is not kind and other.__name__ == kind.__name__:
            there, asked = (f"{each.__module__}.{each.__qualname__}" for each in (other, kind))
            return f" Two classes have that name: there is a {there}, and this is {asked}.{imported_twice(kind, other)}"
    return ""


def imported_twice(*kinds: type) -> str:
    """A sentence for when two classes are one in the source, whose file ran as the script and as a module too."""
    modules = {kind.__module__ for kind in kinds}
    files = {os.path.realpath(getattr(sys.modules.get(module), "__file__", None) or module) for module in modules}
    if len(modules) != 2 or len(files) != 1 or "__main__" not in modules:
        return ""
    [module] = modules - {"__main__"}
    return (
        f" Their file was imported twice: once as the script (__main__) and once as {module!r}. Move the classes to a"
        " module of their own."
    )


def function_name(function: object) -> str:
    wrapped = getattr(function, "func", function)  # A functools.partial has no name of its own.
    return getattr(wrapped, "__name__", type(wrapped).__name__)


def check_function(function: object, role: str, *params: str) -> None:
    """Refuse now what would otherwise fail, or silently do nothing, when it is called much later."""
    wanted = f"{role} must be a function of ({', '.join(params)})"
    if not callable(function):
        raise ArgumentError(f"{wanted}, not {function!r}.")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise ArgumentError(f"{wanted} that runs to its end; {function_name(function)} is async or yields.")
    try:
        inspect.signature(function).bind(*params)
    except TypeError as error:
        raise ArgumentError(f"{wanted}, which {function_name(function)} is not: {error}.") from None
    except ValueError:
        pass  # Some built-in functions have no signature to check.


def add_note(error: BaseException, note: str) -> None:
    """Add a note to one of the game's exceptions, even one that refuses assignment, as a frozen dataclass does."""
    notes = vars(error).setdefault("__notes__", [])
    if isinstance(notes, list):
        notes.append(note)


class Failures:
    """Holds the game's exceptions until the work that they interrupted is finished."""

    def __init__(self) -> None:
        self._first: BaseException | None = None
        self._later = 0

    def add(self, error: BaseException, where: str) -> None:
        note = f"Raised in {where}."
        if note not in vars(error).get("__notes__", ()):
            add_note(error, note)
        first = self._first
        # Ctrl-C and sys.exit() must not be lost behind an ordinary error.
        if first is None or (isinstance(first, Exception) and not isinstance(error, Exception)):
            self._first = error
        elif error is not first and self._later < 3:
            self._later += 1
            add_note(first, f"Afterwards, {where} raised {type(error).__name__}.")

    def raise_first(self) -> None:
        if self._first is not None:
            raise self._first
