import time

from tecs import Phase, runif


def by_name(result):
    return {row["name"]: row for row in result["systems"]}


def test_systems_are_listed_in_run_order_with_whether_they_ran(world, game):
    def idle(dt, world): ...

    world.add_system(idle, Phase.RENDER, name="draw")
    world.add_system(idle, name="menu", run_if=runif.in_state("pause"))
    world.add_system(idle, name="move", before="menu")
    world.add_system(idle, Phase.STARTUP, name="load")
    world.update(0.01)
    rows = [(row["name"], row["phase"], row["enabled"], row["ran"]) for row in game.systems()["systems"]]
    assert rows == [
        ("load", "STARTUP", True, False),
        ("move", "UPDATE", True, True),
        ("menu", "UPDATE", True, False),
        ("draw", "RENDER", True, True),
    ]


def test_the_first_request_already_has_times(world, game):
    def slow_once(dt, world):
        end = time.perf_counter() + (0.004 if world.frame == 0 else 0)
        while time.perf_counter() < end:
            pass

    world.add_system(slow_once)
    assert by_name(game.systems())["slow_once"]["max_ms"] == 0
    world.update(0.01)
    world.update(0.01)
    row = by_name(game.systems())["slow_once"]
    assert 2 <= row["mean_ms"] < row["max_ms"]


def test_a_game_with_many_systems_has_every_frame_timed(world, game):
    for index in range(100):
        world.add_system(lambda dt, world: None, name=f"idle {index}")
    world.add_system(lambda dt, world: None, name="even", run_if=lambda dt, world: world.frame % 2 == 0)
    for frames, latest in ((200, 199), (1, 200)):
        for _ in range(frames):
            world.update(0.01)
        result = game.systems()
        assert (result["frame"], by_name(result)["even"]["ran"]) == (latest, latest % 2 == 0)
        assert by_name(result)["idle 7"]["max_ms"] > 0


def test_a_disabled_system_does_not_run_until_it_is_enabled(world, game, refused):
    frames = []
    world.add_system(lambda dt, world: frames.append(world.frame), name="count")
    assert not by_name(game.system.disable("count"))["count"]["enabled"]
    world.update(0.01)
    assert by_name(game.system.enable("count"))["count"]["enabled"]
    world.update(0.01)
    assert frames == [1]
    assert "Did you mean 'count'?" in refused("unknown_system", "system.disable", "cuont")


def test_closing_the_server_turns_systems_back_on(world, server):
    frames = []
    world.add_system(lambda dt, world: frames.append(world.frame), name="count")
    with server.client() as game:
        game.system.disable("count")
        game.system.disable("count")
    server.close()
    world.update(0.01)
    assert frames == [0]
