import dataclasses
import math

import pytest

import tecs
from tecs import Phase, runif


def log_as(world, log, label, **options):
    return world.add_system(lambda dt, world: log.append(label), name=str(label), **options)


def fired_on(world, predicate, frames, dt=1 / 60):
    fired = []
    world.add_system(lambda dt, world: fired.append(world.frame + 1), run_if=predicate)
    for _ in range(frames):
        world.update(dt)
    return fired


def test_phases_run_in_order_with_startup_and_shutdown_once(world):
    log = []
    for phase in reversed(Phase):
        log_as(world, log, phase, phase=phase)
    world.update(1 / 60)
    world.update(1 / 60)
    world.shutdown()
    world.shutdown()
    assert log == [Phase.STARTUP, *list(Phase)[1:-1] * 2, Phase.SHUTDOWN]
    assert world.frame == 2


def test_startup_may_add_to_itself_and_shutdown_outlasts_an_error(world):
    log = []
    world.add_system(lambda dt, world: log_as(world, log, "plugin", phase=Phase.STARTUP), Phase.STARTUP)
    world.add_system(lambda dt, world: 1 / 0, Phase.SHUTDOWN)
    log_as(world, log, "autosave", phase=Phase.SHUTDOWN)
    world.update(0)
    with pytest.raises(ZeroDivisionError):
        world.shutdown()
    assert log == ["plugin", "autosave"]


def test_before_and_after_beat_registration_order(world):
    log = []
    log_as(world, log, "a", after=["c"])
    log_as(world, log, "b")
    log_as(world, log, "c")
    log_as(world, log, "d", before="b")
    world.update(0)
    assert log == ["c", "a", "d", "b"]


def test_a_cycle_is_refused_and_leaves_the_schedule_usable(world):
    log = []
    log_as(world, log, "a")
    log_as(world, log, "b", after="a")
    with pytest.raises(tecs.ScheduleError, match="cycle"):
        log_as(world, log, "c", after="b", before="a")
    with pytest.raises(tecs.ScheduleError, match="cannot run before"):
        log_as(world, log, "c", phase=Phase.LAST, before="a")
    world.update(0)
    assert log == ["a", "b"]


def test_an_unknown_name_gets_the_nearest(world):
    log_as(world, [], "move")
    log_as(world, [], "draw", after=["mvoe"])
    with pytest.raises(tecs.ScheduleError, match="Did you mean 'move'"):
        world.update(0)
    with pytest.raises(tecs.ScheduleError, match="Did you mean 'draw'"):
        world.remove_system("drw")


def test_a_taken_default_name_gets_a_suffix(world):
    @world.system
    def move(dt, world): ...

    assert world.add_system(move) == "move_2"
    with pytest.raises(tecs.ScheduleError, match="already"):
        world.add_system(move, name="move")


async def waits(dt, world): ...


@pytest.mark.parametrize("system", [None, lambda world: None, waits])
def test_what_cannot_be_a_system_is_refused_when_added(world, system):
    with pytest.raises(tecs.ArgumentError, match=r"\(dt, world\)"):
        world.add_system(system)


def test_a_system_removed_mid_frame_does_not_run(world):
    log = []
    world.add_system(lambda dt, world: world.remove_system("late"), run_if=runif.after(0))
    log_as(world, log, "late")
    log_as(world, log, "later", after="late")
    world.update(0)
    world.update(0)
    assert log == ["later", "later"]


def test_fixed_update_runs_whole_steps_and_drops_more_than_ten():
    world, steps = tecs.World(timestep=0.1), []
    world.add_system(lambda dt, world: steps.append(dt), phase=Phase.FIXED_UPDATE)
    counts = []
    for dt in (0.05, 0.05, 0.3, 1e300, 0):
        world.update(dt)
        counts.append(len(steps))
    assert (counts, set(steps)) == ([0, 1, 4, 14, 14], {0.1})


@pytest.mark.parametrize("dt", [-1, math.nan, math.inf, None, "1"])
def test_a_bad_dt_is_refused(world, dt):
    with pytest.raises(tecs.ArgumentError, match="dt"):
        world.update(dt)


def test_a_frozen_world_only_starts_up_draws_and_pumps(world):
    log = []
    for phase, pumps in ((Phase.STARTUP, False), (Phase.FIRST, True), (Phase.UPDATE, False), (Phase.RENDER, False)):
        world.add_system(lambda dt, world, phase=phase: log.append((phase.name, dt)), phase, while_frozen=pumps)
    world.frozen = True
    world.update(1)
    assert (log, world.frame) == ([("STARTUP", 0), ("FIRST", 0), ("RENDER", 0)], 0)
    world.step()
    assert (log[3:], world.frame) == ([("FIRST", 1 / 60), ("UPDATE", 1 / 60), ("RENDER", 1 / 60)], 1)


def test_speed_scales_updates(world):
    seen = []
    world.add_system(lambda dt, world: seen.append(dt))
    world.speed = 0.5
    world.update(1)
    assert seen == [0.5]


def test_update_inside_a_system_is_refused(world):
    world.add_system(lambda dt, world: world.update(dt))
    with pytest.raises(tecs.ScheduleError, match="inside a system"):
        world.update(0)


def test_every_and_after_keep_time_despite_rounding(world):
    assert fired_on(world, runif.every(1), 180) == [60, 120, 180]
    assert fired_on(tecs.World(), runif.after(0.5), 180) == [30]


def test_a_timer_behind_a_state_stands_still_in_a_pause(world):
    world.push_state("game")
    fired = fired_on(world, runif.both(runif.in_state("game"), runif.every(3)), 2, dt=1)
    world.push_state("pause")
    world.update(100)
    world.pop_state()
    world.update(1)
    assert fired == [4]


def test_one_timer_keeps_separate_time_in_each_world_and_system(world):
    timer = runif.every(2)
    assert fired_on(tecs.World(), timer, 1, dt=1) == []
    first = fired_on(world, timer, 0)
    assert fired_on(world, timer, 2, dt=1) == first == [2]


def test_predicates_combine(world):
    world.push_state("game")
    game, pause = runif.in_state("game"), runif.in_state("pause")
    combined = [runif.either(pause, game), runif.both(pause, game), runif.negate(pause), runif.negate(game)]
    assert [predicate(0, world) for predicate in combined] == [True, False, True, False]


def test_in_state_reports_a_misspelt_name(world):
    with pytest.raises(tecs.UnknownStateError, match="Did you mean 'pause'"):
        fired_on(world, runif.in_state("puase"), 1)


def test_one_key_press_cannot_open_and_close_a_menu(world):
    world.push_state("game")
    world.add_system(lambda dt, world: world.push_state("pause"), run_if=runif.in_state("game", settled=True))
    world.add_system(lambda dt, world: world.pop_state(), run_if=runif.in_state("pause", settled=True))
    tops = [(world.update(0), world.peek_state())[1] for _ in range(3)]
    assert tops == ["pause", "game", "pause"]


def test_before_holds_the_named_system_back(world):
    ran = []
    for name in "abcd":
        world.add_system(lambda dt, world, name=name: ran.append(name), name=name, before=["a"] * (name == "d"))
    world.update(0)
    assert "".join(ran) == "bcda"


@pytest.mark.parametrize(("speed", "steps"), [(0.5, 10), (1, 10), (16, 160), (500, 1000)])
def test_the_cap_on_fixed_steps_follows_the_speed(world, speed, steps):
    ran = []
    world.add_system(lambda dt, world: ran.append(dt), Phase.FIXED_UPDATE)
    world.speed = speed
    world.update(60)
    assert len(ran) == steps


@pytest.mark.parametrize("where", ["system", "observer", "hook", "deferred"])
def test_an_exception_that_refuses_assignment_reaches_the_game(world, where):
    @dataclasses.dataclass(frozen=True, slots=where == "hook")
    class Died(Exception):
        cause: str

    def die(_):
        raise Died("lava")

    def once(dt, world):
        if not ran:
            ran.append(dt)
            acts[where]()

    ran = []
    world.create_state("level", on_enter=die)
    world.observe(0, tecs.OnSpawn, die)
    acts = {
        "system": lambda: die(world),
        "observer": lambda: [world.spawn(), world.spawn()],
        "hook": lambda: world.push_state("level"),
        "deferred": lambda: world.defer(die),
    }
    world.add_system(once)
    with pytest.raises(Died) as caught:
        world.update(0)
    assert caught.value.__notes__[0].startswith("Raised in")
    frame = world.frame
    world.update(0)
    assert world.frame == frame + 1
