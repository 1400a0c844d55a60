"""Edits as lines of script, which `tecs-debug run` reads."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

from debugserver.inspection.query.names import entity_id
from debugserver.inspection.query.references import ReferenceFinder
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import class_of, input_hint, is_reference, item_hint, options
from debugserver.inspection.values.keys import MAX_ITEMS
from debugserver.inspection.values.showing import show_number
from tecs import EntityKey
from tecs.introspect import Kind, View

_BARE_KEY = re.compile(r"(?!(?:true|false|null)$)[^\W\d][\w.-]*")
_LINE_ENDS = re.compile("[\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True)
class Who:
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


class Data(NamedTuple):
    """A client's data, with a `Who` for each reference that it has."""

    tree: Any
    mentions: list[Who]
    param: str = ""

    def word(self, lent: dict[int, str]) -> str:
        return self.param + as_json(self.tree, lambda who: lent.get(who.id, who.key) or who.id)


Word = str | Who | Data


class ScriptLine(NamedTuple):
    words: Sequence[Word]
    """Without their quotes."""
    place: tuple[object, ...] = ()
    """What it overwrites, if that is all it does: whose, and then a path. It supersedes a line that leads into it."""
    spawned: int | None = None
    """The entity that it makes, if that has no key."""

    def __str__(self) -> str:
        return " ".join(map(_quoted, self.words))

    @property
    def size(self) -> int:
        return sum(len(_quoted(word) if isinstance(word, Who | Data) else word) for word in self.words)

    @property
    def mentions(self) -> list[Who]:
        inner = [who for word in self.words if isinstance(word, Data) for who in word.mentions]
        return [word for word in self.words if isinstance(word, Who)] + inner


def data_word(view: View, data: Any, hint: Any, param: str = "") -> Word:
    """Data that was taken for a hint, or for a dict of them. Ids may change, so references go by key if they can."""
    finder, mentions = ReferenceFinder(view.models), []

    def mark(part: Any, hint: Any) -> Any:
        if is_reference(hint) and (entity := living(part)):
            mentions.append(Who.of(view, entity))
            return mentions[-1]
        if type(part) not in (list, dict) or len(part) > MAX_ITEMS:
            return part
        for option in filter(finder.may_refer, options(hint)):
            model = view.models.of(class_of(option) or object)
            if model.kind is Kind.RECORD and type(part) is dict:
                return {name: mark(item, input_hint(model, name)) for name, item in part.items()}
            if type(part) is list:
                return [mark(item, item_hint(option, at)) for at, item in enumerate(part)]
            of_keys = (*get_args(option), Any)[0]
            return {key_for(key, of_keys): mark(item, item_hint(option, key)) for key, item in part.items()}
        return part

    def key_for(text: str, hint: Any) -> str:
        entity = is_reference(hint) and (living(text) or (text.isdecimal() and living(int(text))))
        return (entity and Who.of(view, entity).key) or text

    def living(reference: object) -> int | None:
        entity = entity_id(view, reference) if isinstance(reference, int | str) else None
        return entity if entity and view.world.is_alive(entity) else None

    tree = {name: mark(data[name], hint[name]) for name in data} if type(hint) is dict else mark(data, hint)
    return Data(tree, mentions, param) if mentions else param + as_json(tree)


def as_json(data: Any, default: Callable[[Who], object] | None = None) -> str:
    """A client's data as one word again."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=default)
    except ValueError:
        return as_json(_tagged(data), default)
    return _LINE_ENDS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def where_word(text: str) -> str:
    return "where=" + " ".join(text.strip().splitlines())


def standing(lines: Sequence[ScriptLine]) -> list[ScriptLine]:
    """The lines that no later one supersedes."""
    kept, later = [], set()
    for line in paced(reversed(lines)):
        if not any(line.place[:length] in later for length in range(2, len(line.place) + 1)):
            kept.append(line)
        later.add(line.place)
    return kept[::-1]


def script(lines: Sequence[ScriptLine]) -> Iterator[str]:
    """A spawned entity will have another id on the next start, so it carries a key for as long as lines name it."""
    last_mention = {who.id: line for line in paced(lines) for who in line.mentions if who.key is None}
    lent: dict[int, str] = {}
    for number, line in enumerate(paced(lines), 1):
        words = [_with_keys(word, lent) for word in line.words]
        if line.spawned in last_mention:
            lent[line.spawned] = f"spawned-{number}"
            words[1] = as_json({"EntityKey": {"value": lent[line.spawned]}} | json.loads(str(words[1])))
        yield str(ScriptLine(words))
        for who in line.mentions:
            if who.id in lent and last_mention[who.id] is line:
                key = lent.pop(who.id)
                if words[0] != "despawn" and words[2:3] != ["EntityKey"]:
                    yield f"remove {key} EntityKey"


def _with_keys(word: Word, lent: dict[int, str]) -> str | Who:
    if isinstance(word, Who):
        return replace(word, key=lent.get(word.id, word.key))
    return word.word(lent) if isinstance(word, Data) else word


def _quoted(word: Word) -> str:
    if isinstance(word, Who):
        return word.param + shlex.quote(word.word)
    if isinstance(word, Data):
        word = word.word({})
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
