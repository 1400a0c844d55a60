"""What could come next in a half-typed filter or console line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from debugserver.protocol.catalog import Catalog, ParamInfo
from debugserver.protocol.ids import format_id
from debugserver.protocol.syntax import Spot, locate
from inspector_tui.game.game import Game
from inspector_tui.game.values import leaves
from inspector_tui.kit.field import Suggestion
from inspector_tui.kit.text import counted

CONSOLE_COMMANDS = {"help": "List the commands, or explain one.", "clear": "Empty the console.", "quit": "Quit."}

_STATE_VALUE = re.compile(r"""\bstate\s*[=!]=\s*(?P<typed>["']?[^"']*)$""")
_NAME = re.compile(r"(?<![\w.])(?P<typed>[^\W\d][\w.]*|)$")
_WHOLE_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_AFTER_OPERAND = re.compile(r"""[\w)\]"']\s+$""")
_AFTER_OPERATOR = re.compile(r"\b(and|or|not|in|is)\s+$")


class _Word(NamedTuple):
    text: str
    note: str = ""
    style: str = ""


def complete_filter(game: Game, text: str, cursor: int) -> list[Suggestion]:
    before = text[:cursor]
    if found := _STATE_VALUE.search(before):
        typed = found["typed"].lstrip("\"'")
        words = [word._replace(text=repr(word.text)) for word in _matching(_states(game), typed, keep_exact=True)]
    elif set(_WHOLE_STRING.sub("", before)) & set("\"'") or not (found := _NAME.search(before)):
        return []
    else:
        typed, lead = found["typed"], before[: found.start()]
        wants_operator = _AFTER_OPERAND.search(lead) and not _AFTER_OPERATOR.search(lead)
        known = [_Word("and"), _Word("or")] if wants_operator else _filter_words(game, with_paths="." in typed)
        opens_term = not lead.strip() or _AFTER_OPERATOR.search(lead)
        words = _matching(known, typed) if typed or opens_term else []
    head, tail = before[: found.start("typed")], text[cursor:]
    return [Suggestion(w.text, w.note, head + w.text + tail, len(head + w.text), w.style) for w in words]


def complete_command(game: Game, text: str, cursor: int) -> list[Suggestion]:
    catalog = game.vocabulary.catalog
    if catalog is None or not text.strip():
        return []
    spot = locate(text, cursor, catalog)
    if spot.on_command or text[: spot.start].strip() == "help":
        words = _matching(_commands(catalog), spot.prefix)
    elif spot.param and spot.param.role == "filter":
        inner = complete_filter(game, spot.prefix, len(spot.prefix))
        return [_inside_quotes(each, *spot.complete(text, each.text)) for each in inner] + _param_names(spot, text)
    else:
        words = _matching(_values(game, catalog, spot.param), spot.prefix) if spot.param else []
    values = [Suggestion(word.text, word.note, *spot.complete(text, word.text), word.style) for word in words]
    return values + _param_names(spot, text)


def _matching(words: Iterable[_Word], typed: str, keep_exact: bool = False) -> list[_Word]:
    found = [word for word in words if word.text.casefold().startswith(typed.casefold())]
    is_complete = [word.text for word in found] == [typed] and not keep_exact
    return [] if is_complete else sorted(found, key=lambda word: word.text != typed)


def _states(game: Game) -> list[_Word]:
    return [_Word(name, style=game.style_of(name)) for name in game.state_names()]


def _components(game: Game) -> list[_Word]:
    components = game.vocabulary.components()
    return [_Word(each["name"], counted(each["entities"], "entity", "entities")) for each in components]


def _paths(game: Game) -> list[_Word]:
    return [_Word(path, hint) for path, hint in game.vocabulary.paths().items()]


def _variables(game: Game, with_paths: bool) -> list[_Word]:
    """Each by its bare name where no other has that. With paths, by its full name too."""
    values = game.vocabulary.variables()
    names = {path: path.rpartition(".")[2] for path in values}
    holders = Counter(names.values())
    shortest = {name if holders[name] == 1 else path: values[path] for path, name in names.items()}
    return [_Word(path, "variable") for path in (leaves(shortest | values) if with_paths else shortest)]


def _filter_words(game: Game, with_paths: bool) -> list[_Word]:
    if with_paths:
        return [*_paths(game), *_variables(game, with_paths)]
    state = [] if game.link.is_stateless else [_Word("state", "as in state == 'game'")]
    return [*_components(game), *state, _Word("id"), _Word("parent"), _Word("not"), *_variables(game, with_paths)]


def _commands(catalog: Catalog) -> list[_Word]:
    summaries = {command.name: command.summary for command in catalog} | CONSOLE_COMMANDS
    return [_Word(name, summary) for name, summary in sorted(summaries.items())]


def _values(game: Game, catalog: Catalog, param: ParamInfo) -> Iterator[_Word]:
    vocabulary = game.vocabulary
    yield from (_Word(str(choice)) for choice in param.choices)
    match param.role:
        case "state":
            yield from _states(game)
        case "component":
            yield from _components(game)
        case "path":
            yield from _paths(game)
            yield from _variables(game, with_paths=True)
        case "command":
            yield from _commands(catalog)
        case "entity":
            yield from [_Word(format_id(game.selection.id), "selected")] if game.selection.id else []
            yield from (_Word(each["key"], format_id(each["id"])) for each in vocabulary.keyed_entities())
        case "system":
            yield from map(_Word, vocabulary.systems())
        case "resource_path":
            yield from map(_Word, vocabulary.resource_paths())
            yield from _variables(game, with_paths=True)
        case "snapshot":
            yield from map(_Word, vocabulary.snapshots())


def _param_names(spot: Spot, text: str) -> list[Suggestion]:
    optional = [] if spot.named else [each for each in spot.unfilled if not each.required]
    suggestions = []
    for param in optional:
        if param.name.startswith(spot.prefix):
            head = f"{text[: spot.start]}{param.name}="
            suggestions.append(Suggestion(f"{param.name}=", param.description, head + text[spot.end :], len(head)))
    return suggestions


def _inside_quotes(suggestion: Suggestion, text: str, cursor: int) -> Suggestion:
    """Leave the cursor before a closing quote, where the filter goes on."""
    return suggestion._replace(text=text, cursor=cursor - (text[cursor - 1] == "'"))
