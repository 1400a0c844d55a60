"""The questions, put to a game that runs on esper."""

from debugserver.testing import replay

GAME = """\
import esper

class Health:
    def __init__(self, hp):
        self.hp = hp

class Shield:
    pass

class Poison(esper.Processor):
    def process(self, turn):
        for entity, health in esper.get_component(Health):
            if turn % 4 == 3:
                health.hp -= 5
            if health.hp <= 0:
                esper.delete_entity(entity)

class Report(esper.Processor):
    def process(self, turn):
        return 100 / len(esper.get_component(Health))

hero = esper.create_entity(Health(10))
esper.add_processor(Poison(), priority=1)
esper.add_processor(Report())
for turn in range(20):
    if turn == 5:
        esper.add_component(hero, Shield())
    esper.process(turn)
"""


def test_an_esper_game_is_asked_and_retried_as_any_other(record, tmp_path):
    script = tmp_path / "game.py"
    script.write_text(GAME)
    with replay(record(script), tmp_path) as game:

        def why(path):
            return [(w["frame"], w["system"], w["code"], w["new"]) for w in game.why(entity=1, path=path)["writes"]]

        assert why("Health.hp") == [
            (7, "Poison", "health.hp -= 5", 0),
            (3, "Poison", "health.hp -= 5", 5),
            (0, None, "hero = esper.create_entity(Health(10))", 10),
        ]
        assert why("alive")[0] == (7, "Poison", "esper.delete_entity(entity)", False)
        assert why("Shield")[-1] == (5, None, "esper.add_component(hero, Shield())", {})
        assert [(hit["frame"], hit["system"]) for hit in game.when("Health.hp == 5")["hits"]] == [(3, "Poison")]
        assert game.retry()["outcome"] == "still_fails"
        script.write_text(GAME.replace("100 / len", "100 * len"))
        assert game.retry() == {"outcome": "fixed", "changed": ["Report.process"], "crash": None, "reason": None}


LATE_FIELDS = """\
import esper

class Hunger:
    level = 0

    def __init__(self):
        self.meal = "none yet"

class Starve(esper.Processor):
    def process(self, turn):
        for _, hunger in esper.get_component(Hunger):
            if turn in (3, 6):
                hunger.level += 1
                hunger.since = turn
                hunger.meal = turn

esper.create_entity(Hunger())
esper.add_processor(Starve())
for turn in range(10):
    esper.process(turn)
"""


def test_a_field_that_is_first_set_late_in_the_run_is_found(record, tmp_path):
    script = tmp_path / "game.py"
    script.write_text(LATE_FIELDS)
    with replay(record(script), tmp_path) as game:
        game.seek(frame=9)
        for path, code in (("Hunger.level", "hunger.level += 1"), ("Hunger.since", "hunger.since = turn")):
            assert [(w["frame"], w["code"]) for w in game.why(entity=1, path=path)["writes"]] == [(6, code), (3, code)]
            assert game.series(entity=1, path=path)["frames"][0] == 4
        for where in ("Hunger.level == 2", "Hunger.since > 3", "Hunger.meal > 3"):
            assert [(hit["frame"], hit["system"]) for hit in game.when(where)["hits"]] == [(6, "Starve")], where
