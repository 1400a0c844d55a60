"""What commands cost the game, and what they say when the game's own code takes part."""

import enum

import pygame
import pytest

import tecs
from debugserver import CommandError


class Mood(enum.Enum):
    CALM = 1
    WILD = 2


def test_a_match_is_seen_though_the_same_system_despawns_the_entity(world, game):
    victim = world.spawn(tecs.Name("alive"))
    world.add_system(lambda dt, world: (world.set(victim, tecs.Name("dead")), world.despawn(victim)), name="slay")
    game.breakpoint.add("match", where="Name.value == 'dead'")
    stopped = game.step(1)["stopped"]
    assert (stopped["entity"], stopped["system"]) == (victim, "slay")


def test_a_load_that_happened_is_not_reported_as_refused(world, game):
    game.snapshot.save("one")
    world.observe(0, tecs.SnapshotLoaded, lambda event: 1 / 0)
    with pytest.raises(CommandError, match="The load happened") as raised:
        game.snapshot.load("one")
    assert raised.value.kind == "hook_failed"


def test_null_skips_any_optional_param_by_position(game):
    assert len(game.call("entities", None, None, None, None, None, None)["entities"]) == game.info()["entities"]


def test_a_commands_enum_result_can_be_passed_back_and_its_refusal_may_hold_game_values(server, game):
    @server.command
    def mood(to: Mood = Mood.WILD) -> Mood:
        if to is Mood.CALM:
            raise CommandError("too_late", "It saw you.", at=pygame.Vector2(1, 2))
        return to

    assert game.mood(game.mood()) == "WILD"
    with pytest.raises(CommandError) as raised:
        game.mood(1)
    assert (raised.value.kind, raised.value.data["at"]) == ("too_late", {"x": 1, "y": 2})


def test_the_locals_of_a_crash_show_packed_columns(world, game):
    class Mass(tecs.Packed):
        kilos: float = 0.0

    @world.system
    def crash(dt, world):
        for _, mass in world.query(Mass).chunks():
            raise ValueError(mass)

    world.spawn(Mass(2))
    game.breakpoint.add("error")
    assert game.step()["stopped"]["locals"]["mass"] == {"kilos": [2]}
