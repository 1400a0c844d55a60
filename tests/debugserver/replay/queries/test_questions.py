"""`why`, `when` and `series`, on one recording."""

import shutil
from pathlib import Path

import pytest

from debugserver.client import CommandError
from debugserver.testing import replay

SOURCE = Path(__file__).with_name("writers.py")
LINES = SOURCE.read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def game(record, tmp_path_factory):
    script = Path(shutil.copy(SOURCE, tmp_path_factory.mktemp("writers")))
    with replay(record(script), script.parent) as client:
        yield client


def story(result):
    """Each write as its line's comment, frame, system, old and new, oldest first."""
    for write in result["writes"]:
        assert (Path(write["file"]).name, write["code"]) == (SOURCE.name, LINES[write["line"] - 1].strip())
    rows = result["writes"][::-1]
    return [(w["code"].partition("# ")[2], w["frame"], w["system"], w["old"], w["new"]) for w in rows]


def refusal(call, *arguments, **keywords):
    with pytest.raises(CommandError) as caught:
        call(*arguments, **keywords)
    return caught.value


def test_why_gives_the_line_of_each_write_wherever_it_is(game):
    result = game.why(entity="player", path="Health.hp", limit=20)
    assert story(result) == [
        ("spawn", 0, None, None, 100),
        ("helper", 3, "combat", 100, 105),
        ("method", 4, "combat", 105, 103),
        ("observer", 5, "combat", 103, 93),
        ("long", 6, "combat", 93, 79),
        ("twice", 7, "combat", 79, 78),
        ("twice", 7, "combat", 78, 76),
        ("replaced", 8, "combat", 76, 70),
        ("hook", 10, "combat", 70, 50),
        ("loop", 13, None, 50, 61),
    ]
    loop, _, _, second, first, _, observer, method, helper, _ = (each["locals"] for each in result["writes"])
    assert (loop["bonus"], first["step"], second["step"], observer["event"]) == (11, 1, 2, {"amount": 10})
    assert (method["amount"], helper["amount"], helper["combat.frame"]) == (2, 5, 3)
    assert result["searched_from"] == 0


def test_why_gives_the_newest_five_before_where_you_stand(game):
    assert [each["new"] for each in game.why(entity="player", path="Health.hp")["writes"]] == [61, 50, 70, 76, 78]
    game.seek(5)
    try:
        assert [each["new"] for each in game.why(entity="player", path="Health.hp")["writes"]] == [103, 105, 100]
        assert game.info()["frame"] == 5
    finally:
        game.seek()


def test_why_sees_numpy_a_vector_and_a_library_change_a_value_in_place(game):
    assert story(game.why(entity="player", path="Heat.level", limit=3)) == [
        ("column", 20, "physics", 0, 0.1),
        ("column", 21, "physics", 0.1, 0.2),
        ("ufunc", 22, "physics", 0.2, 0.4),
    ]
    assert story(game.why(entity="player", path="Body.at", limit=2)) == [
        ("vector field", 23, "physics", {"x": 0, "y": 0}, {"x": 3, "y": 0}),
        ("vector method", 24, "physics", {"x": 3, "y": 0}, {"x": 0, "y": 3}),
    ]
    assert story(game.why(entity="player", path="Body.at.y", limit=1)) == [("vector method", 24, "physics", 0, 3)]
    ((line, _, _, old, new),) = story(game.why(entity="player", path="Body.bag", limit=1))
    assert (line, old, sorted(new)) == ("library", [1, 2, 3, 4, 5], [1, 2, 3, 4, 5])


def test_a_lone_path_starts_at_a_resource(game):
    assert story(game.why(path="Run.gold")) == [
        ("new resource", 0, None, None, 0),
        ("resource", 26, "physics", 0, 7),
        ("deferred", 27, None, 7, 9),
        ("thread", 28, "physics", 9, 10),
    ]


def test_a_component_and_a_life_are_laid_to_the_line_that_asked_and_not_to_the_barrier(game):
    assert story(game.why(entity="player", path="Burning")) == [
        ("add", 26, "physics", None, {}),
        ("remove", 27, "physics", {}, None),
    ]
    lives = game.why(entity="orc", path="alive")
    assert story(lives) == [
        ("orc", 0, None, False, True),
        ("despawn", 30, "spikes", True, False),
        ("respawn", 30, "spikes", False, True),
        ("despawn", 40, "spikes", True, False),
    ]
    first = lives["writes"][-1]["entity"]
    assert story(game.why(entity=first, path="Health.hp")) == [
        ("orc", 0, None, None, 30),
        ("blow", 30, "spikes", 30, 0),
    ]
    assert story(game.why(entity="turret", path="alive", limit=1)) == [("parent", 50, "spikes", True, False)]


def test_a_policy_says_so_and_gives_the_line_of_its_transition(game):
    death = game.why(entity="clerk", path="alive", limit=1)
    assert story(death) == [("leave", 47, "spikes", True, False)]
    assert death["writes"][0]["cause"].startswith("policy on_exit=despawn of state 'shop' (pop 'shop' by system spikes")
    pauses = game.why(entity="player", path="Paused")
    assert story(pauses)[:2] == [("push", 10, "combat", None, {}), ("pop", 11, "combat", {}, None)]
    assert pauses["writes"][-1]["cause"].startswith("policy on_blur=pause of state 'game'")


def test_a_misspelt_question_is_refused(game):
    assert "Its fields: hp" in refusal(game.why, entity="player", path="Health.hq").message
    assert refusal(game.why, entity="plaier", path="Health.hp").kind == "unknown_entity"
    assert refusal(game.why, path="alive").kind == "invalid_params"
    assert refusal(game.when, "Helth").kind == "unknown_component"
    assert refusal(game.series, "player", "Body.bag").kind == "bad_filter"
    assert refusal(game.series, "plaier", "Health.hp").kind == "unknown_entity"
    assert refusal(game.series, "player", "Health.hp", from_frame=100).kind == "not_recorded"


def test_when_finds_each_start_of_a_match_even_one_that_died_in_the_same_system(game):
    def hits(where):
        return [(each["frame"], each["system"]) for each in game.when(where)["hits"]]

    assert hits("Health.hp <= 0") == [(40, "spikes"), (30, "spikes")]
    assert hits("Health.hp == 61") == [(13, None)]
    assert hits("Health.hp > 1000") == []
    assert hits("Body and not Late") == [(0, None)]
    (hit,) = game.when("Run.gold == 7")["hits"]
    assert (hit["frame"], hit["system"], hit["entity"]) == (26, "physics", None)


def test_series_gives_what_a_seek_to_each_frame_shows(game):
    whole = game.series("player", "Health.hp")
    assert whole["frames"] == list(range(61))
    assert whole["values"][:14] == [100, 100, 100, 100, 105, 103, 93, 79, 76, 70, 70, 50, 50, 61]
    assert game.series("Run.gold", from_frame=26, to_frame=28) == {"frames": [26, 27, 28], "values": [0, 7, 9]}
    assert game.series("orc", "Health.hp")["frames"][-1] == 40
    assert game.series(count="Late", from_frame=45, to_frame=48)["values"] == [0, 1, 1, 0]
    thin = game.series("player", "Health.hp", width=4)["values"]
    assert (len(thin) <= 4, min(thin), max(thin)) == (True, 50, 105)


def test_a_game_with_no_black_box_is_told_how_to_get_one(live):
    for method, params in {
        "why": {"path": "X.y"},
        "when": {"where": "X"},
        "series": {"path": "X.y"},
        "retry": {},
    }.items():
        error = live.refusal(method, **params)
        assert (error["data"]["kind"], "tecs-play" in error["message"]) == ("no_black_box", True)


LEVELS = """\
import tecs

class Hero:
    def __init__(self, hp):
        self.hp, self.grid = hp, [0] * 5_000

def poison(hero):
    while True:
        hero.hp -= 1
        yield

for level in (1, 2):
    world, hero = tecs.World(), Hero(10 * level)
    world.spawn(tecs.EntityKey("hero"), hero)
    doses, saved = poison(hero), world.checkpoint()
    world.add_system(lambda dt, world: world.frame == 1 and next(doses), name="sicken")
    for _ in range(3):
        world.update(1 / 60)
hero.grid[4_999] = 8
world.update(1 / 60)
world.restore(saved)
hero.missing
"""


def test_why_follows_a_game_through_its_worlds_and_loads_up_to_its_crash_with_no_forks(record, tmp_path, monkeypatch):
    monkeypatch.setenv("TECS_REPLAY_FORKS", "0")
    script = tmp_path / "levels.py"
    script.write_text(LEVELS)
    with replay(record(script), tmp_path) as game:
        load, *writes = game.why(entity="hero", path="Hero.hp")["writes"]
        assert (load["line"], load["new"], load["cause"]) == (21, 20, "a load by the game, outside any system")
        assert [(each["line"], each["new"]) for each in writes] == [(9, 19), (14, 20), (9, 9), (14, 10)]
        cell = game.why(entity="hero", path="Hero.grid", limit=2)["writes"][1]
        assert (cell["line"], cell["path"], cell["old"], cell["new"]) == (19, "Hero.grid[4999]", 0, 8)
