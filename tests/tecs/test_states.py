import sys

import pytest

import tecs
from tecs import Disabled, EntityKey, Hook, Paused, StateBlur, StateEnter, StateExit, StateFocus
from tests.tecs.parts import Enemy, Health, fail, heard, states_of

EVENTS = (StateBlur, StateEnter, StateExit, StateFocus)


def test_a_whole_game_from_hud_to_restart():
    world = tecs.World()
    world.create_state("game", on_enter=lambda w: w.spawn(EntityKey("player")), on_blur="pause", on_focus="resume")
    world.create_state("pause", on_enter=lambda w: w.spawn(EntityKey("menu")))
    world.create_state("dead", on_enter=lambda w: w.spawn(EntityKey("tomb")))
    world.spawn(EntityKey("hud"))

    def after(*transitions):
        for transition in transitions:
            world.pop_state() if transition == "pop" else world.push_state(transition)
        world.update(1 / 60)
        return {key.value + "*" * world.has(entity, Paused) for entity, key in world.query(EntityKey)}

    assert after("game") == {"hud", "player"}
    first = world.by_key("player")
    assert after("pause") == {"hud", "player*", "menu"}
    assert after("pop") == {"hud", "player"}
    assert after("dead") == {"hud", "player*", "tomb"}
    assert after("pop", "pop", "game") == {"hud", "player"}
    assert world.by_key("player") != first
    assert world.list_states() == ["game"]


def test_transitions_take_their_steps_in_order():
    world, log = tecs.World(), []
    for name in "abc":
        hooks = {
            hook: lambda world, step=f"{name}.{hook}": log.append((step, "".join(world.list_states())))
            for hook in ("on_enter", "on_blur", "on_focus", "on_exit")
        }
        world.create_state(name, **hooks)
    for event in EVENTS:
        world.observe(0, event, lambda event: log.append((event, "".join(world.list_states()))))
    world.switch_state("a")
    world.push_state("b")
    world.switch_state("c")
    world.pop_state()
    world.pop_state()
    assert log == [
        *[("a.on_enter", "a"), (StateEnter("a"), "a")],
        *[("a.on_blur", "a"), (StateBlur("a", "b"), "a"), ("b.on_enter", "ab"), (StateEnter("b"), "ab")],
        *[("b.on_exit", "ab"), (StateExit("b"), "ab"), ("c.on_enter", "ac"), (StateEnter("c"), "ac")],
        *[("c.on_exit", "ac"), (StateExit("c"), "ac"), ("a.on_focus", "a"), (StateFocus("a", "c"), "a")],
        *[("a.on_exit", "a"), (StateExit("a"), "a")],
    ]


def test_spawns_get_the_top_states_tag_unless_told_otherwise(world):
    permanent = world.spawn()
    world.push_state("game")
    world.set(permanent, Enemy)
    entities = [permanent, world.spawn(), world.spawn(state=None), world.spawn(state="pause")]
    world.commit()
    assert [states_of(world, entity) for entity in entities] == [[], ["game"], [], ["pause"]]


def test_set_state_carries_a_player_to_the_next_level_only_before_the_transition(world):
    world.push_state("game")
    early, late = world.spawn(Health(), Paused), world.spawn()
    world.set_state(early, "pause")
    world.switch_state("pause")
    world.set_state(late, "pause")
    world.commit()
    assert (states_of(world, early), world.has(early, Paused), world.is_alive(late)) == (["pause"], True, False)


def test_pushing_pause_twice_and_popping_once_leaves_the_game_paused(world):
    world.push_state("game")
    entity = world.spawn()
    world.push_state("pause")
    world.push_state("pause")
    world.pop_state()
    world.commit()
    assert (world.peek_state(), world.has(entity, Paused)) == ("pause", True)


def test_a_policy_covers_what_was_spawned_before_it_and_nothing_after(world):
    world.push_state("game")
    old = world.spawn(Disabled)
    world.pop_state()
    world.push_state("game")
    before = world.spawn()
    world.push_state("pause")
    after = world.spawn(state="game")
    world.commit()
    assert (world.is_alive(old), world.has(before, Paused), world.has(after, Paused)) == (False, True, False)


def test_resume_clears_a_pause_that_the_game_set(world):
    world.push_state("game")
    entity = world.spawn(Paused)
    world.push_state("pause")
    world.pop_state()
    world.commit()
    assert not world.has(entity, Paused)


@pytest.mark.parametrize(("on_exit", "survives"), [(None, True), (print, True), (Hook("despawn", print), False)])
def test_on_exit_decides_whether_entities_survive(world, on_exit, survives):
    world.create_state("level", on_exit=on_exit)
    world.push_state("level")
    entity = world.spawn()
    world.pop_state()
    world.commit()
    assert world.is_alive(entity) is survives


def test_a_hook_applies_its_action_before_its_function(world):
    world.create_state("level", on_blur=Hook(apply="disable", call=lambda world: world.remove(spared, Disabled)))
    world.push_state("level")
    spared, other = world.spawn(), world.spawn()
    world.push_state("pause")
    world.commit()
    assert world.query(Disabled).entities() == [other]


def test_what_an_exit_spawns_does_not_leak(world):
    world.create_state("level", on_exit=Hook("despawn", lambda w: (w.spawn(), w.spawn(Enemy, state=None))))
    world.observe(0, StateExit, lambda event: world.spawn())
    world.push_state("level")
    world.pop_state()
    world.commit()
    assert len(world) == len(world.query(Enemy)) == 1


def test_bad_requests_are_refused_before_anything_happens(world):
    events = heard(world, *EVENTS)
    with pytest.raises(tecs.EmptyStackError):
        world.pop_state()
    world.push_state("game")
    for request in (world.push_state, world.switch_state, lambda name: world.spawn(state=name)):
        with pytest.raises(
            tecs.UnknownStateError, match=r"'puase'. Did you mean 'pause'\? Created states: game, pause"
        ):
            request("puase")
    with pytest.raises(tecs.DuplicateStateError):
        world.create_state("game")
    assert (events, world.list_states()) == ([StateEnter("game")], ["game"])


@pytest.mark.parametrize(
    "hooks", [{"on_blur": "puase"}, {"on_enter": "pause"}, {"on_exit": 3}, {"on_focus": Hook(call=lambda: None)}]
)
def test_a_bad_hook_is_refused_when_the_state_is_created(world, hooks):
    with pytest.raises(tecs.ArgumentError, match=next(iter(hooks))):
        world.create_state("level", **hooks)
    world.create_state("level")


@pytest.mark.parametrize("name", ["boss room", "[/red]", "42", "Health", "a\0b"])
def test_any_text_names_a_state(world, name):
    tag = world.create_state(name)
    world.push_state(name)
    entity = world.spawn(Health())
    world.load_snapshot(world.save_snapshot())
    assert world.query(include=[tag]).entities() == [entity]


def test_a_nested_request_finishes_the_transition_in_progress_first(world):
    stacks = []
    world.create_state("level", on_exit=lambda w: (w.push_state("pause"), stacks.append(w.list_states())))
    world.push_state("game")
    world.push_state("level")
    events = heard(world, *EVENTS)
    world.pop_state()
    assert events == [StateExit("level"), StateFocus("game", "level"), StateBlur("game", "pause"), StateEnter("pause")]
    assert stacks == [["game", "pause"]]


def test_every_observer_sees_whole_transitions_in_order(world):
    world.observe(0, StateEnter, lambda event: event.state == "game" and world.push_state("pause"))
    events = heard(world, StateEnter)
    world.push_state("game")
    assert events == [StateEnter("game"), StateEnter("pause")]


@pytest.mark.parametrize("nested", [32, 33])
def test_more_than_32_nested_requests_are_a_loop(world, nested):
    world.create_state("again", on_enter=lambda w: len(w.list_states()) <= nested and w.push_state("again"))
    if nested > 32:
        with pytest.raises(tecs.TransitionLoopError):
            world.push_state("again")
    else:
        world.push_state("again")
    world.pop_state()
    assert len(world.list_states()) == 32


def test_a_hook_that_raises_does_not_abandon_the_transition(world):
    world.create_state("level", on_blur=Hook("pause", fail))
    world.observe(0, StateBlur, lambda event: 1 / 0)
    world.push_state("level")
    entity, events = world.spawn(), heard(world, StateEnter)
    with pytest.raises(ValueError, match="planted") as raised:
        world.push_state("pause")
    world.commit()
    assert "on_blur of state 'level'" in raised.value.__notes__[0]
    assert (events, world.has(entity, Paused)) == ([StateEnter("pause")], True)


def test_an_error_goes_to_the_caller_of_its_own_transition(world):
    returned = []
    world.create_state("level", on_enter=lambda w: returned.append(w.push_state("pause")))
    world.observe(0, StateEnter, lambda event: event.state == "level" and fail())
    with pytest.raises(ValueError, match="planted"):
        world.push_state("level")
    assert (returned, world.list_states()) == ([None], ["level", "pause"])


def test_an_exit_request_is_not_lost_behind_an_error(world):
    world.create_state("quit", on_enter=fail)
    world.observe(0, StateEnter, lambda event: sys.exit())
    with pytest.raises(SystemExit):
        world.push_state("quit")
