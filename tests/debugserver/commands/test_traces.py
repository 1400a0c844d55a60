"""Traces: every change is noted once, with its true cause."""

import pytest

import tecs
from debugserver import CommandError
from tests.debugserver.harness import Boss, Enemy, Health, Position, eventually

OUTSIDE = "the game, outside any system"


@pytest.fixture
def player(world, game):
    game.trace.add("player")
    return world.by_key("player")


@pytest.fixture
def news(game):
    """Gives some fields of the changes since it was last called."""
    seen = [0]

    def news(*fields):
        changes = game.changes(since=seen[-1])["changes"]
        seen.extend(change["seq"] for change in changes)
        return [tuple(change[field] for field in fields or ("path", "old", "new", "cause")) for change in changes]

    return news


def once(world, name, action, **options):
    """Add a system that calls `action()` in the next frame only."""
    frame = world.frame
    world.add_system(lambda dt, world: world.frame == frame and action(), name=name, **options)


def test_each_write_in_a_frame_is_laid_to_the_system_that_made_it(world, game, player, news):
    def shove():
        for _, position in world.query(Position).chunks():
            position.x += 2

    once(world, "bite", lambda: setattr(world.get(player, Health), "hp", 7))
    once(world, "shove", shove)
    once(world, "heal", lambda: world.set(player, Health(10)))
    game.step(2)
    assert news("frame", "entity", "path", "old", "new", "cause") == [
        (0, player, "Health.hp", 10, 7, "system bite"),
        (0, player, "Position.x", 0.0, 2.0, "system shove"),
        (0, player, "Health.hp", 7, 10, "system heal"),
    ]


def test_the_games_loop_and_a_client_are_told_apart(world, game, player, news):
    once(world, "idle", lambda: None)
    world.get(player, Health).hp = 9
    world.set(player, Boss)
    game.set("player", "Health.hp", 8)
    world.get(player, Health).hp = 7
    world.update(0.1)
    world.get(player, Health).hp = 6
    world.step()
    world.get(player, Health).hp = 5
    assert news() == [
        ("Boss", None, {}, OUTSIDE),
        ("Health.hp", 10, 9, OUTSIDE),
        ("Health.hp", 9, 8, "client 1 (set)"),
        ("Health.hp", 8, 7, OUTSIDE),
        ("Health.hp", 7, 6, OUTSIDE),
        ("Health.hp", 6, 5, OUTSIDE),
    ]


def test_each_command_of_a_batch_makes_its_own_change(live):
    live.call("trace.add", "player")
    edits = [("set", ["player", "Health.hp", hp]) for hp in (1, 10)]
    changes = live.batch(*edits, ("changes",))[-1]["result"]["changes"]
    assert [(change["old"], change["new"]) for change in changes] == [(10, 1), (1, 10)]


def test_a_deferred_call_is_not_laid_to_the_client_that_steps(world, game, player, news):
    once(world, "later", lambda: world.defer(lambda world: world.set(player, Health(1))))
    game.step()
    assert news("cause") == [("a run_if or a deferred call",)]


def test_a_system_that_runs_while_frozen_or_at_shutdown_is_named(world, game, player, news):
    once(world, "draw", lambda: world.set(player, Health(2)), phase=tecs.Phase.RENDER)
    once(world, "quit", lambda: world.set(player, Health(4)), phase=tecs.Phase.SHUTDOWN)
    game.freeze()
    world.update(0.1)
    world.set(player, Health(3))
    world.shutdown()
    assert news("new", "cause") == [(2, "system draw"), (3, OUTSIDE), (4, "system quit")]


def test_a_run_if_that_writes_is_not_mistaken_for_the_next_system(world, game, player, news):
    world.add_system(lambda dt, world: None, name="gated", run_if=lambda dt, world: world.set(player, Health(1)))
    once(world, "innocent", lambda: None)
    game.step()
    assert news("new", "cause") == [(1, "a run_if or a deferred call")]


def test_a_system_that_raised_is_named_for_what_it_wrote_and_staged(world, game, player, news):
    def explode():
        world.get(player, Health).hp = 0
        world.despawn(player)
        raise RuntimeError

    once(world, "explode", explode)
    game.breakpoint.add("error")
    game.step()
    (wound, death) = news("path", "cause")
    assert wound == ("Health.hp", "system explode")
    assert death[0] == ""
    assert death[1].startswith("system explode")


def test_a_policy_is_named_with_its_transition_and_a_systems_own_pause_is_not(world, game, player, news):
    once(world, "menu", lambda: world.push_state("pause"))
    game.step()
    game.pop()
    once(world, "stun", lambda: world.set(player, tecs.Paused))
    game.step()
    paused, resumed, stunned = news()
    assert paused[:3] == ("Paused", None, {})
    assert paused[3].startswith("policy on_blur=pause of state 'game' (push 'pause' by system menu at test_traces.py:")
    assert resumed == ("Paused", {}, None, "policy on_focus=resume of state 'game' (pop 'pause' by client 1)")
    assert stunned == ("Paused", None, {}, "system stun")


def test_another_states_policy_is_not_blamed(world, game, news):
    hud = world.spawn(state=None)
    game.trace.add(hud)
    once(world, "both", lambda: (world.set(hud, tecs.Paused), world.push_state("pause")))
    game.step()
    assert news("path", "cause") == [("Paused", "system both")]


def test_components_and_states_that_come_and_go_are_changes(world, game, player, news):
    game.remove("player", "Position")
    game.add("player", "Position", {"x": 3})
    world.set_state(player, "pause")
    world.commit()
    world.get(player, Position).y = 1
    assert news("kind", "path", "old", "new") == [
        ("remove", "Position", {"x": 0.0, "y": 0.0}, None),
        ("add", "Position", None, {"x": 3.0, "y": 0.0}),
        ("set", "state", "game", "pause"),
        ("set", "Position.y", 0.0, 1.0),
    ]


def test_rows_that_move_and_tables_that_grow_are_no_change(world, game, news):
    first, last = world.query(include=[Enemy]).entities()
    game.trace.add(last)
    world.despawn(first)
    world.spawn_many(5_000, Position(9, 9), [Health() for _ in range(5_000)], Enemy)
    game.step()
    world.get(last, Position).x = 5
    assert news("path", "old", "new") == [("Position.x", 2.0, 5.0)]


def test_the_fatal_write_comes_before_the_despawn_which_holds_the_last_values(world, game, player, news):
    once(world, "slay", lambda: (world.set(player, Health(0)), world.despawn(player)))
    game.step()
    last = {"EntityKey": {"value": "player"}, "Health": {"hp": 0}, "Position": {"x": 0.0, "y": 0.0}}
    assert news() == [("Health.hp", 10, 0, "system slay"), ("", last, None, "system slay")]
    assert game.trace.list() == {"traces": [{"entity": None, "key": "player", "alive": False}]}
    assert len(game.changes(entity=player)["changes"]) == len(game.changes(entity="player")["changes"]) == 2


def test_a_key_is_followed_through_a_handover_in_one_frame_of_a_large_level(world, game, player, news):
    def restart():
        world.switch_state("game")
        world.spawn(tecs.EntityKey("player"), Health(20))

    world.spawn_many(2_000, Position())
    once(world, "restart", restart)
    game.step()
    game.set("player", "Health.hp", 19)
    death, arrival, wound = news("entity", "kind", "cause")
    assert death[:2] == (player, "despawn")
    assert death[2].startswith("policy on_exit=despawn of state 'game' (switch 'game' by system restart")
    assert arrival == (world.by_key("player"), "follow", "system restart")
    assert wound == (world.by_key("player"), "set", "client 1 (set)")


def test_a_trace_leaves_an_entity_that_hands_its_key_to_another(world, game, player, news):
    other = world.spawn(Health(), tecs.EntityKey("other"))
    game.step()
    world.set(player, tecs.EntityKey("ghost"))
    world.set(other, tecs.EntityKey("player"))
    assert news("entity", "kind", "path") == [(player, "set", "EntityKey.value"), (other, "follow", "EntityKey")]
    game.set(player, "Health.hp", 1)
    game.set(other, "Health.hp", 2)
    assert news("entity", "new") == [(other, 2)]


def test_an_entity_traced_twice_is_noted_once_and_one_removal_ends_it(game, player, news):
    game.trace.add("player")
    assert len(game.trace.add(player)["traces"]) == 2
    game.set(player, "Health.hp", 1)
    assert game.trace.remove(player) == {"traces": []}
    game.set(player, "Health.hp", 2)
    assert news("new") == [(1,)]


def test_a_rewind_is_the_cause_of_what_it_changes_and_brings_a_trace_back(world, game, news):
    enemy, player = world.query(include=[Enemy]).entities()[0], world.by_key("player")
    game.trace.add(enemy)
    game.trace.add(player)
    game.record.start(every=100)
    game.step()
    game.despawn(enemy)
    game.set(player, "Health.hp", 1)
    game.remove(player, "Position")
    news()
    game.rewind(0)
    rewind = "a load by client 1 (rewind)"
    assert news("entity", "kind", "path", "cause") == [
        (player, "add", "Position", rewind),
        (player, "set", "Health.hp", rewind),
        (enemy, "add", "", rewind),
    ]
    game.set(enemy, "Health.hp", 1)
    assert news("entity", "old", "new") == [(enemy, 3, 1)]


def test_a_load_inside_a_system_is_told_from_that_systems_later_writes(world, game, player, news):
    save = world.save_snapshot()
    game.set(player, "Health.hp", 1)
    game.step()
    news()
    once(world, "quickload", lambda: (world.load_snapshot(save), world.set(player, Health(11))))
    game.step()
    assert news("old", "new", "cause") == [(1, 10, "a load by system quickload"), (10, 11, "system quickload")]


def test_an_id_that_is_used_again_after_a_rewind_is_not_taken_for_the_old_entity(world, game, news):
    game.record.start(every=100)
    game.step()
    bullet = game.spawn({"Health": {"hp": 1}})["id"]
    game.trace.add(bullet)
    game.rewind(0)
    assert game.spawn({"Health": {"hp": 99}})["id"] == bullet
    game.set(bullet, "Health.hp", 98)
    assert news("kind", "cause") == [("despawn", "a load by client 1 (rewind)")]
    assert game.trace.list() == {"traces": []}


def test_a_key_is_followed_back_to_its_earlier_holder_by_a_rewind(world, game, player, news):
    game.record.start(every=100)
    game.step()
    game.despawn("player")
    second = game.spawn({"EntityKey": {"value": "player"}})["id"]
    news()
    game.rewind(0)
    assert news("entity", "kind") == [(second, "despawn"), (player, "follow")]


def test_the_ring_says_what_it_dropped(world, game, player):
    @world.system
    def run(dt, world):
        world.get(player, Position).x += 1

    game.step(10_050)
    everything = game.changes()
    assert (everything["dropped"], everything["changes"][0]["seq"], len(everything["changes"])) == (50, 51, 10_000)
    assert [change["seq"] for change in game.changes(limit=2)["changes"]] == [10_049, 10_050]
    page = game.changes(since=40, limit=2)
    assert (page["dropped"], [change["seq"] for change in page["changes"]]) == (10, [51, 52])
    assert game.changes(since=10_050) == {"changes": [], "dropped": 0}


def test_changes_can_be_narrowed_to_an_entity_and_a_path(world, game, player):
    enemy = world.query(include=[Enemy]).entities()[0]
    game.trace.add(enemy)
    for entity in (player, enemy):
        game.set(entity, "Position.x", 7)
        game.set(entity, "Health.hp", 7)
    game.despawn(player)

    def paths(**params):
        return [change["path"] for change in game.changes(**params)["changes"]]

    assert paths(entity=enemy) == ["Position.x", "Health.hp"]
    assert paths(entity="player", path="Health") == ["Health.hp", ""]
    assert paths(entity=enemy, path="Position.y") == []


def test_misspelt_names_are_refused_with_the_nearest(refused, player):
    assert "'player'" in refused("unknown_entity", "trace.add", "playr")
    assert "'player'" in refused("unknown_entity", "changes", entity="playr")
    assert "'Health'" in refused("unknown_component", "changes", path="Helth.hp")
    refused("unknown_entity", "trace.add", 999)
    refused("unknown_trace", "trace.remove", 2)


def test_there_is_a_limit_to_traces_which_dead_entities_do_not_use_up(world, game):
    *traced, extra = world.spawn_many(257).tolist()
    for entity in traced:
        game.trace.add(entity)
    with pytest.raises(CommandError) as caught:
        game.trace.add(extra)
    assert caught.value.kind == "limit"
    game.despawn(traced[0])
    assert len(game.trace.add(extra)["traces"]) == 256


def test_a_read_only_server_traces_but_does_not_break_or_record(world, serve):
    with serve(read_only=True).client() as game:
        game.trace.add("player")
        world.get(world.by_key("player"), Health).hp = 1
        assert len(game.changes()["changes"]) == 1
        assert (game.timeline()["frames"], game.breakpoint.list()["breakpoints"]) == ([], [])
        writes = ["breakpoint.add push", "breakpoint.remove", "record.start", "record.stop", "rewind"]
        for method, *params in map(str.split, writes):
            with pytest.raises(CommandError) as caught:
                game.call(method, *params)
            assert caught.value.kind == "read_only"


def test_changes_can_be_watched_while_the_game_runs(world, live):
    live.call("trace.add", "player")
    watch = live.call("watch", "changes", {"limit": 1}, 1_000)["watch"]
    live.call("set", "player", "Health.hp", 4)
    assert eventually(lambda: live.update(watch)["result"]["changes"])[0]["new"] == 4
