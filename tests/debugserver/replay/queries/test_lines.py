"""`print`, `coverage`, `pixel` and `eval`, on games of each kind."""

import contextlib

import pytest

from debugserver import CommandError, connect_sync, testing
from debugserver.client import running_games
from tests.debugserver.recording.studio import Studio

GAME = '''
import enum, pygame, {engine}
SCALE = 10  # top

class Mode(enum.Enum):
    CALM = 1

class Bat:
    def __init__(self, x):
        self.x, self.mode, self.rect = x, Mode.CALM, pygame.Rect(x, 0, 2, 2)

    def fly(self, by):
        """It flaps."""

        self.x += by  # method
        if self.x < 0:
            self.x = 0  # never

def steps():
    for step in range(10**6):
        yield step  # generator

def unused():
    return 1  # uncalled

def play():
    step = next(counter)
    doubled = [bat.x * 2 for bat in bats]  # comprehension
    seen.append(  # statement
        step,
    )
    bats[0].fly(1)
    bats[1].fly(100)  # far
    screen.fill((0, 0, 9))
    screen.fill((step, 0, 0), (0, 0, 2, 2))
    return doubled

screen = pygame.display.set_mode((8, 8))
bats, counter, seen = [Bat(0), Bat(5)], steps(), []
{setup}
for turn in range(30):
    {update}  # loop
    pygame.display.flip()
'''
ENGINES = {
    "tecs": ("world = tecs.World(); world.add_system(lambda dt, world: play(), name='act')", "world.update(1 / 60)"),
    "esper": (
        "esper.add_processor(type('act', (esper.Processor,), {'process': lambda _: play()})())",
        "esper.process()",
    ),
    "pygame": ("", "pygame.event.get(); play()"),
}


def at(marker):
    return f"game.py:{next(n for n, line in enumerate(GAME.split(chr(10)), 1) if line.endswith(f'# {marker}'))}"


def line(marker):
    return int(at(marker).partition(":")[2])


def studio_for(folder, engine):
    setup, update = ENGINES[engine]
    return Studio(folder, game=GAME.format(engine=engine, setup=setup, update=update))


@contextlib.contextmanager
def replayed(studio, **variables):
    assert studio.play("game.py").returncode == 0
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (studio.env | variables).items():
            patch.setenv(name, value)
        with testing.replay(studio.file, studio.folder) as game:
            yield game


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    with replayed(studio_for(tmp_path_factory.mktemp("lines"), "tecs")) as game:
        yield game


def values(game, *params, **named):
    return [hit["error"] or hit["value"] for hit in game.print(*params, **named)["hits"]]


def refusal(ask):
    with pytest.raises(CommandError) as raised:
        ask()
    return raised.value


@pytest.mark.parametrize(("engine", "forks"), [("tecs", "1"), ("esper", "1"), ("pygame", "1"), ("pygame", "0")])
def test_any_line_of_any_game_can_be_asked(tmp_path, engine, forks):
    with replayed(studio_for(tmp_path, engine), TECS_REPLAY_FORKS=forks) as game:
        hits = game.print(at("method"), "self.x, by", "by == 1", 2)["hits"]
        system = None if engine == "pygame" else "act"
        assert [(hit["frame"], hit["system"], hit["value"]) for hit in hits] == [
            (29, system, [29, 1]),
            (28, system, [28, 1]),
        ]
        assert game.coverage()["files"][0]["missing"] == [line("never"), line("uncalled")]
        drawn = game.pixel(1, 1)
        assert drawn["color"] == [29, 0, 0]
        assert [(each["old"], each["new"], each["locals"]["step"]) for each in drawn["writes"]] == [
            ([0, 0, 9], [29, 0, 0], 29),
            ([28, 0, 0], [0, 0, 9], 29),
        ]
        assert game.eval("bats[0].x * SCALE")["value"] == 300


def test_each_kind_of_line_is_hit_once_each_time_it_runs(game):
    assert values(game, at("generator"), limit=2) == [{"step": 29}, {"step": 28}]
    assert values(game, at("comprehension"), "step", limit=2) == [29, 28]
    assert values(game, at("comprehension"), "step, bat.x", limit=3) == [[29, 2905], [29, 29], [28, 2805]]
    assert values(game, at("statement"), "step", limit=2) == [29, 28]
    assert values(game, at("loop"), "turn", limit=200) == [*range(29, -1, -1)]
    assert values(game, at("top"), "SCALE") == ["NameError: name 'SCALE' is not defined"]
    assert values(game, at("method"), "self.rect.right + by", "self.mode == Mode.CALM and by % 2", 1) == [3]


def test_it_looks_back_from_where_you_stand(game):
    game.seek(7)
    try:
        assert values(game, at("generator"), "step", limit=1) == [6]
        assert game.pixel(0, 0)["color"] == [6, 0, 0]
        assert game.eval("turn")["value"] == 7
    finally:
        game.seek()


def test_a_line_that_never_ran_or_has_no_code_is_explained(game):
    assert game.print(at("never"))["branch"] == {"line": line("never") - 1, "code": "if self.x < 0:", "frame": 29}
    assert game.print(at("uncalled"))["branch"] == {
        "line": line("uncalled") - 1,
        "code": "def unused():",
        "frame": None,
    }
    assert game.print(at("method"), None, "by == 7")["passes"] == 60
    assert refusal(lambda: game.print(f"game.py:{line('method') - 1}")).data["nearest"] == line("method")
    assert "game.py" in str(refusal(lambda: game.print("gaem.py:3")))
    for bad in (lambda: game.print("game.py"), lambda: game.print(at("far"), "a b"), lambda: game.pixel(8, 0)):
        assert refusal(bad).kind == "invalid_params"


@pytest.mark.parametrize(
    "expression",
    [
        "seen.pop()",
        "next(counter)",
        "screen.fill(0)",
        "world.spawn()",
        "bats[0].fly(1)",
        "__import__('random').random()",
    ],
)
def test_a_side_effect_spoils_nothing(game, expression):
    assert refusal(lambda: game.print(at("far"), expression)).kind == "side_effect"
    assert values(game, at("far"), "len(seen), bats[0].x", limit=1) == [[30, 30]]


def test_an_error_or_an_endless_loop_spoils_nothing(game):
    assert values(game, at("far"), "1 // (step - 29)", limit=2)[1] == -1
    assert values(game, at("far"), "__import__('sys').exit(3)", limit=1) == ["SystemExit: 3"]
    assert refusal(lambda: game.print(at("far"), "any(iter(int, 1))")).kind == "timeout"
    game.eval("seen.clear()")
    assert game.eval("len(seen)")["value"] == 30
    assert game.verify()["exact"]


def test_why_leaves_out_systems_and_lines_and_names_callers(game):
    [write] = game.why(path="bats[1].x", limit=1)["writes"]
    assert (write["callers"][0]["function"], write["callers"][0]["line"]) == ("play", line("far"))
    for exclude in ("act", [at("method")]):
        assert [each["new"] for each in game.why(path="bats[1].x", exclude=exclude)["writes"]] == [5]
    assert refusal(lambda: game.why(path="turn", exclude="acct")).kind == "unknown_system"


def test_only_who_started_a_replay_may_run_code_in_it(game):
    [listed] = running_games(game.child._directory)
    with connect_sync(listed.url) as other:
        assert values(other, at("method"), "self.x, Mode.CALM", "by < 5 and count(Name) == 0", 1) == [[29, "CALM"]]
        assert "would run code" in values(other, at("method"), "self.rect.center", limit=1)[0]
        assert "no attribute" in values(other, at("method"), "pygame.display", limit=1)[0]
        for ask in (lambda: other.print(at("far"), "step + 1"), lambda: other.print(at("far"), None, "abs(1)")):
            assert refusal(ask).kind == "not_allowed"
        assert refusal(lambda: other.eval("1")).kind == "not_allowed"


@pytest.mark.parametrize("flags", [[], ["--allow-eval"]])
def test_a_live_game_is_asked_too_and_runs_code_only_with_leave(tmp_path, flags):
    studio = studio_for(tmp_path, "pygame")
    with studio.launch(*flags, "game.py") as live:
        live.step(5)
        assert values(live, at("far"), "step", limit=1) == [4]
        assert live.pixel(0, 0)["color"] == [4, 0, 0]
        with connect_sync(live.past.open()["url"]) as past:
            for each in (live, past):
                if flags:
                    assert values(each, at("far"), "step + 1", limit=1) == [5]
                else:
                    assert refusal(lambda each=each: each.print(at("far"), "step + 1")).kind == "not_allowed"


def test_the_shell_prints_python_and_writes_lcov(tmp_path):
    studio = studio_for(tmp_path, "pygame")
    studio.play("game.py")
    (studio.folder / "game.py").write_text("# Edited since.")
    assert studio.ask("print", at("far"), "step * 2", "limit=1")["hits"][0]["value"] == 58
    assert "class Bat" in studio.ask("source", "game.py")["text"]
    studio.ask("coverage", "--output", "lcov.info")
    lines = (studio.folder / "lcov.info").read_text().splitlines()
    assert {f"DA:{line('never')},0", f"DA:{line('far')},1", "end_of_record"} <= {*lines}
    assert lines[0].startswith("SF:")


def test_systems_says_which_run_if_said_no(tmp_path):
    source = """
import tecs
from tecs import runif
world = tecs.World()
world.create_state("menu"); world.create_state("game"); world.push_state("menu")
world.add_system(lambda dt, w: 0, name="a", run_if=runif.both(runif.in_state("menu"), runif.in_state("game")))
world.add_system(lambda dt, w: 0, name="b", run_if=lambda dt, w: w.frame < 1)
world.add_system(lambda dt, w: 0, name="c", run_if=runif.in_state("menu"))
while True:
    world.update(1 / 60)
"""
    with Studio(tmp_path, game=source).launch("game.py") as game:
        game.step(2)
        assert [each["skipped_by"] for each in game.systems()["systems"]] == [
            "in_state('game')",
            "lambda at game.py:7",
            None,
        ]
