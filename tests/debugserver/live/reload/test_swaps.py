"""What `reload` can change."""

import gc
import traceback

import pytest

import tecs


def test_a_system_and_a_method_change_and_the_objects_made_before_still_match(project):
    game = project.start("""
        from dataclasses import dataclass
        @dataclass(slots=True)
        class Health:
            hp: int = 10
            def hurt(self):
                self.hp -= 1
        def poison(dt, world):
            for _, health in world.query(Health):
                health.hurt()
    """)
    world, health = tecs.World(), game.Health()
    world.spawn(health)
    world.add_system(game.poison)
    world.step()
    project.edit("-= 1", "-= 2")
    assert project.reload("health.hurt()", "health.hurt(); health.hurt()") == ["Health.hurt", "poison"]
    world.step()
    assert health.hp == 5
    assert isinstance(health, game.Health)
    assert project.reload() == []


KINDS = """
import functools
def logged(function):
    def wrapper():
        return function()
    return wrapper
def make(base):
    def closure():
        return base + 100
    return closure
class Thing:
    @property
    def size(self):
        return 100
    @size.setter
    def size(self, value):
        self.kept = value + 100
    @staticmethod
    def static():
        return 100
    @classmethod
    def of_class(cls):
        return 100
    def __private(self):
        return 100
    class Inner:
        def __call__(self):
            return 100
@logged
def decorated():
    return 100
@functools.cache
def cached():
    return 100
def counted():
    yield 100
def local_class():
    class Local:
        def method(self):
            return 100
    return Local().method
def through_setter():
    thing.size = 0
    return thing.kept
if True:
    def conditional():
        return 100
thing = Thing()
held = [make(0), decorated, cached, Thing.static, Thing.of_class, thing._Thing__private, Thing.Inner(), conditional]
held += [lambda: 100, lambda: thing.size, lambda: next(counted()), (lambda: lambda: 100)(), through_setter]
held.append(local_class())
"""


def test_every_kind_of_function_changes_wherever_it_is_held_and_does_so_again(project):
    game = project.start(KINDS)
    for old, new in ((100, 200), (200, 300), (300, 100)):
        assert {function() for function in game.held} == {old}
        project.edit("import functools", "\n\nimport functools")
        project.reload(str(old), str(new))
        assert {function() for function in game.held} == {new}


def test_lambdas_on_one_line_keep_their_places(project):
    game = project.start("def make():\n    return {'a': lambda: 1, 'b': lambda: 2, 'c': lambda: 1}\n")
    table = game.make()
    project.reload("lambda: 1, 'b': lambda: 2", "lambda: 2, 'b': lambda: 1")
    assert [function() for function in table.values()] == [2, 1, 1]


def test_a_closure_keeps_its_state_and_may_stop_and_start_using_a_variable(project):
    game = project.start("""
        def make(bonus):
            count = 0
            def bump():
                nonlocal count
                count += 1 + bonus
                return count
            return bump
    """)
    bump = game.make(10)
    assert bump() == 11
    project.reload("1 + bonus", "2")
    assert (bump(), game.make(10)()) == (13, 2)
    gc.collect()
    project.reload("+= 2", "+= bonus")
    assert bump() == 23


def test_methods_come_and_go_and_may_begin_to_use_super(project):
    game = project.start("""
        class Base:
            def name(self): return "base"
            def sound(self): return "..."
            def legs(self): return 2
        class Dog(Base):
            def name(self): return "dog"
            def legs(self): return 4
    """)
    dog = game.Dog()
    name = dog.name
    project.edit('return "dog"', 'return super().name() + " dog"')
    new = "def sound(self, __end='!'): return super().sound() + self.__bark + __end\n"
    new += "    @property\n    def __bark(self): return 'woof'"
    assert set(project.reload("def legs(self): return 4", new)) == {"Dog.name", "Dog.sound", "Dog.__bark", "Dog.legs"}
    assert (name(), dog.sound(), dog.legs()) == ("base dog", "...woof!", 2)


def test_new_functions_classes_imports_and_constants_work_and_can_change_later(project):
    game = project.start("def area():\n    return 0\n", shapes="SIDES = 3\n")
    new = """import math
from shapes import SIDES
TURN = math.radians(180)
class Circle:
    def radius(self):
        return math.floor(2.5)
def half(value=TURN):
    return value / 2
def area():
    return Circle().radius() * half() * SIDES
"""
    area = game.area
    assert project.reload("def area():\n    return 0\n", new) == ["TURN", "Circle", "half", "area"]
    assert area() == pytest.approx(3 * 3.14159)
    project.edit("2.5", "4.5")
    assert project.reload("value / 2", "value") == ["Circle.radius", "half"]
    assert area() == pytest.approx(12 * 3.14159)


def test_a_new_system_is_added_once_by_its_decorator(project):
    game = project.start("import tecs\nworld = tecs.World()\nran = []\n")
    project.reload("ran = []\n", "ran = []\n@world.system\ndef note(dt, world):\n    ran.append(1)\n")
    game.world.step()
    assert game.ran == [1]


def test_a_constant_reaches_its_copies_and_what_was_derived_from_it_but_not_state(project):
    game = project.start(
        """
        from dataclasses import dataclass
        import settings
        from settings import *
        from settings import WIDTH as W
        MIDDLE = settings.WIDTH // 2
        x = WIDTH // 2
        @dataclass
        class Wall:
            length: int = WIDTH
            LIMIT = WIDTH + 1
        @dataclass
        class Gate(Wall):
            is_open: bool = False
        def clamp(limit=WIDTH, seen=[]):
            seen.append(limit)
            return seen
        """,
        settings="import pygame\nWIDTH, HEIGHT = 800, 600\nSIZE = pygame.Vector2(WIDTH, HEIGHT)\n",
    )
    game.x, before = 17, game.Wall()
    game.clamp()
    project.edit("SIZE =", "def helper(): return 1\nSIZE =", "settings")
    assert project.reload("800", "100", "settings") == ["WIDTH", "HEIGHT", "helper"]
    assert (game.WIDTH, game.W, game.MIDDLE, game.SIZE.x, game.Wall.LIMIT) == (100, 100, 50, 100, 101)
    assert (game.Wall().length, game.Gate().length, game.clamp(), game.helper()) == (100, 100, [800, 100], 1)
    assert (game.x, before.length) == (17, 800)


def test_a_signature_and_a_fields_default_can_change(project):
    game = project.start("""
        from dataclasses import dataclass
        @dataclass
        class Body:
            mass: float = 0.0
        def hit(damage=1):
            return damage
    """)
    project.edit("0.0", "2.0")
    project.reload(
        "(damage=1):\n    return damage", "(damage=2, bonus=3, *, times=4):\n    return damage + bonus * times"
    )
    assert (game.hit(), game.Body().mass) == (14, 2.0)


def test_a_traceback_gives_the_true_line_of_a_function_that_only_moved(project):
    game = project.start("def fail():\n    return 1 / 0\n")
    assert project.reload("def fail", '"""A game."""\n\n# It fails.\ndef fail') == []
    project.edit("def fail", "\n\n\ndef fail")
    with pytest.raises(ZeroDivisionError) as caught:
        game.fail()
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.lineno, last.line) == (5, "return 1 / 0")


def test_a_file_saved_with_a_bom_and_crlf_works_like_a_clean_one(project):
    game = project.start("def text():\n    return '''é\n'''\n")
    project.path().write_bytes("\ufeffdef text():\r\n    return '''é\r\n'''\r\n".encode())
    assert project.reload() == []
    project.path().write_bytes("\ufeffdef text():\r\n    return '''ü\r\n'''\r\n".encode())
    assert (project.reload(), game.text()) == (["text"], "ü\n")


def test_a_game_that_froze_the_collector_is_reloaded_too(project):
    game = project.start("def answer():\n    return 1\n")
    gc.freeze()
    project.reload("1", "2")
    assert game.answer() == 2


def test_a_module_from_outside_the_games_folder_is_not_read(project, tmp_path_factory, monkeypatch):
    library = tmp_path_factory.mktemp("elsewhere") / "far_library.py"
    library.write_text("def answer():\n    return 1\n")
    monkeypatch.syspath_prepend(library.parent)
    game = project.start("from far_library import answer\n")
    library.write_text("def answer():\n    return 2\n")
    assert (project.reload(), game.answer()) == ([], 1)


def test_a_lambda_changes_wherever_it_stands(project):
    game = project.start("""
        kept = []
        def keep(function):
            kept.append(function)
            return lambda decorated: decorated
        @keep(lambda: 100)
        class Thing:
            pass
        @keep(lambda: 101)
        def act(choose=lambda: 102):
            return choose()
    """)
    project.reload(": 10", ": 20")
    assert [*(each() for each in game.kept), game.act()] == [200, 201, 202]


def test_a_function_that_has_only_moved_is_not_listed_and_the_collector_runs_on(project):
    game = project.start("def first():\n    return 1\ndef second():\n    return 2\n")
    assert project.reload("return 1", "one = 1\n    return one") == ["first"]
    assert game.second.__code__.co_firstlineno == 4
    assert gc.isenabled()
