"""The HUD and the camera. They belong to no state, so they outlive every transition."""

import tecs
from debugserver.demo.components import Camera, Health, Label, Player, Position, Score
from tecs import EntityKey, Name, Phase


def plugin(world: tecs.World) -> None:
    world.add_system(spawn_hud, phase=Phase.STARTUP)
    world.add_system(follow_player, phase=Phase.POST_UPDATE)
    world.add_system(update_hud, phase=Phase.POST_UPDATE)


def spawn_hud(dt: float, world: tecs.World) -> None:
    camera = world.spawn(Name("camera"), EntityKey("camera"), Camera(), Position(), state=None)
    world.spawn(Name("score label"), EntityKey("score label"), Label("Score 0"), parent=camera)
    world.spawn(Name("health label"), EntityKey("health label"), Label("HP 100"), parent=camera)


def follow_player(dt: float, world: tecs.World) -> None:
    """The camera goes back to the player when its target is gone."""
    for _, camera, position in world.query(Camera, Position):
        if camera.target is None or not world.is_alive(camera.target):
            camera.target = world.by_key("player")
        if camera.target and (target := world.get(camera.target, Position)):
            position.x = target.x + (position.x - target.x) * camera.lag
            position.y = target.y + (position.y - target.y) * camera.lag


def update_hud(dt: float, world: tecs.World) -> None:
    hp = sum(health.hp for _, health in world.query(Health, include=[Player]))
    texts = {"score label": f"Score {world.resources[Score].points}", "health label": f"HP {hp}"}
    for _, key, label in world.query(EntityKey, Label):
        label.text = texts.get(key.value, label.text)
