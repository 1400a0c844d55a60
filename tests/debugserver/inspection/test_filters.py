import collections
import dataclasses
import enum
import math
import operator
import random
import typing
import warnings

import pygame
import pytest

import tecs
from debugserver import CommandError
from tests.debugserver.commands.zoo import (
    Bag,
    Body,
    Box,
    Brain,
    Item,
    Layer,
    Mode,
    Money,
    Plain,
    Purse,
    Rank,
    Small,
    Stats,
)
from tests.debugserver.harness import Enemy, Health, Position

PLAYER, WEAK, STRONG = 1, 2, 3


def test_the_forms_of_a_filter(world, matching):
    world.set(WEAK, tecs.Name("an orc"))
    cases = {
        "Enemy": [WEAK, STRONG],
        "not Enemy": [PLAYER],
        "Health.hp < 10": [WEAK, STRONG],
        "0 < Position.x <= 1": [WEAK],
        '"orc" in Name.value': [WEAK],
        "Enemy and Health.hp > 3 or EntityKey": [PLAYER, STRONG],
        "Enemy and (Health.hp > 3 or EntityKey)": [STRONG],
        "id == 2": [WEAK],
        "id not in (1, 2)": [STRONG],
        "Position.x": [WEAK, STRONG],
        "Health.hp > Position.x > -1": [PLAYER, WEAK, STRONG],
        "  Enemy\r\n": [WEAK, STRONG],
        "Boss": [],
        "True": [PLAYER, WEAK, STRONG],
    }
    for where, expected in cases.items():
        assert matching(where) == expected, where


def test_a_comparison_on_a_missing_component_is_false(matching):
    for comparison in ("== 'x'", "!= 'x'", "not in ['x']", "is None", "is not None"):
        assert matching(f"Name.value {comparison}") == []
        assert matching(f"not Name.value {comparison}") == [PLAYER, WEAK, STRONG]


@pytest.mark.parametrize("name", ["boss room", "[/red]", "42", "it's"])
def test_any_state_name_works_in_a_filter(world, matching, name):
    world.create_state(name)
    inside, untagged = world.spawn(state=name), world.spawn(state=None)
    assert matching(f"state == {name!r}") == matching(state=name) == [inside]
    assert matching("state is None") == matching("not state") == [untagged]
    assert matching(f"state in [{name!r}, None]") == [inside, untagged]
    assert matching(f"{name!r} != state") == [PLAYER, WEAK, STRONG, untagged]


def test_an_entity_with_two_state_tags_is_in_both_states(world, matching):
    world.set(WEAK, world.create_state("menu"))
    assert matching('state == "menu" and state == "game"') == [WEAK]
    assert matching('state != "menu"') == [PLAYER, STRONG]


def test_paths_reach_into_lists_dicts_and_codec_types(world, matching):
    Money.register(world)
    bag = Bag([Item("gem", 3)], {"gold": 5}, {1: "sword"}, {"rare"}, (2, 3), Item("torch"))
    rich = world.spawn(bag, Body(pygame.Vector2(4, 5)), Purse(Money(70, [50, 20])))
    world.spawn(Bag(), Body(), Purse(Money(0)))
    for where in (
        "Bag.items[0].count == 3",
        "Bag.items[-1].name != 'rock'",
        "Bag.counts['gold'] > 1 and Bag.counts.gold > 1 and 'gold' in Bag.counts",
        "Bag.slots[1] == 'sword' and Bag.slots['1'] == 'sword'",
        "'rare' in Bag.tags",
        "Bag.size == (2, 3) and Bag.size in [(2, 3)]",
        "Bag.items",
        "Bag.held is not None",
        "Bag.held.name != 'rock'",
        "Body.pos.x == 4 and Body.rect.w == 8",
        "Purse.money.cents > 0 and 20 in Purse.money.coins",
    ):
        assert matching(where) == [rich], where


def test_enum_fields_compare_by_name_or_value_and_order_by_value(world, matching, refused):
    idle = world.spawn(Brain())
    king = world.spawn(Brain(Mode.CHASE, Rank.KING, Layer.GROUND | Layer.AIR))
    for where in ("Brain.mode == 'CHASE'", "'chase' == Brain.mode", "Brain.rank > 2", "'CAPTAIN' < Brain.rank"):
        assert matching(where) == [king], where
    for where in ("Brain.mode != 'chase'", "Brain.rank in [1, 'CAPTAIN']", "Brain.layer != 'GROUND|AIR'"):
        assert matching(where) == [idle], where
    assert "Did you mean 'CHASE'?" in refused("bad_filter", "entities", "Brain.mode == 'chse'")


def test_a_type_registered_under_a_dotted_name_can_be_named(world, game, matching):
    world.register(Plain, name="ui.Health")
    entity = world.spawn(Plain(4))
    assert game.set(entity, "ui.Health.hp", 5) == {"previous": 4}
    assert matching("ui.Health and ui.Health.hp == 5") == [entity]


def test_a_misspelt_name_is_an_error_with_the_nearest_one(world, refused):
    Money.register(world)
    world.register(Body, Bag)
    world.spawn(Plain(), Box(Item("gem")), Purse(Money(1)))
    cases = [
        ("Helth", "unknown_component", "Health"),
        ("not Helth.hp < 3", "unknown_component", "Health"),
        ("False and enemy", "unknown_component", "Enemy"),
        ("state == 'gaem'", "unknown_state", "game"),
        ("state not in ['game', 'puase']", "unknown_state", "pause"),
        ("Health.hpp < 3", "bad_filter", "hp"),
        ("Position.X < 3", "bad_filter", "x"),
        ("Body.pos.xx < 3", "bad_filter", "x"),
        ("Bag.items[0].cuont < 3", "bad_filter", "count"),
        ("Plain.lable == ''", "bad_filter", "label"),
        ("Box.value.nmae == ''", "bad_filter", "name"),
        ("Purse.money.cent > 0", "bad_filter", "cents"),
    ]
    for where, kind, nearest in cases:
        assert f"Did you mean {nearest!r}?" in refused(kind, "entities", where), where


def test_fields_that_only_instances_declare_can_be_used(world, matching):
    world.register(Plain)
    assert matching("Plain.hp < 3") == []
    health = Health()
    health.extra = 1
    entity = world.spawn(health, Plain(2))
    assert matching("Plain.hp < 3") == matching("Health.extra == 1") == [entity]


def test_a_field_that_one_entity_of_many_has_is_no_mistake(world, matching):
    world.spawn_many(200, [Box(Plain() if index % 2 else None) for index in range(200)])
    rare = world.spawn(Box(Item("gem")))
    assert matching("Box.value.count == 1") == [rare]


def test_what_is_not_a_filter_is_refused_and_nothing_runs(world, refused, tmp_path):
    world.spawn(Plain(), Box(world, math), Body())
    marker = tmp_path / "ran"
    for where in (
        *("", " ", "Health.hp <", "Health.hp = 3", "Enemy; Boss", "42", "'Enemy'", "None", "\0", "Enemy Boss"),
        *(f"open({str(marker)!r}, 'w')", "__import__('os')", "(lambda: 1)()", "[x for x in Enemy]", "(x := 1)"),
        *("Health.hp + 1 > 2", "9**9**9 > id", "Enemy & Boss", "-Health.hp < 0", "f'{Enemy}' == 'a'", "id == 1j"),
        *("Health.__class__", "Health.__dict__['hp']", "Health['__class__']", "Plain._secret", "Plain['_secret']"),
        *("Health.hp.real", "Position.x.y", "Body.pos.length", "Box.value.frame", "Box.other.pi", "Enemy.x"),
        *("Health < 3", "Health.hp is 3", "Health.hp < 'a'", "Health.hp < None", "1 in Health.hp", "id[0:1]"),
        *("state == 42", "state == game", "id in [Health.hp]", "Box.value == [[[1]]]", "Health.hp[0]"),
    ):
        refused("bad_filter", "despawn", where=where)
    assert not marker.exists()


def test_a_filter_has_limits_on_length_and_nesting(matching, refused):
    assert matching("Enemy".ljust(2000)) == matching("not " * 64 + "Enemy") == [WEAK, STRONG]
    assert matching("(" * 64 + "Enemy" + ")" * 64) == matching(" or ".join(["Enemy"] * 200)) == [WEAK, STRONG]
    assert matching(f"Name.value == '{'(' * 100}'") == []
    for where in (
        "Enemy".ljust(2001),
        "not " * 65 + "Enemy",
        "(" * 65 + "Enemy" + ")" * 65,
        "-" * 1999 + "1",
        "[" * 1000 + "]" * 1000,
        "Box" + ".value" * 300,
    ):
        refused("limit", "entities", where)


def test_parsing_warns_the_game_of_nothing(matching):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert matching(r"Name.value == '\d'") == []
    assert caught == []


def test_random_text_is_answered_or_refused_and_never_breaks_a_command(world, game):
    world.spawn(Bag([Item("a")], {"a": 1}), Body(), Brain(), Box({"a": [1]}), Small(), Stats(), tecs.EntityKey("all"))
    starts = "Bag Bag.items Bag.counts Body.pos Body Brain.mode Brain.layer Box.value Small.level Stats.home Enemy"
    steps = ".x .a .name .hp ._a [0] [-9] ['a'] [1e3] [99999999999999999999] [None] . [ () \\"
    others = "id state 1 -2.5 1e999 'a' 'game' None True [] [1,'a'] [[1]] ( ) , not and or # \0 é \" 0x"
    symbols = ["==", "!=", "<", ">=", "in", "not in", "is", "is not", "and", "or", ""]
    chance, kinds = random.Random(3), collections.Counter()

    def path():
        return chance.choice(starts.split()) + "".join(
            chance.choices(steps.split(), k=chance.choice([0, 0, 0, 1, 1, 2]))
        )

    def word():
        return path() if chance.random() < 0.5 else chance.choice(others.split())

    for _ in range(400):
        value = chance.choice([1, "a", None, [1, 2], {"x": 1}, 2**70, math.nan])
        for method, params in (
            ("entities", {"where": f"{word()} {chance.choice(symbols)} {word()}"}),
            ("entities", {"sort": chance.choice(["", "-"]) + word()}),
            ("map", {"width": 2, "height": 2, "position": word()}),
            ("set", {"entity": "all", "path": path(), "value": value}),
        ):
            try:
                game.call(method, **params)
                kinds["answered"] += 1
            except CommandError as error:
                assert error.kind != "command_failed", (params, error.data["traceback"])  # noqa: PT017
                kinds[error.kind] += 1
    assert min(kinds[kind] for kind in ("answered", "bad_filter", "bad_value")) > 100


NUMBERS = [0, 1, 2, -1, 255, 0.1, 0.5, -2.5, 2**53, 2**53 + 1, float(2**53), 2**70, math.inf, -math.inf]
NUMBER_PATHS = [
    "Health.hp",
    "Position.x",
    "Small.level",
    "Small.heat",
    "Small.lit",
    "Small.score",
    "Body.pos.x",
    "Stats.speed",
    "id",
]
OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
    "is": operator.is_,
    "is not": operator.is_not,
}


def populate(world, chance):
    def number():
        return chance.choice([*NUMBERS, math.nan])

    makers = [
        lambda: Health(chance.choice([0, 1, 2, 2**53 + 1])),
        lambda: Position(number(), 0),
        lambda: Small(chance.choice([0, 1, 255]), chance.choice([0.1, 0.5]), chance.random() < 0.5, 2**53 + 1),
        lambda: Body(pygame.Vector2(number(), 0)),
        lambda: Stats(number()),
        lambda: Box(chance.choice([None, True, 1, 0.5, "", "orc", "an orc", [], [1, "orc"]])),
        lambda: Enemy,
    ]
    entities = [PLAYER, WEAK, STRONG]
    for _ in range(12):
        chosen, state = chance.sample(makers, chance.randint(3, 7)), chance.choice(["game", "pause", None])
        entities += [world.spawn(*(make() for make in chosen), state=state) for _ in range(chance.choice([1, 20]))]
    world.commit()
    return entities


def random_filter(world, chance, depth):
    """A filter's text, and the same test in plain Python."""
    types = {cls.__name__: cls for cls in (Health, Position, Small, Body, Stats, Box, Enemy)}

    def path(text):
        name, _, rest = text.partition(".")

        def read(entity):
            value = entity if text == "id" else operator.attrgetter(rest)(world.get(entity, types[name]))
            return round(value, 6) if text == "Small.heat" else value  # As a float32 is shown.

        return text, read

    def constant(value):
        return repr(value).replace("inf", "1e999"), lambda entity: value

    def number():
        return path(chance.choice(NUMBER_PATHS)) if chance.random() < 0.6 else constant(chance.choice(NUMBERS))

    def comparison(operands, symbols):
        def test(entity):
            try:
                values = [read(entity) for _, read in operands]
                return all(OPERATORS[symbol](*values[at : at + 2]) for at, symbol in enumerate(symbols))
            except (AttributeError, TypeError):  # A missing component, or values with no order.
                return False

        return operands[0][0] + "".join(
            f" {s} {text}" for s, (text, _) in zip(symbols, operands[1:], strict=True)
        ), test

    form, six = chance.randrange(10 if depth else 6), list(OPERATORS)[:6]
    if form == 0:
        name = chance.choice(list(types))
        return name, lambda entity: world.has(entity, types[name])
    if form in (1, 2):
        return comparison([number() for _ in range(form + 1)], chance.choices(six, k=form))
    if form == 3:
        return comparison([number(), constant(chance.sample(NUMBERS, 3))], [chance.choice(["in", "not in"])])
    if form == 4:
        operands = chance.sample([path("Box.value"), constant(chance.choice(["orc", "", 1, [1, "orc"]]))], 2)
        return comparison(operands, [chance.choice(list(OPERATORS)[: 6 if operands[1][0] == "1" else 8])])
    if form == 5:
        operands = [path(chance.choice(["Box.value", "Small.lit"])), constant(chance.choice([None, True, False]))]
        return comparison(operands, [chance.choice(["is", "is not", "==", "!="])])
    (left, first), (right, second) = (random_filter(world, chance, depth - 1) for _ in range(2))
    if form == 6:
        return f"not ({left})", lambda entity: not first(entity)
    if form == 7:
        return f"({left}) or ({right})", lambda entity: first(entity) or second(entity)
    return f"({left}) and ({right})", lambda entity: first(entity) and second(entity)


def test_random_filters_agree_with_plain_python(world, matching):
    chance = random.Random(0)
    entities = populate(world, chance)
    telling = 0
    for _ in range(400):
        where, test = random_filter(world, chance, depth=3)
        expected = list(filter(test, entities))
        assert matching(where) == expected, where
        telling += 0 < len(expected) < len(entities)
    assert telling > 200


def test_random_pages_agree_with_a_plain_sort(world, game):
    chance = random.Random(5)
    entities = populate(world, chance)
    types = {cls.__name__: cls for cls in (Health, Position, Small, Body, Stats, Box)}
    for _ in range(300):
        path, descending = chance.choice([*NUMBER_PATHS[:-1], "Box.value"]), chance.random() < 0.5
        name, _, rest = path.partition(".")
        keys = {e: operator.attrgetter(rest)(world.get(e, types[name])) for e in entities if world.has(e, types[name])}
        expected = []
        for kind in (int | float, str):
            group = [entity for entity, key in keys.items() if isinstance(key, kind) and key == key]
            expected += sorted(group, key=keys.get, reverse=descending)
        expected += sorted(set(entities) - set(expected))
        offset, limit = chance.randrange(len(entities) + 5), chance.choice([0, 1, 7, 60])
        page = game.entities(sort="-" * descending + path, offset=offset, limit=limit)
        assert [row["id"] for row in page["entities"]] == expected[offset : offset + limit], (path, descending)


class Element(enum.StrEnum):
    FIRE = "fire"


class Notes(typing.TypedDict):
    hp: int


@dataclasses.dataclass
class Chest:
    slots: dict
    elements: set
    at: pygame.Vector2
    notes: Notes


@pytest.mark.parametrize(
    ("where", "is_true"),
    [
        ("1 in Chest.slots", True),
        ("1 not in Chest.slots", False),
        ("'1' in Chest.slots", False),
        ("(2, 3) in Chest.slots", True),
        ("'fire' in Chest.elements and 'FIRE' in Chest.elements", True),
        ("Chest.at == (4, 5)", True),
        ("Chest.at != (4, 5)", False),
    ],
)
def test_keys_members_and_vectors_compare_as_in_python(world, matching, refused, where, is_true):
    chest = world.spawn(Chest({1: "sword", (2, 3): "key"}, {Element.FIRE}, pygame.Vector2(4, 5), {"hp": 1}))
    assert matching(where) == [chest] * is_true
    assert "Did you mean 'hp'" in refused("bad_filter", "entities", "Chest.notes.hpp == 1")


@pytest.mark.parametrize(
    ("where", "advice"),
    [
        ('Loose.count == "3"', "3, with no quotes"),
        ('Loose.count in [1, "3"]', "3, with no quotes"),
        ('Loose.is_up != "true"', "True, with no quotes"),
        ("Loose.code == 7", '"7", in quotes'),
        ('Loose.mode == "IDEL"', "Did you mean 'IDLE'"),
    ],
)
def test_an_equality_that_can_never_hold_is_refused_with_its_likely_meaning(world, game, where, advice):
    class Loose:
        def __init__(self):
            self.count, self.is_up, self.code, self.mode = 3, True, "7", enum.Enum("Mode", "IDLE CHASE").IDLE

    world.spawn(Loose())
    with pytest.raises(CommandError, match=advice):
        game.entities(where)


def test_count_is_of_the_whole_world(world, game, matching):
    assert matching("Enemy and count(Enemy) == 2") == [WEAK, STRONG]
    assert matching("EntityKey and count(Health.hp < 10 and not EntityKey) > 2") == []
    world.add_system(lambda dt, world: world.despawn(WEAK) if world.frame == 3 else None)
    stepped = game.step(100, until="count(Enemy) == 1")
    assert (stepped["frame"], stepped["ended_by"]) == (4, "until")
    with pytest.raises(CommandError, match="picks no entities"):
        matching("count(Enemy) == 1")
    with pytest.raises(CommandError, match="Enemy"):
        game.step(until="count(Enmy) == 0")


def test_len_is_the_built_in_classes_and_runs_none_of_the_games_code(world, matching):
    class Loud(list):
        def __len__(self):
            raise AssertionError

    pack = dataclasses.make_dataclass("Pack", ["things", "owner"])
    ids = [world.spawn(pack(things, object())) for things in ([], Loud([1, 2]), {"a": 1}, "abc", None)]
    world.commit()
    assert matching("len(Pack.things) >= 2") == [ids[1], ids[3]]
    assert matching("len(Pack.things) == 0") == [ids[0]]
    assert sorted(matching("len(Pack.things)")) == ids[1:4]
    for text in ("len(Health.hp) > 0", "len(Pack.owner) > 0", "len(Pack.things) < 'a'", "len(1) > 0", "len() > 0"):
        with pytest.raises(CommandError) as refusal:
            matching(text)
        assert refusal.value.kind == "bad_filter"
