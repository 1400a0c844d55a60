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


@pytest.mark.parametrize("line", ["wait state=game timeout=0", "push nowhere"])
def test_a_script_stops_at_the_first_failure_and_names_its_line(world, game, run, tmp_path, line):
    outcome = run(f"# \f\u2028\npush pause\n\n{line}\npop\n")
    assert outcome.status == 1
    assert outcome.err.startswith(f"{tmp_path / 'my script.tecs'}:4: ")
    assert [result["top"] for result in json.loads(outcome.out)] == ["pause"]
    assert world.list_states() == ["game", "pause"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("unfreez", "Did you mean 'unfreeze'?"),
        ("entities limt=2", "Did you mean 'limit'?"),
        ("preview psuh pause", "Did you mean 'push'?"),
        ("step 0", "cannot be '0'"),
        ("step many", "a whole number"),
        ("push", "needs the param"),
        ('push "pause', "never closed"),
    ],
)
def test_a_fault_in_writing_the_last_line_is_refused_before_the_first_runs(world, game, run, line, said):
    outcome = run(f"push pause\n{line}")
    assert (outcome.status, world.list_states()) == (2, ["game"])
    assert "script.tecs:2: " in outcome.err
    assert said in outcome.err


@pytest.mark.parametrize(
    "script", ["step 5\nstep\n", "unfreeze\nwait pause timeout=0.1", "unfreeze\nwait game\nstates"]
)
def test_a_game_that_stops_on_an_error_fails_a_strict_script_and_warns_in_another(world, game, run, script):
    world.add_system(lambda dt, world: 1 / 0, name="divide")
    lenient, strict = (
        run("breakpoint.add error\n" * first + script, *flags) for first, flags in [(1, []), (0, ["--strict"])]
    )
    assert lenient.status == ("timeout" in script)
    assert "warning: The game stopped on an error" in lenient.err
    assert strict.status == 1
    assert "ZeroDivisionError" in strict.err


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_script_in_another_encoding_is_refused_before_any_of_it_runs(world, game, run, encoding):
    outcome = run(("push pause\n" + "#\n" * 10_000 + SCRIPT).encode(encoding))
    assert outcome.status == 2
    assert "is not UTF-8" in outcome.err
    assert world.list_states() == ["game"]


def test_exported_edits_run_whether_they_were_saved_or_redirected(game, cli, run, tmp_path):
    cli("set", "player", "Health.hp", "7")
    cli("edits.export", "--output", str(tmp_path / "saved.tecs"))
    for script in (cli("edits.export").out, (tmp_path / "saved.tecs").read_bytes()):
        cli("set", "player", "Health.hp", "1")
        assert run(script).json() == [{"previous": 1}]
        assert cli("entity", "player").json()["values"]["Health"] == {"hp": 7}


@pytest.mark.parametrize("content", [b"import tecs\n", b"\x94\xa4tecs\xcd", b"push pause\n"])
def test_an_export_overwrites_another_export_and_nothing_else(game, cli, tmp_path, content):
    cli("set", "player", "Health.hp", "7")
    path = tmp_path / "saved.tecs"
    assert [cli("edits.export", "--output", str(path)).status for _ in range(2)] == [0, 0]
    path.write_bytes(content)
    assert "would overwrite" in cli("edits.export", "--output", str(path)).err
    assert path.read_bytes() == content


def test_a_missing_script_is_bad_usage_even_with_no_game(cli):
    outcome = cli("run", "missing.tecs")
    assert outcome.status == 2
    assert "Cannot read missing.tecs" in outcome.err
