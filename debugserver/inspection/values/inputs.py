"""JSON from a client, turned into the type of the field that it is meant for.

It takes what the value walk shows: a list for a tuple or set, a name for an enum member, an object for a
record, the encoded form for a type with a codec. Nothing in the world changes here.

The *current* value is what the field holds now. It supplies the type where the hint does not.
"""

import array
import ast
import collections.abc as abc
import contextlib
import copy
import json
import typing
import warnings
from collections import deque
from itertools import islice, repeat
from typing import Any, get_args, get_origin

from debugserver.inspection.values import scalars
from debugserver.inspection.values.bulk import in_bulk
from debugserver.inspection.values.foreign import MAX_LENGTH
from debugserver.inspection.values.hints import Entity, class_of, hint_text, input_hint, item_hint, options
from debugserver.inspection.values.keys import MAX_ITEMS, shown_keys
from debugserver.inspection.values.scalars import MismatchError, attempt
from debugserver.protocol.errors import CommandError, did_you_mean, failure, quoted
from debugserver.protocol.paths import format_step
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, Model, Models, Untyped

_TAGS = frozenset({"$float", "$int", "$type", "$repr", "$cycle", "$more"})
_CONCRETE: dict[type, type] = {
    **dict.fromkeys((abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
}
_LONGEST_GIVEN = 80
_ITEMS_AT_ONCE = 4_096
_FEWEST_IN_BULK = 8


class Inputs:
    def __init__(self, models: Models, find_entity: abc.Callable[[str], int]) -> None:
        self._models = models
        self._find_entity = find_entity

    def convert(self, data: Any, hint: Any, where: str, current: Any = MISSING) -> Any:
        """The value that `data` stands for, or a `bad_value` refusal that names `where` and what it takes."""
        hint = _hint_like(current) if hint is Untyped else hint
        choices = options(hint)
        if type(data) in choices and type(data) in PLAIN_TYPES:
            return data
        details, refusals = "", []
        for option in choices:
            try:
                return self._as_option(data, option, where, current)
            except MismatchError as mismatch:
                details += "".join(mismatch.args)
            except CommandError as refusal:
                refusals.append(refusal)
        _refuse_tag(data, where)
        given = "".join(islice(json.JSONEncoder(ensure_ascii=False).iterencode(data), _LONGEST_GIVEN + 1))
        given = given if len(given) <= _LONGEST_GIVEN else given[: _LONGEST_GIVEN - 1] + "…"
        message = f"{where} takes {hint_text(hint)}, not {given}.{details}"
        raise refusals[0] if refusals else CommandError("bad_value", message)

    def convert_all(
        self, data: list[Any], hint: Any, where: abc.Callable[[int], str], currents: list[Any]
    ) -> list[Any]:
        """`convert` for each item of a list, which may be too long for that to be done one by one."""
        values: list[Any] = []
        for start in range(0, len(data), _ITEMS_AT_ONCE):
            chunk, olds = data[start : start + _ITEMS_AT_ONCE], currents[start : start + _ITEMS_AT_ONCE]
            made = None
            if len(chunk) >= _FEWEST_IN_BULK:
                with contextlib.suppress(Exception):  # One by one, the item that is at fault will be named.
                    made = in_bulk(self._models, self.convert, chunk, hint, olds)
            each = enumerate(zip(chunk, olds, strict=True), start)
            values += made or [self.convert(item, hint, where(index), old) for index, (item, old) in each]
        return values

    def _class_for(self, option: Any, current: Any) -> type | None:
        """The class to make for one option of a hint. The current value's subclass is kept."""
        cls = class_of(option)
        if cls is None or typing.is_typeddict(cls):
            return cls and dict
        cls = type(current) if cls in type(current).__mro__ and type(current) is not bool else cls
        return _CONCRETE.get(cls, cls)

    def _as_option(self, data: Any, option: Any, where: str, current: Any) -> Any:
        if get_origin(option) is typing.Literal:
            return self._as_literal(data, get_args(option))
        if option is Entity:
            return self._find_entity(data) if type(data) is str else scalars.as_scalar(data, int)
        cls: Any = self._class_for(option, current)
        if cls is None:
            return self._as_anything(data, where, current)
        model = self._models.of(cls)
        if model.kind is Kind.NUMBER:
            return scalars.as_exact_number(data, cls)
        _refuse_tag(data, where)
        match model.kind:
            case Kind.SCALAR:
                return scalars.as_scalar(data, cls)
            case Kind.ENUM:
                return scalars.as_member(data, cls)
            case Kind.ARRAY:
                return scalars.as_array(data, current)
            case Kind.SEQUENCE | Kind.SET:
                return self._as_collection(data, option, model, where, current)
            case Kind.MAPPING:
                return self._as_mapping(data, option, model, where, current)
            case Kind.RECORD:
                return self._as_record(data, model, where, current)
        if model.codec is None:
            raise MismatchError(f" The debugger can make a {cls.__name__} only if the game registers a codec.")
        return attempt(model.codec.decode, self._as_anything(data, where, MISSING))

    def _as_anything(self, data: Any, where: str, current: Any) -> Any:
        """A field that may hold anything keeps its present type, such as tuple, if the data fits that."""
        if current is not MISSING and type(current) not in PLAIN_TYPES:
            with contextlib.suppress(MismatchError, CommandError):
                return self._as_option(data, type(current), where, current)
        return _copied(data, where)

    def _as_literal(self, data: Any, allowed: tuple[Any, ...]) -> Any:
        for value in allowed:
            if type(shown := self._models.of(type(value)).plain(value)) is type(data) and shown == data:
                return value
        raise MismatchError

    def _as_collection(self, data: Any, hint: Any, model: Model, where: str, current: Any) -> Any:
        if not isinstance(data, list):
            raise MismatchError
        held, arguments = self._models.of(type(current)), get_args(hint)
        olds = list(islice(held.items(current), len(data)))
        olds = [*olds, *repeat(_typical(olds), len(data) - len(olds))]
        if class_of(hint) is not tuple or not arguments or arguments[-1] is ...:
            values = self.convert_all(data, item_hint(hint, 0), lambda index: f"{where}[{index}]", olds)
        elif len(arguments) == len(data):
            values = [self.convert(data[at], arguments[at], f"{where}[{at}]", olds[at]) for at in range(len(data))]
        else:
            raise MismatchError(f" It has {len(arguments)} items.")
        if model is held and model.base is deque:
            return attempt(model.cls, values, current.maxlen)
        if model is held and model.base is array.array:
            return attempt(model.cls, current.typecode, values)
        return attempt(model.cls, values)

    def _as_mapping(self, data: Any, hint: Any, model: Model, where: str, current: Any) -> Any:
        if not isinstance(data, dict):
            raise MismatchError
        # An emptied copy keeps what else the mapping had, such as a defaultdict's factory.
        old = current if type(current) is model.cls else attempt(model.cls)
        result = attempt(copy.copy, old)
        attempt(model.base.clear, result)
        texts, given = list(data), list(data.values())
        keys = self._as_keys(texts, (*get_args(hint), Any)[0], f"A key of {where}", old)
        typical = _typical(list(islice(model.items(old), MAX_ITEMS)))
        olds = [typical if (held := model.get(old, key)) is MISSING else held for key in keys]
        if typing.is_typeddict(class_of(hint)):
            each = zip(texts, given, olds, strict=True)
            values = [self.convert(item, item_hint(hint, at), where + format_step(at), was) for at, item, was in each]
        else:
            values = self.convert_all(given, item_hint(hint, ""), lambda at: where + format_step(texts[at]), olds)
        attempt(list, map(model.set, repeat(result), keys, values))
        return result

    def _as_keys(self, texts: list[str], hint: Any, where: str, mapping: Any) -> list[Any]:
        """JSON's keys are strings. With no hint, a new key is of the type of those that are there, if it can be."""
        keys = shown_keys(self._models, mapping)
        like = _typical(list(islice(self._models.of(type(mapping)).keys(mapping), MAX_ITEMS)))
        is_guess = options(hint) == [Any]
        hint = _hint_like(like) if is_guess else hint

        def convert(fresh: list[str]) -> list[Any]:
            try:
                return self.convert_all(fresh, hint, lambda _: where, [like] * len(fresh))
            except CommandError as refusal:
                with contextlib.suppress(CommandError):
                    return self.convert_all(list(map(_read_key, fresh)), hint, lambda _: where, [like] * len(fresh))
                if len(fresh) > 1:
                    return [*convert(fresh[: len(fresh) // 2]), *convert(fresh[len(fresh) // 2 :])]
                if is_guess:
                    return fresh
                raise refusal from None

        if is_guess and type(like) in (int, float, tuple):
            keys |= {text: text for text in texts if text[:1].isalpha() and text not in keys}
        new = [text for text in texts if text not in keys]
        keys |= zip(new, convert(new), strict=True)
        return [keys[text] for text in texts]

    def _as_record(self, data: Any, model: Model, where: str, current: Any) -> Any:
        if isinstance(data, list) and model.positions and len(data) == len(model.positions):
            data = dict(zip(model.positions, data, strict=True))
        is_vector = model.positions and not issubclass(model.cls, tuple)
        if is_vector and not (isinstance(data, dict) and data.keys() >= set(model.positions)):
            raise MismatchError(f" Give it as an object with {', '.join(model.positions)}.")
        if not isinstance(data, dict):
            raise MismatchError(" Give its fields as an object.")
        olds = model.fields(current) if type(current) is model.cls else {}
        hints = {name: input_hint(model, name) for name in (*model.hints, *olds, *model.arguments)}
        for name in data:
            if name not in hints:
                known = f" Its fields: {', '.join(hints)}." if hints else " It has no fields."
                raise CommandError(
                    "bad_value", f"{where} has no field {quoted(name)}.{did_you_mean(name, hints)}{known}"
                )
        for name, (_, required) in model.arguments.items():
            if required and name not in data:
                raise CommandError("bad_value", f"{where}.{name} has no default. It takes {hint_text(hints[name])}.")
        values = {
            name: self.convert(item, hints[name], f"{where}.{name}", olds.get(name, MISSING))
            for name, item in data.items()
        }
        try:
            return model.make(values, current)
        except Exception as error:
            raise failure("bad_value", f"{where} could not be made from these fields", error) from None


def _hint_like(current: object) -> Any:
    if current is MISSING or current is None:
        return Any
    # Code with no annotations mixes its numbers freely.
    return int | float if type(current) in (int, float) else type(current)


def _typical(values: list[Any]) -> Any:
    """One that shows what a new item should be like, if they are all of one type."""
    kinds = set(map(type, values))
    return values[0] if len(kinds) == 1 or kinds == {int, float} else MISSING


def _read_key(text: str) -> Any:
    """The data that a key's text shows: 3 for "3", and [1, "a"] for "(1, 'a')"."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(f"[{text[1:-1]}]" if text.startswith("(") else text)
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        return json.loads(json.dumps(ast.literal_eval(text[:MAX_LENGTH])))
    return text


def _copied(data: Any, where: str) -> Any:
    """Plain JSON as a value of its own, since one request may write it to many entities."""
    if type(data) is list:
        return list(data) if PLAIN_TYPES.issuperset(map(type, data)) else [_copied(item, where) for item in data]
    if type(data) is not dict:
        return data
    if not _TAGS.isdisjoint(data) and (number := scalars.read_number_tag(data)) is not None:
        return number
    _refuse_tag(data, where)
    return {key: _copied(item, where) for key, item in data.items()}


def _refuse_tag(data: Any, where: str) -> None:
    """The tags of floats and ints were read on arrival. The others mark what was not shown, and would be lost."""
    if type(data) is dict and (tags := _TAGS.intersection(data)):
        raise CommandError("bad_value", f"{where} cannot take a {min(tags)} tag: it stands for no value.")
