"""What the debugger does to a game is part of its run."""

import shutil
from types import SimpleNamespace

import pytest

from debugserver import CommandError
from debugserver.recording.file.summary import read_summary
from tests.debugserver.recording.studio import Studio, lines_of, run_on


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    studio = Studio(tmp_path_factory.mktemp("actions"), "town.py")
    source = studio.folder / "town.py"
    with studio.launch("town.py", "-v") as game:
        game.step(3)
        game.call("record.start", every=2)
        game.set("player", "Purse.gold", 50)
        game.step(5, dt=0.5)
        game.call("snapshot.save", name="rich")
        game.spawn({"Purse": {"gold": 5}})
        game.call("gift", most=100)
        game.call("uptime")
        game.step(6)
        game.rewind(6)
        game.step(4)
        game.call("breakpoint.add", on="push")
        game.speed(3)
        run_on(game, 5)
        game.push("shop")
        assert game.info()["frozen"]
        game.step(1)  # The stack is marked as an update begins.
        game.call("snapshot.load", name="rich")
        game.eval("world.spawn(tecs.Name(str(__import__('random').random())))")
        game.set("player", "Purse.gold", -1)
        game.undo()
        with pytest.raises(CommandError):
            game.set("player", "Purse.silver", 1)
        source.write_text(source.read_text().replace("return 1\n", "return 2\n"))
        assert game.reload()["changed"]
        game.step(2)
        game.call("system.disable", name="earn")
        game.step(2)
        game.call("system.enable", name="earn")
        game.set("player", "Purse.fragile", True)
        with pytest.warns(RuntimeWarning, match="stopped on an error"):
            assert game.step(2)["stopped"]["on"] == "error"
        game.set("player", "Purse.fragile", False)
        game.step(3)
        game.call("leave")
        assert game.child.process.wait(30) == 0
        output = game.child.output()
    shutil.rmtree(studio.folder / "snapshots")
    live = [line for line in lines_of(output) if line[0].isdigit() or line.startswith(("changed", "left"))]
    return SimpleNamespace(studio=studio, live=live)


def test_freezes_steps_edits_a_rewind_a_load_and_a_reload_replay_exactly(run):
    replayed = run.studio.replay()
    assert len(run.live) > 40
    assert replayed.lines == run.live
    assert replayed.mismatch is None
    assert replayed.outcome["verified_to"] == replayed.outcome["frame"]


def test_the_summary_tells_of_them_without_running_anything(run):
    summary = read_summary(run.studio.file)
    assert [mark.data for mark in summary.marks if mark.kind == "stack"] == [["town"], ["town", "shop"], ["town"]]
    assert [mark.text for mark in summary.marks if mark.kind == "stop"] == ["push", "error"]
    assert [mark.kind for mark in summary.marks if mark.kind in ("load", "reload")] == ["load", "load", "reload"]
    assert summary.frames[summary.update_of(8) + 1 :].count(8) == 0
    assert summary.frames.count(8) > 2
    assert summary.end.kind == "exit"


def test_a_strangers_file_runs_no_eval_without_trust(run, tmp_path):
    shutil.copytree(run.studio.data / "sources", tmp_path / "sources")
    elsewhere = {"TECS_DATA_DIR": str(tmp_path)}
    mismatch = run.studio.replay(env=elsewhere).mismatch
    assert "eval" in mismatch["detail"]
    assert "--trust" in mismatch["detail"]
    assert run.studio.replay("--trust", env=elsewhere).lines == run.live
