"""The command-line syntax of the shell, script files and the inspector's console.

    entities "Enemy and not Paused" limit=5

The first *word* is the command. A word that starts with a plain name and a single `=` is a *named* param.
The others fill the remaining params in order. A param's schema decides what its word means.
"""

import operator
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from debugserver.protocol.catalog import Catalog, CommandInfo, ParamInfo, Schema, json_type, json_types
from debugserver.protocol.errors import CommandError, did_you_mean, invalid_param, quoted
from debugserver.protocol.limits import MAX_NESTING
from debugserver.protocol.words import Word, scan, split

_NAMED = re.compile(r"([^\W\d]\w*)=(?!=)")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_BOUNDS = {"minimum": operator.ge, "maximum": operator.le, "exclusiveMinimum": operator.gt}
_WANTED = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "array": "a list, such as a,b or '[1, 2]'",
    "object": """a JSON object, in single quotes: '{"name": 1}' (in cmd.exe: "{\\"name\\": 1}")""",
    "null": "null",
}


class Call(NamedTuple):
    method: str
    params: dict[str, Any]


def parse_line(line: str, catalog: Catalog) -> Call | None:
    """The call that a line spells, or `None` if it is blank or a comment. Raises `CommandError`."""
    words = split(line)
    return parse_words(words, catalog) if words else None


def parse_words(words: Sequence[str], catalog: Catalog) -> Call:
    """Like `parse_line`, for words that a shell has split already."""
    command = catalog.command(words[0])
    texts = _assign(command, words[1:])
    for param in command.params:
        if param.required and param.name not in texts:
            message = f"{command.name} needs the param {param.name!r}. Usage: {command.usage}"
            raise invalid_param(param.name, message)
    params = {name: _convert_param(command.param(name), text, catalog) for name, text in texts.items()}
    return Call(command.name, params)


def check_values(call: Call, catalog: Catalog) -> None:
    """Refuse now a choice or a number that a built-in command would refuse when its turn came."""
    command = catalog.command(call.method)
    for name, value in call.params.items() if command.built_in else ():
        param = command.param(name)
        if value is not None and not any(_allows(option, value) for option in param.options):
            hint = did_you_mean(str(value), map(str, param.choices))
            raise invalid_param(name, f"The param {name!r} of {command.name} cannot be {quoted(str(value))}.{hint}")


def _allows(option: Schema, value: Any) -> bool:
    if "enum" in option:
        return value in option["enum"]
    if type(value) in (int, float) and option.get("type") in ("integer", "number"):
        return all(holds(value, option[bound]) for bound, holds in _BOUNDS.items() if bound in option)
    return option.get("type") in (None, json_type(value))


def _split_name(word: str) -> tuple[str | None, str]:
    named = _NAMED.match(word)
    return (named[1], word[named.end() :]) if named else (None, word)


def _assign(command: CommandInfo, words: Sequence[str]) -> dict[str, str]:
    """Each word's text, by the name of the param that it fills."""
    texts, positional = {}, []
    for name, text in map(_split_name, words):
        if name is None:
            positional.append(text)
        elif name in texts:
            raise invalid_param(name, f"The param {name!r} is given twice.")
        else:
            texts[command.param(name).name] = text
    free = [param.name for param in command.params if param.name not in texts]
    if len(positional) > len(free):
        extra = quoted(positional[len(free)])
        message = f"{extra} is a word too many. Put text with spaces in quotes. Usage: {command.usage}"
        raise invalid_param(str(len(command.params)), message)
    # Required params are filled first, so `why Run.gold` passes over the optional entity.
    required = [name for name in free if command.param(name).required]
    optional = [name for name in free if name not in required][: max(0, len(positional) - len(required))]
    return texts | dict(zip([name for name in free if name in required + optional], positional, strict=False))


def _convert_param(param: ParamInfo, text: str, catalog: Catalog) -> Any:
    try:
        return _convert(text, param.options, catalog)
    except ValueError as wanted:
        message = f"The param {param.name!r} takes {wanted}, not {quoted(text)}."
        raise invalid_param(param.name, message) from None


def _convert(text: str, options: tuple[Schema, ...], catalog: Catalog) -> Any:
    """The value that a word stands for, or a `ValueError` that says what would have done."""
    types = json_types(options)
    if set(types) in ({"string"}, {"string", "null"}):
        return None if text == "null" and "null" in types else text
    value = _read_json(text)
    if value is not msgspec.UNSET and (not types or json_type(value) in types):
        return value
    if not types or "string" in types:
        return text
    for option in options:
        try:
            return _read_loosely(text, option, catalog)
        except (KeyError, ValueError):
            continue
    raise ValueError(" or ".join(_WANTED[name] for name in types if name != "null" or len(types) == 1))


def _read_json(text: str) -> Any:
    """The word as strict JSON, or `UNSET`."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return msgspec.UNSET
    except RecursionError:
        raise CommandError("limit", f"A value may nest at most {MAX_NESTING} levels deep.") from None


def _read_loosely(text: str, option: Schema, catalog: Catalog) -> Any:
    """Read what people type and JSON forbids: `.5`, `10_000`, `off`, `Health,Position`."""
    match option.get("type"):
        case "integer":
            return int(text)
        case "number":
            return float(text)
        case "boolean":
            return _BOOLEANS[text.lower()]
        case "array" if not text.startswith("["):
            items = catalog.options(option.get("items") or {})
            return [_convert(item.strip(), items, catalog) for item in text.split(",") if item.strip()]
    raise ValueError(text)


class Spot(NamedTuple):
    """The word under the cursor of a half-typed line: all that completion needs."""

    prefix: str
    """The value's text before the cursor, without quotes or `name=`."""
    start: int
    end: int
    """The whole word's place in the line."""
    on_command: bool = False
    """The cursor is in the first word."""
    command: CommandInfo | None = None
    param: ParamInfo | None = None
    """The param that the word fills. Its `role` and `choices` say what to offer."""
    named: bool = False
    """The word starts with `name=`."""
    unfilled: tuple[ParamInfo, ...] = ()
    """The params that no other word fills, to offer as `name=`."""

    def complete(self, line: str, value: str) -> tuple[str, int]:
        """The line with this word's value replaced, quoted if need be, and the cursor just after it."""
        needs_name = self.named or _NAMED.match(value)
        name = f"{self.param.name}=" if self.param and needs_name else ""
        head = line[: self.start] + name + shlex.quote(value)
        return head + line[self.end :], len(head)


def locate(line: str, cursor: int, catalog: Catalog) -> Spot:
    """Say which command and param the cursor is in. Never fails; what is unknown is `None`."""
    words = scan(line)
    before = [word.text for word in words if word.end < cursor]
    after = [word.text for word in words if word.start > cursor]
    word = next((word for word in words if word.start <= cursor <= word.end), Word("", cursor, cursor))
    typed = "".join(each.text for each in scan(line[word.start : cursor]))
    last_end = words[-1].end if words else 0
    if "#" in line[last_end:cursor]:
        return Spot(typed, word.start, word.end)
    if not before or before[0] not in catalog:
        return Spot(typed, word.start, word.end, on_command=not before)

    command = catalog.command(before[0])
    taken = [_split_name(text)[0] for text in before[1:] + after]
    free = [param for param in command.params if param.name not in taken]
    unfilled = tuple(free[taken[: len(before) - 1].count(None) :])
    name, prefix = _split_name(typed)
    candidates = unfilled if name is None else [param for param in command.params if param.name == name]
    param = next(iter(candidates), None)
    return Spot(prefix, word.start, word.end, False, command, param, name is not None, unfilled)
