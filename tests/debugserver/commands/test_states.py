import inspect
import re

import pytest

import tecs
from debugserver import CommandError


def effect(state, hook, action, entities, call=None):
    return {"state": state, "hook": hook, "action": action, "entities": entities, "call": call}


def warned(game):
    return [(warning["kind"], warning["state"]) for warning in game.states()["warnings"]]


def test_states_lists_every_created_state_with_counts_and_policies(world, game):
    def fade(world): ...

    world.create_state("dead", on_enter=fade, on_exit=tecs.Hook("disable", fade))
    world.spawn(state=None)
    world.set(1, tecs.Paused)
    world.spawn_many(2, tecs.Disabled)
    result = game.states()
    assert (result["stack"], result["top"], result["untagged"], result["warnings"]) == (["game"], "game", 1, [])
    counts = [(each["name"], each["entities"], each["paused"], each["disabled"]) for each in result["states"]]
    assert counts == [("game", 5, 1, 2), ("pause", 0, 0, 0), ("dead", 0, 0, 0)]
    assert result["states"][2]["policies"] == {
        "on_enter": {"action": None, "call": "fade"},
        "on_exit": {"action": "disable", "call": "fade"},
    }


def test_a_transition_gives_the_states_afterwards_and_its_effects(world, game):
    pushed = game.push("pause")
    assert pushed.pop("effects") == [effect("game", "on_blur", "pause", 3)]
    assert pushed == game.states()
    assert (pushed["stack"], pushed["states"][0]["paused"]) == (["game", "pause"], 3)
    world.spawn()
    assert game.pop()["effects"] == [effect("pause", "on_exit", "despawn", 1), effect("game", "on_focus", "resume", 3)]
    switched = game.switch("pause")
    assert (switched["stack"], switched["effects"]) == (["pause"], [effect("game", "on_exit", "despawn", 3)])
    assert (game.pop()["top"], len(world)) == (None, 0)


def test_bad_transitions_are_refused(game, refused):
    for call in (("push", "puase"), ("switch", "puase"), ("preview", "push", "puase")):
        assert "Did you mean 'pause'?" in refused("unknown_state", *call)
    refused("unknown_state", "push", "")
    for params in (["push"], ["pop", "game"], ["jump"]):
        refused("invalid_params", "preview", *params)
    game.pop()
    refused("empty_stack", "pop")
    refused("empty_stack", "preview", "pop")
    assert len(game.history()["events"]) == 1


def test_preview_runs_no_hook_and_agrees_with_the_transition(world, game):
    calls = []
    world.create_state("shop", on_enter=calls.append)
    for action, *state in (("push", "shop"), ("switch", "game"), ("pop",)):
        before, called = game.states(), len(calls)
        effects = game.preview(action, *state)["effects"]
        assert (game.states(), len(calls)) == (before, called)
        assert game.call(action, *state)["effects"] == effects
    # The two entries of `game` share their entities, so none were left to resume.
    assert effects == [effect("game", "on_exit", "despawn", 3), effect("game", "on_focus", "resume", 0)]


def test_a_hook_that_raises_is_reported_and_the_transition_happens(world, game):
    world.create_state("broken", on_enter=lambda world: world.push_state("nowhere"))
    with pytest.raises(CommandError, match="The push happened") as caught:
        game.push("broken")
    assert caught.value.kind == "hook_failed"
    assert "nowhere" in caught.value.data["traceback"]
    assert world.list_states() == ["game", "broken"]
    assert world.has(1, tecs.Paused)


def test_an_observer_that_raises_at_the_barrier_is_a_failed_hook_too(world, game):
    world.observe(1, tecs.OnDespawn, lambda event: 1 / 0)
    with pytest.raises(CommandError, match=r"The pop happened.*ZeroDivisionError"):
        game.pop()
    assert len(world) == 0


def test_leaked_entities_and_duplicate_states_are_warned_of(world, game):
    world.spawn(state="pause")
    assert warned(game) == [("leaked", "pause")]
    game.push("pause")
    assert warned(game) == []
    game.push("pause")
    assert warned(game) == [("duplicate", "pause")]
    result = game.pop()
    assert (result["top"], result["states"][0]["paused"]) == ("pause", 3)


def test_a_pause_that_nothing_undoes_is_warned_of(world, game):
    world.create_state("forgot", on_blur="pause")
    world.create_state("mixed up", on_blur="disable", on_focus="resume")
    world.create_state("right", on_blur="disable", on_focus="enable")
    assert warned(game) == [("never_resumed", "forgot"), ("never_resumed", "mixed up")]


def test_a_focus_function_is_trusted_until_entities_stay_paused(world, game):
    world.create_state("level", on_blur="pause", on_focus=lambda world: None)
    game.push("level")
    world.spawn()
    game.push("pause")
    assert warned(game) == []
    game.pop()
    assert warned(game) == [("never_resumed", "level")]


def test_history_names_the_system_and_line_or_the_client(world, game):
    lines = []

    def pause(world):
        lines.append(inspect.currentframe().f_lineno + 1)
        world.push_state("pause")

    world.create_state("door", on_enter=pause)
    world.add_system(lambda dt, world: world.frame == 1 and pause(world), name="input")
    game.step(2)
    game.pop()
    game.switch("door")
    pause(world)
    events = game.history()["events"]
    assert [(event["seq"], event["frame"], event["kind"], event["state"], event["stack"]) for event in events] == [
        (1, 1, "push", "pause", ["game", "pause"]),
        (2, 2, "pop", "pause", ["game"]),
        (3, 2, "switch", "door", ["door"]),
        (4, 2, "push", "pause", ["door", "pause"]),
        (5, 2, "push", "pause", ["door", "pause", "pause"]),
    ]
    line = f"test_states.py:{lines[0]}"
    causes = [re.sub(r"client \d+", "client", event["cause"]) for event in events]
    assert causes == [f"system input at {line}", "client", "client", f"client at {line}", line]


def test_history_is_a_ring_that_says_what_it_dropped(world, game):
    def seqs(**params):
        result = game.history(**params)
        return [event["seq"] for event in result["events"]], result["dropped"]

    assert seqs() == ([], 0)
    for _ in range(1200):
        world.switch_state("pause")
    assert seqs() == (list(range(201, 1201)), 200)
    assert seqs(limit=2) == ([1199, 1200], 200)
    assert seqs(limit=0) == ([], 200)
    assert seqs(since=500, limit=2) == ([501, 502], 0)
    assert seqs(since=150, limit=1) == ([201], 50)
    assert seqs(since=1200) == seqs(since=2**70) == ([], 0)


def test_a_state_is_given_data_and_answers_with_a_result(world, game, refused):
    answers = []
    world.observe(0, tecs.StateFocus, lambda event: answers.append(event.result))
    assert game.push("pause", {"level": 3})["data"] == [None, {"level": 3}]
    assert game.switch("pause", data=[4])["data"] == game.states()["data"] == [None, world.state_data()] == [None, [4]]
    refused("bad_value", "pop", {"$more": 1})
    assert (game.pop("yes")["data"], answers) == ([None], ["yes"])


def test_a_history_too_large_for_a_reply_says_what_it_left_out(world, game):
    world.create_state(name := "a state with quite a long name")
    for _ in range(1_000):
        world.push_state(name)
    newest, oldest = game.history(), game.history(since=0)
    assert (newest["events"][-1]["seq"], oldest["events"][0]["seq"]) == (1_000, 1)
    assert newest["dropped"] == newest["omitted"] == 1_000 - len(newest["events"]) > 0
    assert oldest["omitted"] == 1_000 - len(oldest["events"]) > oldest["dropped"] == 0
    assert "omitted" not in game.history(since=oldest["events"][-1]["seq"], limit=100)
