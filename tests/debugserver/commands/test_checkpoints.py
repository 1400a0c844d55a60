"""Recording, rewinding and comparing."""

import gc
import itertools
import time
import tracemalloc
import weakref
from dataclasses import dataclass, field

import numpy as np
import pygame
import pytest

import tecs
from debugserver import CommandError
from tests.debugserver.harness import Boss, Enemy, Health, Position, eventually


@dataclass
class Score:
    points: int = 0


@dataclass
class Body:
    pos: pygame.Vector2
    trail: list = field(default_factory=list)


@dataclass(slots=True)
class Mass:
    kg: float


@pytest.fixture
def walking(world):
    """The player's x is the frame."""

    @world.system
    def walk(dt, world):
        world.get(world.by_key("player"), Position).x += 1


def x_of(game):
    return game.entity("player")["values"]["Position"]["x"]


def test_checkpoints_are_taken_at_once_then_every_so_many_frames_until_stopped(game):
    game.step(3)
    assert game.record.start(every=10)["frames"] == [3]
    assert game.step(20)["recording"]
    assert not game.record.stop()["recording"]
    game.step(20)
    timeline = game.timeline()
    assert timeline["frames"] == [3, 13, 23]
    assert timeline["checkpoints"][0] == {"frame": 3, "entities": 3, "stack": ["game"]}
    assert 0 < timeline["used_mb"] < timeline["budget_mb"] == 256
    freed = game.record.stop(discard=True)
    assert (freed["frames"], freed["used_mb"]) == ([], 0)


def test_a_rewind_goes_to_the_newest_checkpoint_not_after_the_frame_and_freezes(world, game, walking):
    game.record.start(every=10)
    for _ in range(35):
        world.update(0.1)
    info = game.rewind(19)
    assert (info["frame"], info["frozen"], x_of(game)) == (10, True, 10)
    assert game.rewind(1_000)["frame"] == 30


def test_later_checkpoints_and_transitions_stay_until_the_game_runs_again(world, game, walking):
    game.push("pause")
    game.record.start(every=10)
    game.step(10)
    game.pop()
    game.step(20)
    game.rewind(10)
    world.update(0.1)
    timeline = game.timeline()
    assert (timeline["frames"], [each["kind"] for each in timeline["transitions"]]) == ([0, 10, 20, 30], ["pop"])
    game.switch("pause")
    game.step(12)
    timeline = game.timeline()
    assert (timeline["frames"], [each["kind"] for each in timeline["transitions"]]) == ([0, 10, 20], ["switch"])
    game.rewind(20)
    assert game.states()["stack"] == ["game", "pause"]


def test_the_games_own_load_also_abandons_what_lay_ahead(world, game, walking):
    save = world.save_snapshot()
    game.step(5)
    game.record.start(every=5)
    game.step(10)
    world.load_snapshot(save)
    assert game.step(6)["recording"]
    assert game.timeline()["frames"] == [1, 6]


@pytest.mark.parametrize("method", ["rewind", "diff"])
def test_a_frame_that_is_not_recorded_is_refused_with_what_is(world, game, refused, method):
    assert "record.start" in refused("not_recorded", method, 0)
    game.step(40)
    game.record.start(every=10)
    game.step(25)
    game.unfreeze()
    assert "from frame 40 to frame 60" in refused("not_recorded", method, 39)
    assert (world.frame, world.frozen) == (65, False)


def test_an_observer_that_raises_does_not_undo_a_rewind(world, game):
    game.record.start(every=10)
    game.step(5)
    world.observe(0, tecs.SnapshotLoaded, lambda event: 1 / 0)
    with pytest.raises(CommandError, match="rewind happened") as caught:
        game.rewind(0)
    assert (caught.value.kind, world.frame) == ("hook_failed", 0)


def test_recording_does_not_change_how_the_game_goes(world, game):
    @world.system
    def churn(dt, world):
        world.spawn(Position(world.random.random(), 0), Health(world.frame))
        world.despawn(world.random.choice(world.query(Health).entities()))

    start = world.checkpoint()
    game.step(50)
    unrecorded = world.save_snapshot()
    world.restore(start)
    game.record.start(every=1)
    game.step(50)
    game.diff(10, 20)
    assert world.save_snapshot() == unrecorded
    game.rewind(10)
    game.step(40)
    assert world.save_snapshot() == unrecorded


def test_a_long_game_thins_out_its_past_evenly_and_keeps_the_first_and_the_newest(game):
    game.record.start(budget_mb=2, every=1)
    game.step(5_000)
    timeline = game.timeline()
    frames = timeline["frames"]
    assert 1.9 < timeline["used_mb"] <= 2
    assert (frames[0], frames[-3:]) == (0, [4_998, 4_999, 5_000])
    assert all(later - earlier <= 1 + (5_000 - earlier) / 3 for earlier, later in itertools.pairwise(frames))


FILLINGS = {
    "packed": lambda number: [Position(number, 0)],
    "slots": lambda number: [Mass(number + 0.5)],
    "nested": lambda number: [Body(pygame.Vector2(), [number + 0.5] * 3), tecs.Name(f"orc {number}")],
    "arrays": lambda number: [Body(pygame.Vector2(), np.zeros(50))],
}


@pytest.mark.parametrize("filling", FILLINGS)
def test_the_memory_that_recording_really_holds_is_within_its_budget(world, game, filling):
    for number in range(300):
        world.spawn(*FILLINGS[filling](number))

    @world.system
    def renew(dt, world):
        world.random.random()
        for _, mass in world.query(Mass):
            mass.kg += 1
        for _, body in world.query(Body):
            body.trail[0] += 1

    tracemalloc.start()
    try:
        game.record.start(budget_mb=1, every=1)
        game.step(60)
        assert 1 < len(game.timeline()["frames"]) < 50
        gc.collect()
        with_checkpoints = tracemalloc.get_traced_memory()[0]
        game.record.stop(discard=True)
        gc.collect()
        held = with_checkpoints - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert 500_000 < held <= 1_000_000


def test_a_world_too_large_for_the_budget_is_refused_or_ends_the_recording(world, game, refused):
    assert "larger budget_mb" in refused("limit", "record.start", 0.001)
    assert not game.info()["recording"]
    game.record.start(budget_mb=0.5, every=1)
    game.step(2)
    world.spawn_many(50_000, Position())
    game.step(2)
    timeline = game.timeline()
    assert (timeline["recording"], timeline["frames"]) == (False, [0, 1, 2])
    assert "does not fit" in timeline["problem"]


class Fickle:
    def __init__(self, copy):
        self.copy = copy

    def __deepcopy__(self, memo):
        self.copy()
        return self


def test_a_checkpoint_that_fails_ends_the_recording_and_not_the_game(world, game):
    world.resources.add(Fickle(lambda: 1 / (2 - world.frame)))
    game.record.start(every=1)
    for _ in range(4):
        world.update(0.1)
    timeline = game.timeline()
    assert (timeline["recording"], timeline["frames"]) == (False, [0, 1])
    assert "ZeroDivisionError" in timeline["problem"]


def test_checkpoints_that_are_slow_to_take_are_taken_seldom(world, game):
    times = []

    def slow_copy():
        times.append(time.perf_counter())
        eventually(lambda: time.perf_counter() > times[-1] + 0.005)

    world.resources.add(Fickle(slow_copy))
    game.record.start()
    eventually(lambda: world.update(0.1) or len(times) == 3)
    assert all(later - earlier > 0.005 / 0.05 for earlier, later in itertools.pairwise(times))


def test_watches_and_waits_follow_a_rewind_and_a_load(live, walking):
    live.call("freeze")
    start = live.call("record.start", every=1_000)["frames"][0]
    live.call("step")
    live.call("despawn", where="Enemy")
    live.call("push", "pause")
    live.call("snapshot.save", "empty")
    watch = live.call("watch", "entities", ["Enemy"], 1_000)["watch"]
    assert live.update(watch)["result"]["total"] == 0

    waiting = live.start("wait", "game", "Enemy", 2)
    live.call("rewind", start)
    assert live.result(waiting) == {"frame": start}
    update = live.update(watch)
    assert (update["frame"], update["result"]["total"]) == (start, 2)

    waiting = live.start("wait", "pause", "Enemy", 0)
    live.call("snapshot.load", "empty")
    assert live.result(waiting) == {"frame": start + 1}
    assert live.update(watch)["result"]["total"] == 0


@pytest.fixture
def eventful(world, game):
    """Frames 0, 1 and 2 are recorded, and the second has every kind of change."""
    weak, strong = world.query(include=[Enemy]).entities()
    score = world.resources.add(Score())
    game.record.start(every=1)
    game.step()
    world.get(1, Position).y = 4
    world.get(strong, Health).hp = 1
    world.set(strong, Boss)
    world.remove(strong, Position)
    world.set_state(1, None)
    world.despawn(weak)
    world.push_state("pause")
    button = world.spawn(tecs.Name("resume"))
    score.points = 5
    game.step()
    return weak, strong, button


def test_a_diff_lists_what_came_went_and_changed(game, eventful):
    weak, strong, button = eventful
    diff = game.diff(1)
    assert (diff["from_frame"], diff["to_frame"], diff["spawned"], diff["despawned"]) == (1, 2, [button], [weak])
    assert [tuple(each.values()) for each in diff["changed"]] == [
        (1, "state", "game", None),
        (1, "Position.y", 0.0, 4.0),
        (strong, "Boss", None, {}),
        (strong, "Health.hp", 5, 1),
        (strong, "Paused", None, {}),
        (strong, "Position", {"x": 2.0, "y": 2.0}, None),
    ]
    assert diff["stack"] == {"old": ["game"], "new": ["game", "pause"]}
    assert diff["resources"] == [{"path": "Score.points", "old": 0, "new": 5}]
    assert (diff["total"], diff["counts"]) == (8, {"spawned": 1, "despawned": 1, "changed": 6})
    assert diff["groups"][0] == {"states": ["pause"], "components": ["Name"], "spawned": 1, "despawned": 0}


def test_a_diff_may_be_between_any_two_checkpoints_or_against_an_unrecorded_present(game, eventful):
    weak, _, button = eventful
    assert game.diff(0, 1)["total"] == 0
    backwards = game.diff(2, 0)
    assert (backwards["spawned"], backwards["despawned"]) == ([weak], [button])
    game.record.stop()
    game.step()
    game.set("player", "Health.hp", 1)
    assert game.diff(2) == game.diff(3, 3)
    assert game.diff(2)["changed"] == [{"entity": 1, "path": "Health.hp", "old": 10, "new": 1}]


def test_a_diffs_filter_keeps_what_matches_at_either_end(game, refused, eventful):
    weak, strong, _ = eventful
    for where in ("Health.hp in (3, 5)", "Boss or Health.hp == 3"):
        diff = game.diff(0, where=where)
        assert (diff["spawned"], diff["despawned"]) == ([], [weak])
        assert {each["entity"] for each in diff["changed"]} == {strong}
    refused("unknown_component", "diff", 0, where="Helth")


def test_a_limit_cuts_the_lists_but_not_the_total(world, game):
    crowd = world.spawn_many(20_000, Position(), [Mass(1.0) for _ in range(20_000)]).tolist()
    game.record.start(every=100)
    for _, position, masses in world.query(Position, Mass).chunks():
        position.x += 1
        for mass in masses[1:]:
            mass.kg = 2.0
    late = world.spawn_many(10).tolist()
    diff = game.diff(0, limit=3)
    assert [(each["entity"], each["path"]) for each in diff["changed"]] == [
        (crowd[0], "Position.x"),
        (crowd[1], "Mass.kg"),
        (crowd[1], "Position.x"),
    ]
    assert (diff["spawned"], diff["total"]) == (late[:3], 10 + 39_999)
    with pytest.raises(CommandError) as caught:
        game.diff(0, limit=1_001)
    assert caught.value.kind == "limit"


def test_an_empty_world_can_be_compared(game):
    game.despawn(where="True")
    game.record.start()
    assert game.diff(0)["total"] == 0


@dataclass
class Holder:
    held: object = None


def test_a_rewind_puts_values_back_into_the_objects_that_the_game_holds(world, game):
    health = world.require(world.by_key("player"), Health)
    game.record.start()
    health.hp = 1
    assert game.rewind(0)["not_rewound"] == []
    assert (world.require(world.by_key("player"), Health) is health, health.hp) == (True, 10)


def test_a_rewind_says_what_it_could_not_restore_until_the_game_runs_on(world, game):
    world.spawn(Holder(number for number in range(3)))
    game.record.start()
    assert game.rewind(0)["not_rewound"] == game.step()["not_rewound"] == ["Holder.held"]
    assert game.unfreeze()["not_rewound"] == []


def test_the_surfaces_that_only_checkpoints_hold_count_towards_the_budget(world, game):
    pygame = pytest.importorskip("pygame")

    class Picture(pygame.Surface): ...

    alive, holder = weakref.WeakSet(), Holder()
    world.spawn(holder)
    world.spawn(Holder(pygame.Surface((2_000, 2_000), depth=32)))  # The game's own, and larger than the budget.

    def redraw(dt, world):
        holder.held = Picture((500, 500), depth=32)
        alive.add(holder.held)

    world.add_system(redraw)
    game.record.start(budget_mb=10, every=1)
    game.step(60)
    timeline = game.timeline()
    assert timeline["recording"]
    assert 8 <= len(alive) - 1 <= timeline["used_mb"] <= 10


def test_a_timeline_of_a_very_deep_stack_fits_a_reply_and_says_what_it_left_out(world, game):
    world.create_state("a rather long name for a state")
    game.record.start()
    for _ in range(1_000):
        world.push_state("a rather long name for a state")
    timeline = game.timeline()
    assert len(timeline["transitions"]) + timeline["omitted"] == 1_000
    assert len(timeline["transitions"][-1]["stack"]) == 1_001
