"""The states, and the *scenes*: states that the game pushes for a few seconds and then pops by itself."""

import tecs
from debugserver.demo import spawning
from debugserver.demo.components import Boss, Label, Position, Scene, Score, Velocity
from tecs import Name, Phase, runif

SECONDS_BETWEEN_BOSSES = 45.0


def plugin(world: tecs.World) -> None:
    world.create_state("menu", on_enter=open_menu, on_blur="disable", on_focus="enable")
    world.create_state("game", on_enter=spawning.fill_arena, on_blur="pause", on_focus="resume")
    world.create_state("pause", on_enter=open_pause)
    world.create_state("cutscene", on_enter=open_cutscene, on_blur="pause", on_focus="resume")
    world.create_state("dead", on_enter=open_game_over, on_exit=tecs.Hook(apply="despawn", call=reset_score))

    world.add_system(end_scene, phase=Phase.FIRST)
    boss_is_due = runif.both(runif.in_state("game"), runif.every(SECONDS_BETWEEN_BOSSES))
    world.add_system(announce_boss, phase=Phase.LAST, run_if=boss_is_due)


def open_menu(world: tecs.World) -> None:
    _show(world, "S W A R M", "New game", "Quit")


def open_pause(world: tecs.World) -> None:
    _show(world, "Paused", "Resume", "Main menu")


def open_cutscene(world: tecs.World) -> None:
    _show(world, "Something large is coming")
    # These fly while the game's entities stand still: the same system moves both.
    for rank in range(-3, 4):
        world.spawn(Name("herald"), Position(-200.0 - 20 * abs(rank), 25.0 * rank), Velocity(150, 0))


def open_game_over(world: tecs.World) -> None:
    _show(world, "Game over", f"You scored {world.resources[Score].points}")


def reset_score(world: tecs.World) -> None:
    world.resources[Score].points = 0


def announce_boss(dt: float, world: tecs.World) -> None:
    if len(world.query(include=[Boss])) == 0:
        spawning.spawn_boss(world)
        world.push_state("cutscene", data=Scene())


def end_scene(dt: float, world: tecs.World) -> None:
    """Pop the scene when its time is up. A state that someone else pushed is theirs to pop."""
    if world.list_states() and isinstance(scene := world.state_data(), Scene):
        scene.seconds_left -= dt
        if scene.seconds_left <= 0:
            world.pop_state()


def _show(world: tecs.World, title: str, *lines: str) -> None:
    """Spawn labels. They get the top state's tag, so they go when it is popped."""
    panel = world.spawn(Name(title.lower()), Label(title))
    for line in lines:
        world.spawn(Name(line.lower()), Label(line), parent=panel)
