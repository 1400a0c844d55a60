import copy
import datetime
import importlib
import itertools
import sys
import types

import pytest

from debugserver.recording.patching.wrapping import Layer, original, when_imported, wrap


def tagging(tag):
    return lambda inner: lambda *args: f"{tag}({inner(*args)})"


@pytest.mark.parametrize("order", list(itertools.permutations([Layer.WINDOW, Layer.BLACK_BOX])))
def test_layers_keep_their_order_and_a_name_bound_early_follows_them(order):
    module = types.ModuleType("m")
    module.show = repr
    undos = {order[0]: wrap(module, "show", order[0], tagging(order[0].name))}
    early = module.show
    undos[order[1]] = wrap(module, "show", order[1], tagging(order[1].name))
    assert early(1) == module.show(1) == "BLACK_BOX(WINDOW(1))"
    assert original(module, "show") is repr
    undos[Layer.WINDOW]()
    assert early(1) == "BLACK_BOX(1)"
    undos[Layer.BLACK_BOX]()
    assert early(1) == "1"
    assert module.show is repr


def test_a_wrapped_method_binds_and_a_wrapped_built_in_does_not():
    class Base:
        def name(self):
            return "base"

    class Game(Base):
        show = repr

    undo = wrap(Game, "name", Layer.MIRROR, tagging("a"))
    wrap(Game, "show", Layer.MIRROR, tagging("b"))
    assert (Game().name(), Base().name(), Game().show(2)) == ("a(base)", "base", "b(2)")
    assert copy.deepcopy(Game.show) is Game.show
    undo()
    assert "name" not in vars(Game)


def test_a_module_is_patched_before_its_importer_sees_it(tmp_path, monkeypatch):
    (tmp_path / "late_module.py").write_text("def value(): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    undo = when_imported("late_module", lambda module: wrap(module, "value", Layer.WINDOW, tagging("late")))
    when_imported("late_module", lambda module: pytest.fail("It was cancelled."))()
    module = importlib.import_module("late_module")
    del sys.modules["late_module"]
    assert module.value() == "late(1)"
    undo()
    assert module.value() == 1


def test_a_class_written_in_c_keeps_its_identity_with_its_methods_wrapped():
    day = datetime.date(2020, 1, 2)
    undos = [wrap(datetime.date, name, Layer.MIRROR, tagging("c")) for name in ("isoformat", "fromisoformat")]
    try:
        assert (day.isoformat(), datetime.date.fromisoformat("2021-03-04")) == ("c(2020-01-02)", "c(c(2021-03-04))")
    finally:
        for undo in undos:
            undo()
    assert datetime.date.fromisoformat(day.isoformat()) == day


def test_what_the_game_puts_in_a_wrappers_place_stays_there():
    module = types.ModuleType("m")
    module.show = repr
    first = wrap(module, "show", Layer.BLACK_BOX, tagging("a"))
    ours = module.show
    module.show = games = lambda value: f"game({ours(value)})"
    second = wrap(module, "show", Layer.WINDOW, tagging("b"))
    assert module.show(1) == "game(a(b(1)))"
    first()
    second()
    assert module.show is games
