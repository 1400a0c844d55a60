"""Edits as lines of script, which `tecs-debug run` reads."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from debugserver.values.chunks import paced
from debugserver.values.showing import show_number
from tecs import EntityKey
from tecs.introspect import View

_BARE_KEY = re.compile(r"(?!(?:true|false|null)$)[^\W\d][\w.-]*")
_LINE_ENDS = re.compile("[\x7f-\x9f\u2028\u2029]")


class Who(NamedTuple):
    """An entity as it was named when the edit was made."""

    id: int
    key: str | None
    param: str = ""
    """The param's name with its `=`, if the word does not go by position."""

    @classmethod
    def of(cls, view: View, entity: int, param: str = "") -> "Who":
        key = view.world.get(entity, EntityKey)
        return cls(entity, None if key is None else key.value, param)

    @property
    def word(self) -> str:
        if self.key is None:
            return str(self.id)
        return self.key if _BARE_KEY.fullmatch(self.key) else as_json(self.key)


class Line(NamedTuple):
    words: Sequence[str | Who]
    """Without their quotes."""
    place: tuple[object, ...] = ()
    """What it overwrites, if that is all it does: whose, and then a path. It supersedes a line that leads into it."""
    spawned: int | None = None
    """The entity that it makes, if that has no key."""

    def __str__(self) -> str:
        return " ".join(map(_quoted, self.words))

    @property
    def size(self) -> int:
        return sum(len(word) for word in self.words)


def as_json(data: Any) -> str:
    """A client's data as one word again."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        return as_json(_tagged(data))
    return _LINE_ENDS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def where_word(text: str) -> str:
    return "where=" + " ".join(text.strip().splitlines())


def standing(lines: Sequence[Line]) -> list[Line]:
    """The lines that no later one supersedes."""
    kept, later = [], set()
    for line in paced(reversed(lines)):
        if not any(line.place[:length] in later for length in range(2, len(line.place) + 1)):
            kept.append(line)
        later.add(line.place)
    return kept[::-1]


def script(lines: Sequence[Line]) -> Iterator[str]:
    """A spawned entity will have another id on the next start, so it carries a key for as long as lines name it."""
    last_mention = {
        word.id: line for line in paced(lines) for word in line.words if isinstance(word, Who) and word.key is None
    }
    lent: dict[int, str] = {}
    for number, line in enumerate(paced(lines), 1):
        words = [
            word._replace(key=lent.get(word.id, word.key)) if isinstance(word, Who) else word for word in line.words
        ]
        if line.spawned in last_mention:
            lent[line.spawned] = f"spawned-{number}"
            words[1] = as_json({"EntityKey": {"value": lent[line.spawned]}} | json.loads(str(words[1])))
        yield str(Line(words))
        for word in line.words:
            if isinstance(word, Who) and word.id in lent and last_mention[word.id] is line:
                key = lent.pop(word.id)
                if words[0] != "despawn" and words[2:3] != ["EntityKey"]:
                    yield f"remove {key} EntityKey"


def _quoted(word: str | Who) -> str:
    if isinstance(word, Who):
        return word.param + shlex.quote(word.word)
    name, equals, value = word.partition("=")
    return (
        f"{name}={shlex.quote(value)}" if equals and name in ("where", "state", "path", "value") else shlex.quote(word)
    )


def _tagged(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_tagged, data))
    if isinstance(data, dict):
        return {key: _tagged(item) for key, item in data.items()}
    return show_number(data) if isinstance(data, float) else data
