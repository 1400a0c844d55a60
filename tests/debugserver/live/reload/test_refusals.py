"""What `reload` cannot change it refuses, with the line, having changed nothing."""

import pytest

GAME = """
import enum
from dataclasses import dataclass
import tecs
SPEED = 1
LIVES = 3
score = 0
def answer():
    return 1
@dataclass
class Health:
    hp: int = 10
class Armor(tecs.Packed):
    points: int = LIVES
class Mode(enum.Enum):
    IDLE = 1
class Player:
    def __init__(self):
        self.x = 0
def waves():
    while True:
        yield "orc"
def make(near, far):
    return lambda: near
def move(dt, world):
    helper()
def helper():
    pass
world = tecs.World(seed=1)
world.add_system(move)
shared = Health(3)
world.resources.add(shared)
score += 5
spawner, closure = waves(), make(1, 2)
"""

RESTART, BAD = "needs_restart", "bad_source"
CASES = [
    ("hp: int = 10", "hp: int = 10\n    armor: int = 0", RESTART, "armor: int = 0", "new field"),
    ("    hp: int = 10", "    pass", RESTART, "class Health:", "Health.hp was removed"),
    ("points: int", "points: float", RESTART, "points: float = LIVES", "type of the field"),
    ("LIVES = 3", "LIVES = 4", RESTART, "points: int = LIVES", "Armor.points would change"),
    ("IDLE = 1", "IDLE = 1\n    ANGRY = 2", RESTART, "ANGRY = 2", "new field"),
    ("self.x = 0", "self.x = 0\n        self.y = 0", RESTART, "self.y = 0", "new field y"),
    ("class Player:", "class Player(Health):", RESTART, "class Player(Health):", "bases"),
    ('"orc"', '"bat"', RESTART, 'yield "bat"', "unfinished generator"),
    ("lambda: near", "lambda: far", RESTART, "return lambda: far", "enclose far"),
    ("return lambda: near", "return None", RESTART, "return None", "in use"),
    ("def move(", "def walk(", RESTART, "def walk(dt, world):", "move was removed"),
    ("def helper():\n    pass\n", "", RESTART, "world = tecs.World(seed=1)", "still used"),
    ("def helper", "@staticmethod\ndef helper", RESTART, "def helper():", "redecorated"),
    ("    pass", "    yield", RESTART, "yield", "generator"),
    ("seed=1", "seed=2", RESTART, "world = tecs.World(seed=2)", "no constant"),
    ("score = 0", "score = 100", RESTART, "score = 100", "no constant"),
    ("Health(3)", "Health(4)", RESTART, "shared = Health(4)", "is shared"),
    ("score += 5", "score += 6", RESTART, "score += 6", "already run"),
    ("score += 5", "score += 5\nworld.spawn()", RESTART, "world.spawn()", "already run"),
    ("score += 5", "score += 5\nboss = world.spawn()", RESTART, "boss = world.spawn()", "more than make a constant"),
    ("def helper():", "def helper(:", BAD, "def helper(:", "SyntaxError"),
    ("    pass", "    break", BAD, "break", "SyntaxError"),
    ("score += 5", "score += 5\nimport no_such_module", BAD, "import no_such_module", "ModuleNotFoundError"),
    ("score += 5", "score += 5\n@world.system\ndef more(dt, w): ...\nX = 1 / 0", BAD, "X = 1 / 0", "ZeroDivision"),
]


@pytest.mark.parametrize(("old", "new", "kind", "line", "reason"), CASES, ids=[case[-1] for case in CASES])
def test_an_edit_that_cannot_be_made_spoils_none_of_the_running_game(project, old, new, kind, line, reason):
    game = project.start(GAME)
    before = dict(vars(game))
    project.edit("SPEED = 1", "SPEED = 2")
    project.edit("return 1", "return 2")
    good = project.path().read_text()
    found = project.refusal(old, new)
    assert found[:2] == (kind, line)
    assert reason in found[2]
    assert (vars(game), game.answer(), len(game.world)) == (before, 1, 0)
    assert game.world.add_system(lambda dt, world: None, name="more")

    project.path().write_text(good)
    assert project.reload() == ["SPEED", "answer"]
    assert (game.SPEED, game.answer(), game.score) == (2, 2, 5)


def test_a_file_cut_short_at_any_line_is_refused(project):
    game = project.start(GAME.removesuffix("spawner, closure = waves(), make(1, 2)\n"))
    lines = project.path().read_text().splitlines(keepends=True)
    for count in range(len(lines)):
        project.path().write_text("".join(lines[:count]))
        assert project.refusal()[0] in (RESTART, BAD)
    assert game.answer() == 1


def test_one_bad_file_holds_back_the_others(project):
    game = project.start("import other\ndef answer():\n    return 1\n", other="SPEED = 1\n")
    project.edit("1", "2")
    assert project.refusal("1", "(", "other")[:2] == (BAD, "SPEED = (")
    assert game.answer() == 1


LOOP = """
def main(between_frames):
    def speed():
        return 1
    seen = []
    for _ in range(2):
        between_frames()
        seen.append((speed(), (lambda: "late")()))
    return seen
"""


def test_a_running_loop_cannot_change_but_what_it_defined_earlier_can(project):
    game = project.start(LOOP)
    edits = [("return 2", "return 3"), ("return 1", "\n\n        return 2")]
    assert game.main(lambda: project.reload(*edits.pop())) == [(2, "late"), (3, "late")]


@pytest.mark.parametrize(("old", "new"), [("speed(),", "-speed(),"), ("late", "later")])
def test_an_edit_inside_the_running_loop_is_refused(project, old, new):
    game = project.start(LOOP)
    project.edit(old, new)
    found = []
    game.main(lambda: found.append(project.refusal()))
    kind, line, reason = found[0]
    assert (kind, new in line, "running now" in reason) == (RESTART, True, True)
