import enum
import random
import shlex
from typing import Any, Literal

import msgspec
import pytest

from debugserver.core.declare import declare
from debugserver.core.openrpc import describe
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.errors import CommandError
from debugserver.protocol.roles import ComponentName, EntityRef, FieldPath, Filter, StateName
from debugserver.protocol.syntax import locate, parse_line, parse_words
from debugserver.protocol.words import split


class Side(enum.Enum):
    LEFT = "1"
    RIGHT = "2"


def push(state: StateName): ...
def entities(where: Filter | None = None, values: list[ComponentName] | None = None, limit: int = 100): ...
def edit(entity: EntityRef, path: FieldPath, value: Any): ...
def spawn(components: dict[str, Any], state: StateName | None = None): ...
def tune(gain: float = 1, loud: bool = False, side: Side = Side.LEFT, band: Literal[1, 2] = 1): ...
def mark(at: tuple[float, float] = (0, 0), ids: list[int] | None = None): ...


DOCUMENT = describe("test", [declare(each, "write") for each in (push, entities, edit, spawn, tune, mark)])
CATALOG = Catalog(msgspec.json.decode(msgspec.json.encode(DOCUMENT)))


@pytest.mark.parametrize(
    ("line", "params"),
    [
        ('push "boss room"', {"state": "boss room"}),
        (r"push boss\ room  # why not", {"state": "boss room"}),
        ("push 42", {"state": "42"}),
        ("push null", {"state": "null"}),
        ("push [/red]", {"state": "[/red]"}),
        ("push room#2", {"state": "room#2"}),
        ("push '#2'", {"state": "#2"}),
        ("push ''", {"state": ""}),
        ("push state=a=b", {"state": "a=b"}),
        ('entities "Enemy and not Paused" limit=5', {"where": "Enemy and not Paused", "limit": 5}),
        ("entities limit=1_000 Health.hp==3", {"where": "Health.hp==3", "limit": 1000}),
        ("entities id==3", {"where": "id==3"}),
        ("""entities '"orc"'""", {"where": '"orc"'}),
        ("entities values=Health", {"values": ["Health"]}),
        ("entities 'values=Health, 42'", {"values": ["Health", "42"]}),
        ("""entities values='["a,b"]'""", {"values": ["a,b"]}),
        ("edit player Health.hp 3", {"entity": "player", "path": "Health.hp", "value": 3}),
        ("edit 42 Name.value orc", {"entity": 42, "path": "Name.value", "value": "orc"}),
        ("""edit '"42"' p '"3"'""", {"entity": "42", "path": "p", "value": "3"}),
        ("edit true p true", {"entity": "true", "path": "p", "value": True}),
        ("edit path=p 1 -2.5", {"entity": 1, "path": "p", "value": -2.5}),
        (f"edit 1 p {2**70}", {"entity": 1, "path": "p", "value": 2**70}),
        ("edit 1 p NaN", {"entity": 1, "path": "p", "value": "NaN"}),
        ("""spawn '{"Enemy": {}}' state=null""", {"components": {"Enemy": {}}, "state": None}),
        ("tune .5 on 2 2", {"gain": 0.5, "loud": True, "side": "2", "band": 2}),
        ("tune 2 false", {"gain": 2.0, "loud": False}),
        ("mark 1,2.5 ids=7", {"at": [1, 2.5], "ids": [7]}),
    ],
)
def test_words_are_converted_by_the_schema(line, params):
    call = parse_line(line, CATALOG)
    assert call == (line.split()[0], params)
    assert {name: type(value) for name, value in call.params.items()} == {n: type(v) for n, v in params.items()}


@pytest.mark.parametrize("line", ["", "  \t", "# push pause", "  # it's a comment"])
def test_blank_lines_and_comments_are_no_call(line):
    assert parse_line(line, CATALOG) is None


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("psuh pause", -32601, "Did you mean 'push'?"),
        ("entities limt=2", -32602, "no param 'limt'. Did you mean 'limit'?"),
        ("push", -32602, "needs the param 'state'"),
        ("push boss room", -32602, "'room' is a word too many"),
        ("entities limit=1 limit=2", -32602, "'limit' is given twice"),
        ("entities limit=many", -32602, "'limit' takes a whole number, not 'many'"),
        ("entities limit=2.5", -32602, "'limit' takes a whole number"),
        ("tune loud=2", -32602, "'loud' takes true or false"),
        ("mark ids=1,x", -32602, "'ids' takes a list"),
        ('spawn {"Enemy":{}}', -32602, "in single quotes"),
        ('push "pause', -32700, "never closed"),
        ("push pause\\", -32700, "ends with a backslash"),
        ("edit 1 p " + "[" * 200_000, -32000, "at most 64 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_says_what_is_wrong(line, code, said):
    with pytest.raises(CommandError) as caught:
        parse_line(line, CATALOG)
    assert caught.value.code == code
    assert said in str(caught.value)


def spot_at_bar(marked):
    return locate(marked.replace("|", ""), marked.index("|"), CATALOG)


@pytest.mark.parametrize(
    ("marked", "param", "role", "prefix"),
    [
        ("push |", "state", "state", ""),
        ('push "boss r|', "state", "state", "boss r"),
        ("push pa|use", "state", "state", "pa"),
        ("entities 'Enemy and He|' limit=5", "where", "filter", "Enemy and He"),
        ("entities values=He|", "values", "component", "He"),
        ("entities limit=5 |", "where", "filter", ""),
        ("edit | entity=3", "path", "path", ""),
        ("edit player Health.hp |", "value", None, ""),
    ],
)
def test_the_cursor_is_located_in_its_param(marked, param, role, prefix):
    spot = spot_at_bar(marked)
    assert (spot.command.name, spot.on_command) == (marked.split()[0], False)
    assert (spot.param.name, spot.param.role, spot.prefix) == (param, role, prefix)


@pytest.mark.parametrize("marked", ["|", "  pu|", "pu|sh pause"])
def test_the_first_word_is_the_command(marked):
    assert spot_at_bar(marked).on_command


@pytest.mark.parametrize("marked", ["psuh |", "push pause |", "entities limt=|", "push # |", "# pu|"])
def test_there_is_nothing_to_complete_where_no_param_fits(marked):
    spot = spot_at_bar(marked)
    assert (spot.param, spot.on_command) == (None, False)


def test_completion_knows_the_choices_and_the_params_that_are_left():
    assert spot_at_bar("tune side=|").param.choices == ["1", "2"]
    assert [param.name for param in spot_at_bar("tune 1 | band=2").unfilled] == ["loud", "side"]


@pytest.mark.parametrize("state", ["pause", "boss room", "it's", "a=b", "#1", '"', "[/red]"])
@pytest.mark.parametrize("marked", ["push |", "push 'bo|", "push state=b|o"])
def test_a_completed_value_parses_back_to_itself(marked, state):
    line, cursor = spot_at_bar(marked).complete(marked.replace("|", ""), state)
    assert parse_line(line, CATALOG).params == {"state": state}
    assert cursor == len(line)


PIECES = [*" \t '\"\\=,[]{}:-.1e", "push", "edit", "tune", "mark", "ids=", "null", "é", "\x1b", "\udc80", "1e999"]


def random_lines(pieces):
    dice = random.Random(5)
    for _ in range(3_000):
        yield dice.choice([each.name for each in CATALOG]) + " " + "".join(dice.choices(pieces, k=dice.randrange(12)))


def test_random_lines_split_as_shlex_splits_them():
    for line in random_lines(PIECES):
        try:
            expected = shlex.split(line)
        except ValueError:
            with pytest.raises(CommandError):
                split(line)
        else:
            assert split(line) == expected, line


def test_random_lines_give_a_call_or_a_command_error_and_any_cursor_is_located():
    calls = 0
    for line in random_lines([*PIECES, "#", "\n"]):
        cursor = len(line) * 3 // 4
        spot = locate(line, cursor, CATALOG)
        assert spot.start <= cursor <= spot.end
        try:
            call = parse_line(line, CATALOG)
        except CommandError:
            continue
        calls += 1
        assert call == parse_words(split(shlex.join(split(line))), CATALOG)
    assert calls > 300
