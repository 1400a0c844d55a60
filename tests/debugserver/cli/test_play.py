"""`tecs-play` runs a program as `python` does, and gives its world a server."""

import os
import sys

import pytest

from debugserver import connect_sync
from debugserver.cli.play.arguments import parse
from debugserver.recording.file import folders, runs
from debugserver.recording.file.summary import read_summary
from tests.debugserver.recording.studio import PLAY, Studio

REPORT = """
import os, sys
import select as own
print(sys.argv, sys.path[0], __name__, __file__, __spec__ and __spec__.name, input(), hasattr(own, "select"))
print(sorted(name for name in os.environ if "HASH" in name or "RELAUNCH" in name))
class Broken:
    open(sys.argv[1]) if sys.argv[1] == "missing" else sys.exit(3)
"""
LEVELS = """
import tecs, time
for level in (1, 2):
    world = tecs.World()
    world.spawn(tecs.EntityKey(f"level{level}"))
    while len(world) < 2:
        world.update(0.1)
        time.sleep(0.002)
    print(level, world.frame)
"""
UNCLOSED = """
import queue, signal, pygame
class Log:
    __slots__ = ["file"]
    def __init__(self, name):
        self.file = open(name, "w")
        self.file.write("kept")
    def __del__(self):
        print("ended")
logs = {Log("global.txt")}
queue.SimpleQueue().put(logs)
signal.signal(signal.SIGINT, lambda *_: logs)
pygame.time.Clock().tick()
"""
UNCLOSED_GAMES = {
    "played": UNCLOSED + "import esper; esper.create_entity(Log('part.txt')); esper.process(); esper.process(); 1 / 0",
    "shipped": "import debugserver; debugserver.blackbox(); import tecs"
    + UNCLOSED
    + "world = tecs.World(); world.spawn(Log('part.txt')); world.update(0)",
}


@pytest.mark.parametrize("how", UNCLOSED_GAMES)
def test_files_that_the_game_leaves_open_are_flushed_at_its_exit(tmp_path, how):
    studio = Studio(tmp_path, game=UNCLOSED_GAMES[how])
    assert "ended" in studio.run(*PLAY if how == "played" else [sys.executable], "game.py").stdout
    assert [file.read_text() for file in studio.folder.glob("*.txt")] == ["kept", "kept"]


@pytest.mark.parametrize("arguments", [("pack/report.py", "missing", "--name", "--", "-m"), ("-m", "pack.report", "x")])
def test_the_game_sees_and_does_what_it_would_under_python(tmp_path, arguments):
    studio = Studio(tmp_path)
    (studio.folder / "pack").mkdir()
    (studio.folder / "pack" / "report.py").write_text(REPORT)
    (studio.folder / "pack" / "select.py").touch()
    plain, played = (studio.run(*start, *arguments, input="typed\n") for start in ([sys.executable], PLAY))
    assert (played.returncode, played.stdout) == (plain.returncode, plain.stdout)
    traceback, _, advice = played.stderr.partition("tecs: ")
    assert traceback == plain.stderr
    [file] = studio.data.glob("runs/report-*/*.replay")
    assert (str(file) in advice and "tecs-replay" in advice) == (plain.returncode == 1)
    assert read_summary(file).header.hash_seed is not None


def test_the_server_follows_a_game_from_world_to_world(tmp_path, monkeypatch):
    studio = Studio(tmp_path, levels=LEVELS)
    monkeypatch.setenv("TECS_RUNTIME_DIR", studio.env["TECS_RUNTIME_DIR"])
    with studio.launch("--frozen", "--name", "quest", "levels.py", frozen=False) as first:
        assert [first.info()[field] for field in ("name", "frame", "frozen")] == ["quest", 0, True]
        first.step(2)
        first.spawn({"Name": {"value": "exit"}})
        while (url := first.child.wait_for_url()) == first.url:
            pass
        with connect_sync(url) as second:
            second.entity("level2")
            second.spawn({"Name": {"value": "exit"}})
        first.child.process.wait(30)
        live = first.child.output().splitlines()
    replayed = studio.replay()
    assert (replayed.lines, replayed.mismatch) == (live, None)


def test_only_the_newest_runs_of_a_game_are_kept(tmp_path):
    names = ["quest-20200101-000000-1.replay", "quest-20200101-000000-2.replay", "quest-20200101-000000-3.replay"]
    for age, name in enumerate([*names, "quest-kept.replay", "other-20200101-000000-1.replay"]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (age, age))
    run = runs.new_run("quest", "quest.py", tmp_path, keep=2)
    assert sorted(os.listdir(tmp_path)) == ["other-20200101-000000-1.replay", names[2], "quest-kept.replay"]
    folders.list_run(tmp_path / names[2], str(tmp_path))
    folders.list_run(run, str(tmp_path))
    assert folders.newest_run(tmp_path) == tmp_path / names[2]
    run.touch()
    assert folders.newest_run(tmp_path) == run
    assert folders.newest_run(tmp_path / "elsewhere") is None


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "SCRIPT"),
        (["nowhere.py"], "nowhere.py"),
        (["--output", __file__, __file__], "would overwrite"),
        (["--output", "x", "--no-record", __file__], "not allowed with"),
    ],
)
def test_a_bad_command_line_is_refused_with_its_cause(capsys, arguments, complaint):
    with pytest.raises(SystemExit, match="2"):
        parse(arguments)
    assert complaint in capsys.readouterr().err
