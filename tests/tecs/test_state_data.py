from dataclasses import dataclass, field

import pytest

import tecs
from tecs import runif
from tests.tecs.parts import heard


@dataclass
class Level:
    number: int
    found: list[str] = field(default_factory=list)


def with_states(world):
    for name in ("level", "dialog"):
        world.create_state(name)
    return world


def test_hooks_see_their_own_entrys_data(world):
    seen = []

    def look(world):
        seen.append(world.state_data())

    world.create_state("level", on_enter=look, on_blur=look, on_focus=look, on_exit=look)
    world.push_state("level", data=1)
    world.push_state("level", data=2)
    world.switch_state("level", data=3)
    assert world.state_data("level") == 3
    world.pop_state()
    world.pop_state()
    assert seen == [1, 1, 2, 2, 3, 3, 1, 1]
    assert world.state_data() is world.state_data("level") is None
    with pytest.raises(tecs.UnknownStateError):
        world.state_data("levle")


def test_a_result_reaches_the_state_below(world):
    with_states(world).push_state("level")
    events = heard(world, tecs.StateFocus)
    world.push_state("dialog")
    world.pop_state(result=["yes"])
    assert events == [tecs.StateFocus("level", "dialog", ["yes"])]


@pytest.mark.parametrize("in_memory", [False, True])
def test_saves_and_checkpoints_hold_the_data(world, in_memory):
    with_states(world).push_state("level", data=Level(3, ["key"]))
    world.push_state("dialog", data={"text": "Sure?"})
    saved = world.checkpoint() if in_memory else world.save_snapshot()
    for _ in range(2):
        world.state_data("level").found.append("orb")
        world.pop_state()
        world.restore(saved) if in_memory else world.load_snapshot(saved)
        assert (world.state_data("level"), world.state_data()) == (Level(3, ["key"]), {"text": "Sure?"})


def test_another_world_must_know_the_class_of_the_data(world):
    with_states(world).push_state("level", data=Level(3))
    other = with_states(tecs.World())
    with pytest.raises(tecs.SnapshotError, match="Level"):
        other.load_snapshot(world.save_snapshot())
    other.register(Level)
    other.load_snapshot(world.save_snapshot())
    assert other.state_data() == Level(3)


@pytest.mark.parametrize(("timer", "expected"), [(runif.after, [6, 13]), (runif.every, [6, 9, 13])])
def test_a_states_timer_starts_again_when_the_state_is_entered(world, timer, expected):
    fired = []
    with_states(world).add_system(lambda dt, world: fired.append(world.frame), run_if=timer(3, state="level"))
    moves = {
        4: lambda: world.push_state("level"),
        5: lambda: [world.push_state("dialog"), world.pop_state()],
        11: lambda: world.switch_state("level"),
    }
    for frame in range(15):
        moves.get(frame, list)()
        world.update(1)
    assert fired == expected
