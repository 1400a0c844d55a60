"""The keys of a mapping as text, since JSON's keys are strings: 3 shows as "3", and (1, 2) as "(1, 2)"."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.foreign import MAX_LENGTH, describe
from debugserver.protocol.paths import Step
from tecs.introspect import MISSING, Kind, Models

MAX_ITEMS = 1_000
"""How much of one container is shown."""

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LONGEST_TUPLE_KEY = 16


def entries(models: Models, mapping: object, limit: int | None = None) -> dict[str, Any]:
    """The first entries of a mapping, each under the text that shows its key."""
    return {text: value for text, _, value in _named(models, _pairs(models, mapping, limit))}


def find_key(models: Models, mapping: object, step: Step) -> Any:
    """The key that a step names, either as itself or as it is shown; or `MISSING`."""
    if models.of(type(mapping)).get(mapping, step) is not MISSING:
        return step
    return shown_keys(models, mapping).get(step, MISSING) if isinstance(step, str) else MISSING


def shown_keys(models: Models, mapping: object) -> dict[str, Any]:
    """Those of a mapping's first keys that are shown as other text than themselves, by that text."""
    pairs = _pairs(models, mapping, MAX_ITEMS)
    if all(type(key) is str and key.isidentifier() for key, _ in pairs):
        return {}
    return {text: key for text, key, _ in _named(models, pairs) if text is not key}


def key_text(models: Models, key: Any, nested: bool = False) -> str:
    if issubclass(type(key), tuple) and not nested and tuple.__len__(key) <= _LONGEST_TUPLE_KEY:
        return f"({', '.join(key_text(models, item, nested=True) for item in tuple.__iter__(key))})"
    model = models.of(type(key))
    if model.kind not in (Kind.SCALAR, Kind.ENUM, Kind.NUMBER):
        return describe(key)
    plain = model.plain(key)
    return plain if type(plain) is str and not nested and _is_shown_as_is(plain) else describe(plain)


def _pairs(models: Models, mapping: object, limit: int | None) -> list[tuple[Any, Any]]:
    return list(islice(models.of(type(mapping)).pairs(mapping), limit))  # With no pause, as the game may change it.


def _named(models: Models, pairs: list[tuple[Any, Any]]) -> Iterator[tuple[str, Any, Any]]:
    """Give each key a text of its own, so that the keys 1 and "1" both show."""
    strings = {key for key, _ in paced(pairs) if type(key) is str and _is_shown_as_is(key)}
    repeats: dict[str, int] = {}
    for key, value in paced(pairs):
        if type(key) is str and key in strings:
            yield key, key, value
            continue
        text = key_text(models, key)
        repeats[text] = count = repeats.get(text, text in strings) + 1
        yield (text if count == 1 else f"{text} #{count}"), key, value


def _is_shown_as_is(key: str) -> bool:
    """A key that starts with `$` would pass for a tag, and JSON cannot carry a lone surrogate."""
    return len(key) <= MAX_LENGTH and not key.startswith("$") and not _SURROGATE.search(key)
