import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tecs
from tests.debugserver.harness import Enemy, Position, eventually


def test_a_pipe_gets_one_json_document_unless_a_table_is_asked_for(game, cli):
    assert cli("push", "pause").json()["stack"] == ["game", "pause"]
    assert cli("--json", "states").json() == cli("states", "--json").json()
    assert cli("states", "--table").out.split("\n")[2].split()[:2] == ["top", "pause"]


def test_words_that_start_with_a_dash_are_values(game, cli):
    assert cli("set", "player", "Position.x", "-1e3").status == 0
    first = cli("entities", "Position", "null", "Position", "-Position.x").json()["entities"]
    assert [row["values"]["Position"]["x"] for row in first] == [2, 1, -1000]
    assert cli("set", "--", "player", "Position.x", "--json").status == 1


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["push", "puase"], 1, "Did you mean 'pause'?"),
        (["entities", "Helth"], 1, "Did you mean 'Health'?"),
        (["wait", "pause", "timeout=0"], 1, "pause"),
        (["eval", "1 / 0"], 1, "Traceback"),
        (["psuh", "pause"], 2, "Did you mean 'push'?"),
        (["help", "psuh"], 2, "Did you mean 'push'?"),
        (["entities", "limt=2"], 2, "Did you mean 'limit'?"),
        (["entities", "limit=-1"], 2, "limit"),
        (["entities", "--limit", "2"], 2, "name=value"),
        (["push"], 2, "Usage: push STATE"),
        ([], 2, "Give a command"),
        (["--wait", "nan", "info"], 2, "not a number of seconds"),
        (["--url", "asteroids", "info"], 2, "--game"),
        (["--game", "a", "--url", "ws://127.0.0.1", "info"], 2, "not allowed with"),
        (["list", "all"], 2, "takes no params"),
        (["spawn", "'{Enemy:", "{},", "Health:", "{}}'"], 2, r'"{\"Health\": '),
        (["entities", "where='Enemy'"], 1, "cmd.exe"),
        (["spawn", "{Enemy: {}}"], 2, r'"{\"name\": 1}"'),
        (["states", "--output", "states.png"], 2, "--output saves"),
        (["states", "--strict"], 2, "is for `run`"),
        (["watch"], 2, "needs a command"),
        (["watch", "states", "hz=often"], 2, "'hz' takes a number"),
        (["--game", "asteriods", "info"], 3, "Did you mean 'asteroids'?"),
        (["--game", "other", "help"], 3, "No game named"),
    ],
)
def test_a_failure_has_its_exit_status_and_goes_to_stderr_alone(game, cli, words, status, said):
    outcome = cli(*words)
    assert (outcome.status, outcome.out) == (status, "")
    assert said in outcome.err


def test_with_no_game_commands_fail_but_list_and_help_work(cli):
    assert cli("states").status == 3
    assert f"Looked in {os.environ['TECS_RUNTIME_DIR']}" in cli("states").err
    assert cli("list").json() == []
    assert "no game was reached" in cli("help", "all").out
    assert "Usage: tecs-debug push STATE" in cli("help", "push").out
    assert "--wait SECONDS" in cli("-h").out


def test_list_gives_what_url_and_game_take(game, cli):
    assert cli("list").json() == [{"name": "asteroids", "pid": os.getpid(), "url": game.url}]
    assert game.url in cli("list", "--table").out
    assert cli("--url", game.url, "info").json()["name"] == cli("--game=asteroids", "info").json()["name"]


def test_help_covers_a_games_own_commands(game, cli):
    @game.command
    def heal(amount: int = 10) -> int:
        """Heal the player."""
        return amount

    assert "Heal the player." in cli("help", "all").out
    assert ("heal" in (common := cli("help").out), len(common.splitlines()) < 24) == (True, True)
    assert "amount  (integer; default 10)" in cli("heal", "--help").out
    assert cli("help", "heal", "--json").json()["params"][0]["name"] == "amount"
    assert cli("heal", "3").json() == 3


def test_a_games_own_command_gets_nothing_that_is_meant_for_the_built_in_of_that_name(game, cli, tmp_path):
    for name in ("screenshot", "retry", "why"):
        game.command(lambda: {"png": "mine"}, name=name, read_only=True)
        assert cli(name, "--table") == (0, "png  mine\n", "")
    outcome = cli("screenshot", "--output", str(tmp_path / "shot.png"))
    assert (outcome.status, "tecs.screenshot" in outcome.err, (tmp_path / "shot.png").exists()) == (2, True, False)
    assert "no window" in cli("tecs.screenshot").err
    assert cli("tecs.states", "--table") == cli("states", "--table")


def test_wait_covers_a_command_that_a_starting_game_has_yet_to_add(server, play, cli):
    asked = threading.Event()
    server.on_request = asked.set
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(cli, "--wait", "60", "greet")
        eventually(lambda: asked.is_set() or outcome.done())
        server.command(lambda: "hello", name="greet")
        play()
        assert outcome.result().json() == "hello"


@pytest.fixture
def crowd(world):
    world.spawn_many(2_500, Position(), Enemy)


def test_all_fetches_every_page(crowd, game, cli):
    assert len(cli("entities").json()["entities"]) == 100
    page = cli("--all", "entities", "Enemy", "offset=2").json()
    assert len({row["id"] for row in page["entities"]}) == page["total"] - 2 == 2_500


def test_all_fetches_a_whole_ring(game, cli):
    for number in range(250):
        logging.getLogger("game").warning("%d", number)
    records = cli("--all", "logs", "limit=60").json()["records"]
    assert [record["message"] for record in records] == [str(number) for number in range(250)]


NASTY = "[/red]\x1b]0;title\x07\x9b2J\u202e"


@pytest.fixture
def nasty(world):
    world.create_state(NASTY)
    world.create_state("42")
    world.push_state(NASTY)
    world.spawn(tecs.Name(NASTY), tecs.EntityKey("nasty"))


def test_a_games_text_is_shown_literally_everywhere(nasty, game, cli):
    def fail():
        raise ValueError(NASTY)

    fail.__doc__ = NASTY
    game.command(fail)
    game.command(lambda: {NASTY: [{NASTY: NASTY}]}, name="nested")
    logging.getLogger("game").warning(NASTY)
    commands = ["states", "entities values=Name", "entity nasty", "logs", "archetypes", "preview pop", "fail", "nested"]
    for command in [*commands, "help all", "help fail", "push 42", "history"]:
        outcome = cli("--table", *command.split())
        shown = outcome.out + outcome.err
        assert r"[/red]\x1b]0;title\x07\x9b2J\u202e" in shown, command
        assert shown.replace("\n", "").isprintable(), command
    assert cli("states").json()["stack"] == ["game", NASTY, "42"]
    assert cli("states").out.strip().isprintable()
