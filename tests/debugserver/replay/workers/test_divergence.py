"""A game that reads something unrecorded."""

import asyncio
import sys

import pytest

from debugserver import CommandError, connect, testing


def test_two_replays_that_disagree_name_the_system_and_field(record):
    run = record("fickle.py", "process")
    with testing.replay(run.path, run.folder) as game:
        verdict = game.verify()
        found = verdict["divergence"]
        assert (verdict["exact"], found["reason"], found["frame"]) == (False, "nondeterministic", 50)
        assert (found["system"], found["entity"], found["path"]) == ("weather", run.truth[0]["boat"], "Boat.drift")
        assert len(set(found["values"])) == 2
        assert 40 < game.info()["replay"]["verified_to"] <= 50

        def is_refused(*call):
            with pytest.raises(CommandError) as raised:
                game.call(*call)
            return (raised.value.kind, raised.value.data["system"]) == ("diverged", "weather")

        assert is_refused("entity", "boat")
        assert game.seek(50)["frame"] == 50
        assert game.entity("boat")["values"]["Boat"] == {"x": 50, "drift": 0}
        assert is_refused("seek", 51)
        assert is_refused("step")
        assert game.entity("boat")["values"]["Boat"] == {"x": 50, "drift": 0}


def test_a_step_into_what_has_changed_is_refused_and_no_cause_is_made_up(record):
    run = record("fickle.py", "variable", WIND="3")
    with testing.replay(run.path, run.folder, frame=20) as game:
        with pytest.raises(CommandError, match="the cause is not known") as raised:
            game.step(60)
        found = raised.value.data
        assert (found["kind"], found["reason"], found["system"]) == ("diverged", "unknown", None)
        assert "outside()" not in str(raised.value)
        assert 50 <= found["frame"] < 55
        assert game.info()["frame"] <= 50
        assert game.entity("boat")["values"]["Boat"]["drift"] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Without forks it is the stage itself that would hang.")
async def test_a_seek_that_would_never_end_shows_progress_and_can_be_cancelled(record):
    run = record("fickle.py", "stall", WIND="3")
    with testing.replay(run.path, run.folder, frame=20) as opened:
        async with connect(opened.url) as game:
            begun = asyncio.Event()
            seeking = asyncio.create_task(game.call_with_progress("seek", {}, lambda progress: begun.set()))
            await begun.wait()
            seeking.cancel()
            assert (await game.info())["frame"] == 20
            assert (await game.seek(30))["frame"] == 30


def test_outside_cures_it(record):
    run = record("fickle.py", "outside")
    with testing.replay(run.path, run.folder) as game:
        assert game.verify()["exact"]
        assert game.info()["replay"]["crash"] is None
        assert game.entity("boat")["values"]["Boat"]["x"] == run.truth[0]["x"]
