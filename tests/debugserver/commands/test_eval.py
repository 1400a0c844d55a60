import sys

import pytest

from debugserver import CommandError


@pytest.fixture
def game(serve):
    with serve(allow_eval=True).client() as game:
        yield game


def test_eval_is_off_unless_the_game_allows_it(world, live):
    assert "allow_eval=True" in live.refusal("eval", "world.push_state('pause')")["message"]
    assert world.peek_state() == "game"


def test_eval_gives_the_last_value_and_what_was_printed(game):
    assert game.eval("print('hi')\nn = len(world)\n[n * k for k in (1, float('inf'))]") == {
        "value": [3, {"$float": "inf"}],
        "output": "hi\n",
    }
    assert game.eval("n += 1") == game.eval("") == {"value": None, "output": ""}
    assert game.eval("n")["value"] == 4


@pytest.mark.parametrize(("code", "named"), [("print('a'); 1/0", "ZeroDivisionError"), ("1 +", "SyntaxError")])
def test_failing_code_gives_its_traceback_and_restores_the_output(game, code, named):
    stdout = sys.stdout
    with pytest.raises(CommandError, match=named) as failure:
        game.eval(code)
    assert (failure.value.kind, sys.stdout) == ("command_failed", stdout)
    assert "<eval>" in failure.value.data["traceback"]


def test_eval_sees_the_scripts_globals_as_they_are_now(game, monkeypatch):
    for score in (1, 2):
        monkeypatch.setattr(sys.modules["__main__"], "score", score, raising=False)
        assert game.eval("[score, (lambda: score)(), len('a')]")["value"] == [score, score, 1]
    with pytest.raises(CommandError, match="NameError"):
        game.eval("scoer")
