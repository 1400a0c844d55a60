"""Declaring a command. Dispatch, validation and `rpc.discover` all derive from the declaration.

    @command("write")
    def push(world: World, history: History, state: StateName) -> Transition:
        '''Push a state onto the stack.'''

- *Access* is "read" (it may be watched), "debugger" (it changes only the debugger's own state) or
  "write" (a read-only server refuses it).
- A parameter annotated with `World`, `View` or a subclass of `Part` is *injected*. The others are the
  wire's *params*, in positional order. To tell an omitted param from null, give it the default
  `msgspec.UNSET`.
- The result is encoded later, on another thread, so it must share nothing that the game can change.
- A *long-running* command is a generator, typed `Running[Result]`: each `yield` lets the game go on.
- A command may return a `Future` of its result, which is cancelled if nobody wants it any more.
- A "read" that asks for nothing but the world, or a command that returns a `Read`, is spread over frames if it
  proves long. It is then begun again, so it must have no effects.
"""

import enum
import inspect
import sys
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from debugserver.protocol.errors import did_you_mean, invalid_param, quoted
from debugserver.protocol.messages import Params
from tecs import World
from tecs.introspect import View

Access = Literal["read", "debugger", "write"]
REQUIRED: Any = inspect.Parameter.empty

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class Part:
    """A piece of the debugger's state, such as a monitor.

    `service.py` builds each one, and a command asks for those that it needs by annotation.
    """

    def close(self) -> None:
        """Undo everything that this part did to the world or the process."""

    def hand_over(self) -> Any:
        """Give up what clients have set up here, in a form that can be pickled, as a replay does when it seeks."""
        return None

    def take_over(self, settings: Any) -> None:
        """Set up what another process's part handed over."""


class Resume(enum.Enum):
    """What a long-running command yields: when it wants to go on."""

    AT_ONCE = enum.auto()
    """It has work to do, and only gives others a turn."""
    ON_CHANGE = enum.auto()
    """It waits for the world to change."""
    NEXT_UPDATE = enum.auto()
    """It lets the game's own loop turn once."""


Running = Generator[Resume, None, T]


@dataclass(frozen=True)
class Read(Generic[T]):
    """Work that only reads the world that it is given, which may be a capture of the real one."""

    function: Callable[[View], T]


@dataclass(frozen=True)
class Param:
    name: str
    type: Any
    default: Any = REQUIRED

    @property
    def is_skipped_by_null(self) -> bool:
        """Whether it is optional, and null is no value of its own."""
        try:
            msgspec.convert(None, self.type)
        except msgspec.ValidationError:
            return self.default is not REQUIRED
        return False


@dataclass(frozen=True)
class Command:
    name: str
    function: Callable[..., Any]
    access: Access
    description: str
    params: Mapping[str, Param]
    injected: Mapping[str, type]
    result_type: Any
    long_running: bool
    immediate: bool
    """It never touches the world, so the server's thread answers it without queueing."""
    changes_world: bool = True
    """False for a "write" that leaves the world as it is, such as saving."""

    is_built_in: bool = True

    def run(self, parts: Mapping[type, object], arguments: Mapping[str, Any]) -> Any:
        return self.function(**{name: parts[cls] for name, cls in self.injected.items()}, **arguments)

    @cached_property
    def only_reads_world(self) -> bool:
        needs = set(self.injected.values())
        return self.is_built_in and self.access == "read" and not self.long_running and set() < needs <= {World, View}

    def bind(self, given: Params) -> dict[str, Any]:
        """Check a request's params, and give them by name with their declared types."""
        if isinstance(given, list):
            if len(given) > len(self.params):
                message = f"Too many params for {self.name}: got {len(given)}. {self._usage()}"
                raise invalid_param(str(len(self.params)), message)
            # By position, null is the only way to skip an optional param.
            pairs = zip(self.params.values(), given, strict=False)
            given = {param.name: value for param, value in pairs if value is not None or not param.is_skipped_by_null}
        arguments = {name: self._convert(name, value) for name, value in given.items()}
        for name, param in self.params.items():
            if param.default is REQUIRED and name not in arguments:
                raise invalid_param(name, f"{self.name} needs the param {name!r}. {self._usage()}")
        return arguments

    def _convert(self, name: str, value: object) -> Any:
        if name not in self.params:
            hint = did_you_mean(name, self.params)
            raise invalid_param(name, f"{self.name} has no param {quoted(name)}.{hint} {self._usage()}")
        wanted = self.params[name].type
        if isinstance(wanted, enum.EnumType) and isinstance(value, str) and value in wanted.__members__:
            return wanted[value]  # Results show a member by its name.
        try:
            return msgspec.convert(value, wanted)
        except (msgspec.ValidationError, OverflowError) as error:
            raise invalid_param(name, f"Bad param {name!r} of {self.name}: {error}.") from None

    def _usage(self) -> str:
        names = [name + ("" if param.default is REQUIRED else "?") for name, param in self.params.items()]
        return f"It takes: {', '.join(names)}." if names else "It takes no params."


_declared: list[Command] = []


def command(
    access: Access, name: str | None = None, *, immediate: bool = False, changes_world: bool = True
) -> Callable[[F], F]:
    """Declare a built-in command, named after its function unless `name` is given."""

    def record(function: F) -> F:
        _declared.append(replace(declare(function, access, name, immediate=immediate), changes_world=changes_world))
        return function

    return record


def declared_in(module: ModuleType) -> list[Command]:
    return [each for each in _declared if each.function.__module__ == module.__name__]


def declare(
    function: Callable[..., Any], access: Access, name: str | None = None, *, immediate: bool = False
) -> Command:
    """Read a function's signature and docstring."""
    signature = _signature(function)
    name = name or function.__name__
    params, injected = {}, {}
    for parameter in signature.parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"Command {name!r} cannot take {parameter}: each param must be passed by name.")
        hint = _parameter_type(function, parameter)
        if _is_injected(hint):
            injected[parameter.name] = World if issubclass(hint, World) else hint
        else:
            params[parameter.name] = Param(parameter.name, hint, parameter.default)
    long_running = inspect.isgeneratorfunction(function)
    result_type = _result_type(function, signature.return_annotation)
    if long_running:
        result_type = (get_args(result_type) or (Any,))[-1]
    ways = get_args(result_type) if get_origin(result_type) in (Union, UnionType) else (result_type,)
    if all(get_origin(each) in (Future, Read) for each in ways):
        result_type = get_args(ways[0])[0]
    description = inspect.getdoc(function) or ""
    return Command(name, function, access, description, params, injected, result_type, long_running, immediate)


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    if sys.version_info >= (3, 14):  # There, a name imported only for the type checker needs no quotes.
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _is_injected(hint: object) -> bool:
    return isinstance(hint, type) and issubclass(hint, World | View | Part)


def _parameter_type(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        return World if parameter.name == "world" else Any
    try:
        return _resolve(function, parameter.annotation)
    except NameError as error:
        if parameter.name == "world":  # Often imported only for the type checker.
            return World
        raise TypeError(f"The type of the param {parameter.name!r} must be visible from its module: {error}.") from None


def _result_type(function: Callable[..., Any], annotation: object) -> Any:
    try:
        return Any if annotation is inspect.Signature.empty else _resolve(function, annotation)
    except NameError:  # It only documents the result.
        return Any


def _resolve(function: Callable[..., Any], annotation: object) -> Any:
    """Evaluate one annotation alone, so that one that cannot be does not spoil the others."""
    holder = type("Holder", (), {"__annotations__": {"value": annotation}})
    scope = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(holder, scope, {}, include_extras=True)["value"]
