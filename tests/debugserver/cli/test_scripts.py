import json

import pytest

SCRIPT = """\
# Pausing pauses.

push pause  # café
wait state=pause "Enemy and Paused" count=2 timeout=0
pop
"""


@pytest.fixture
def run(tmp_path, cli):
    def run(content, *options):
        path = tmp_path / "my script.tecs"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return cli(*options, "run", str(path))

    return run


@pytest.mark.parametrize(
    "saved",
    [SCRIPT, "\ufeff" + SCRIPT.replace("\n", "\r\n").rstrip(), SCRIPT.replace("\n", " \t\r")],
    ids=["clean", "notepad", "carriage returns"],
)
def test_a_script_gives_each_commands_result_however_it_was_saved(game, run, saved):
    pushed, waited, popped = run(saved).json()
    assert (pushed["top"], waited, popped["top"]) == ("pause", {"frame": 0}, "game")


def test_as_tables_each_result_follows_its_line(game, run):
    assert "count=2 timeout=0\nframe  0\n\n> pop\n" in run(SCRIPT, "--table").out


@pytest.mark.parametrize(
    ("line", "status"), [("wait state=game timeout=0", 1), ("push nowhere", 1), ("psuh", 2), ('push "pause', 2)]
)
def test_a_script_stops_at_the_first_failure_and_names_its_line(world, game, run, tmp_path, line, status):
    outcome = run(f"# \f\u2028\npush pause\n\n{line}\npop\n")
    assert outcome.status == status
    assert outcome.err.startswith(f"{tmp_path / 'my script.tecs'}:4: ")
    assert [result["top"] for result in json.loads(outcome.out)] == ["pause"]
    assert world.list_states() == ["game", "pause"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_script_in_another_encoding_is_refused_before_any_of_it_runs(world, game, run, encoding):
    outcome = run(("push pause\n" + "#\n" * 10_000 + SCRIPT).encode(encoding))
    assert outcome.status == 2
    assert "is not UTF-8" in outcome.err
    assert world.list_states() == ["game"]


def test_a_missing_script_is_bad_usage_even_with_no_game(cli):
    outcome = cli("run", "missing.tecs")
    assert outcome.status == 2
    assert "Cannot read missing.tecs" in outcome.err
