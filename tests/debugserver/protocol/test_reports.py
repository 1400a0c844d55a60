import shutil
from dataclasses import dataclass

import pytest

import tecs
from debugserver import connect_sync
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.display import show_value, table
from debugserver.protocol.reports import report
from debugserver.protocol.syntax import parse_line
from debugserver.protocol.text import printable, printable_lines
from debugserver.server.offline import built_in_document
from debugserver.testing import launch
from tests.debugserver.harness import Health
from tests.integration.test_playing import GAME, HEADLESS, PLAY


def test_printable_text_keeps_its_letters_and_loses_its_powers():
    assert printable("é 龍 [/]\x1b[2J\n\t\x9b\u202e\udc80") == r"é 龍 [/]\x1b[2J\n\t\x9b\u202e\udc80"
    assert printable_lines("one\r\ntwo\rthree\n") == "one\ntwo\\rthree\n"


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ([None, True, 3, "3", 'a"\x1b'], r'[null, true, 3, "3", "a\"\x1b"]'),
        ([1 / 3, 2.0, 1234567.891234, 1e-9], "[0.333333, 2.0, 1234567.891, 1e-09]"),
        ([{"$float": "nan"}, {"$int": str(2**70)}], f"[nan, {2**70}]"),
        ({"self": {"$cycle": True}, "$more": 2_000}, "{self: <cycle>, … 2,000 more}"),
        ({"$type": "str", "$repr": "Once upon", "$more": 7}, "Once upon… 7 more"),
        ([{"$type": "Lock", "$repr": "<lock>"}, {"$more": 3}], "[<lock>, … 3 more]"),
    ],
)
def test_values_are_shown_with_their_tags_spelt_out(value, shown):
    assert show_value(value) == shown


def test_a_table_lines_up_numbers_and_wide_letters_and_wraps_to_fit():
    rows = [{"x": 1.5, "who": "龍", "empty": None, "said": "one two three four"}, {"x": -20.25, "who": "bat"}]
    assert table(rows, width=26) == [
        "     x  who  said",
        "──────  ───  ─────────────",
        "  1.5   龍   one two three",
        "             four",
        "-20.25  bat",
    ]


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (None, "done"),
        (7, "7"),
        ("two\nlines", "two\nlines"),
        ({}, "{}"),
        ([{"a": 1}, {"b": True}], "a  b\n─  ───\n1\n   yes"),
        ({"gold": 3, "best": {"name": "Ada"}}, "gold  3\n\nbest:\n  name  Ada"),
    ],
)
def test_any_result_of_a_games_own_command_has_a_report(result, shown):
    assert report("custom", result, 80) == shown


# A command, and a line that its report must have (spaces aside).
TOUR = [
    ("ping", "frame 0"),
    ("stack", None),
    ("rpc.discover", "input.move x, y write Move the mouse."),
    ("freeze", "frozen yes"),
    ("info", "speed 1.0"),
    ("states", "top game 3 on_blur=pause, on_focus=resume, on_exit=despawn"),
    ("preview push pause", "game on_blur pause 3"),
    ("push pause", "game on_blur pause 3"),
    ("switch pause", "top pause 0 on_exit=despawn"),
    ("pop", "game on_focus resume 3"),
    ("history limit=1", "seq frame kind state stack cause"),
    ("entities Enemy values=Health,Enemy limit=1", "1 to 1 of 2"),
    ("entities Boss", "No entities."),
    ("set player Position.x 0.123456789", "previous 0.0"),
    ("entity player", "Position x: 0.123456789, y: 0.0"),
    ("add player Boss", "Boss"),
    ("remove player Boss", "Health hp: 10"),
    ("spawn '{\"Boss\": {}}'", None),
    ("despawn where=Boss", "despawned 1"),
    ("components", "Position packed 3 x: float, y: float"),
    ("archetypes", "2 game Enemy, Health, Position"),
    ("resources", "Score points: 0"),
    ("resource.set Score.points 5", "previous 0"),
    ("system.disable hurt", None),
    ("system.enable hurt", None),
    ("systems", "name phase enabled ran mean_ms max_ms"),
    ("logs", "No log records."),
    ("map 4 1", "│·· ·│"),
    ("map 4 1 Boss", "No entity has a position."),
    ("wait game", "frame 0"),
    ("watch states", "watch 1"),
    ("unwatch 1", "watch 1"),
    ("speed 2", "speed 2.0"),
    ("timeline", "There are no checkpoints. `record.start` begins."),
    ("record.start every=2", "recording yes, every 2 frames"),
    ("trace.list", "No traces. `trace.add` starts one."),
    ("trace.add player", "1 player yes"),
    ("breakpoint.list", "No breakpoints. `breakpoint.add` sets one."),
    ("breakpoint.add match where=Health.hp<-20", "1 match Health.hp<-20 0"),
    ("set player Position.x 0.123456788", "previous 0.123456789"),
    ("step 100", "Stopped at breakpoint 1:"),
    ("changes since=0 limit=1", "1 0 1 player Position.x 0.123456789 → 0.123456788 client 1 (set)"),
    ("timeline", "frames 0, …, 14, 16, 18, 20, 22, 24, 26, 28, 30"),
    ("despawn player", "despawned 1"),
    ("changes limit=1", "Health {hp: -21}"),
    ("diff 0", "despawned 1 (1)"),
    ("diff 2 4", "1 Health.hp 8 → 6"),
    ("rewind 5", "frame 4"),
    ("record.stop", "recording no"),
    ("trace.remove player", "No traces. `trace.add` starts one."),
    ("breakpoint.remove 1", "1 match Health.hp<-20 1"),
    ("snapshot.save one", "name one"),
    ("snapshot.list", None),
    ("snapshot.load one", None),
    ("eval 'print(1); [None]'", "[null]"),
    ("rpc.cancel 1", "cancelled no"),
    ("step", "Frame 5, with 3 entities."),
    ("frames limit=1", None),
    ("profile 2", "own_ms total_ms calls function place"),
    ("plots", "No plots. `plot.add` starts one."),
    ("plot.add player Health.hp", "1 player Health.hp"),
    ("breakpoint.add change entity=player path=Health.hp", "2 change player Health.hp 0"),
    ("step", "change Health.hp 3 → 2"),
    ("step", "ended_by breakpoint"),
    ("plots", "8 to 9 █▁"),
    ("plot.remove 1", "1 player Health.hp"),
    ('spawn \'{"Turret": {"target": 2}}\'', "id 5"),
    ("reparent 5 player", "parent 1"),
    ("references 2", "5 Turret.target 2 yes"),
    ("despawn 2", "despawned 1"),
    ("entity 5", "Turret.target 2 (dead)"),
    ("undo", "undid despawn 2"),
    ("redo", "redid despawn 2"),
    ("set where=Enemy Health.hp 1", "changed 1"),
    ("edits", None),
    ("edits.export", "set where=Enemy path=Health.hp value=1"),
    ("push pause data=3", "top pause 0 on_exit=despawn 3"),
    ("unfreeze", "frozen no"),
]
# On a pygame game with a black box, and then on its replay.
PLAYED = [
    ("input.up", "No input is waiting."),
    ("input.move 1 1", "It arrives in frame 0. If frozen, `step 1` delivers all that waits."),
    *((line, None) for line in ("input.scroll 1", "input.click 1 1", "input.drag 1 1 2 2", "input.type a")),
    *((line, None) for line in ("input.key a", "input.down right", "switch play", "step 3")),
    ("screenshot 80", "A 80×60 picture of frame 3. --output FILE saves it."),
    ("reload", "Nothing has changed."),
    ("why player Basket.x 1", "frame 2 Basket.x 84.0 → 86.0 system play"),
    ("when Basket.x>83", "1 1 system play"),
    ("series player Basket.x", "lowest 80.0 in frame 0, highest 86.0 in frame 3, last 86.0"),
    ("variables", None),
    ("coverage", None),
    ("pixel 1 1", None),
    ("source catch_game.py", None),
    ("print catch_game.py:7 1", None),
    ("past.open", None),
]
REPLAYED = [
    ("seek 1", "frame 1"),
    ("verify", "The replay is exact, over 3 frames."),
    ("overview 10", "0 play"),
    ("retry never=Basket.x>83", "outcome still_fails"),
]
CATALOG = Catalog(built_in_document())


@dataclass
class Turret:
    target: tecs.Entity


@dataclass
class Score:
    points: int = 0


def hurt(dt, world):
    world.require(world.by_key("player"), Health).hp -= 1


def follow(tour, game):
    for line, expected in tour:
        call = parse_line(line, CATALOG)
        result = game.call(call.method, **call.params)
        if "cost_ms" in result:  # Whether it is shown depends on the machine's speed.
            result = {**result, "cost_ms": 0}
        lines = report(call.method, result, 100).split("\n")
        assert expected is None or expected.split() in [each.split() for each in lines], "\n".join([line, *lines])
        assert call.method in ("stack", "past.open", "source") or 0 < max(map(len, lines)) <= 100, line


def test_the_tours_leave_out_no_command():
    assert {line.split()[0] for line, _ in TOUR + PLAYED + REPLAYED} == {command.name for command in CATALOG}


def test_each_result_about_a_world_has_a_readable_report(world, serve):
    world.resources.add(Score())
    world.register(Turret)
    world.add_system(hurt)
    with serve(allow_eval=True).client() as game:
        follow(TOUR, game)


def test_each_result_about_a_window_or_the_past_has_a_readable_report(tmp_path):
    shutil.copy(GAME, tmp_path)
    with launch([*PLAY, "catch_game.py", "loop"], env=HEADLESS, cwd=tmp_path) as game:
        follow(PLAYED, game)
        with connect_sync(game.past.open()["url"]) as past:
            follow(REPLAYED, past)


def test_a_chart_and_a_sparkline_keep_a_spike_of_one_frame_and_say_what_they_cannot_draw():
    series = {"frames": list(range(1_000)), "values": [5] * 500 + [90] + [5] * 498 + [{"$float": "nan"}]}
    assert report("series", series, 30).split("\n") == [
        "90 ┤             █",
        *["   │             █"] * 6,
        " 5 ┤▄▄▄▄▄▄▄▄▄▄▄▄▄█▄▄▄▄▄▄▄▄▄▄▄▄",
        "   └──────────────────────────",
        "    frame 0             to 998",
        "",
        "lowest 5 in frame 0, highest",
        "90 in frame 500, 1 not finite,",
        "from nan in frame 999, last",
        "nan",
    ]
    plot = {"id": 1, "label": "Run.gold", "pace": {"every": 3, "cost_ms": 4.5}, **series}
    assert report("plots", {"plots": [plot]}, 40).split("\n")[1] == "  0 to 999  ▁▁▁▁▁█▁▁▁▁"
    assert "once in 3 frames, at 4.5 ms" in report("plots", {"plots": [plot]}, 80)


@pytest.mark.parametrize(("cost", "shown"), [(0.49, "1 match Bat 0"), (0.5, "1 match Bat 0.5 0")])
def test_a_breakpoints_cost_is_shown_once_it_could_be_felt(cost, shown):
    row = {"id": 1, "on": "match", "where": "Bat", "cost_ms": cost, "hits": 0}
    assert report("breakpoint.add", row, 80).split("\n")[-1].split() == shown.split()


def test_why_leads_from_a_whole_component_to_its_fields_and_shows_a_first_none_once():
    def shown(path, new):
        write = {"frame": 0, "entity": 1, "path": path, "old": None, "new": new, "cause": "system a", "file": None}
        return report("why", {"writes": [write], "searched_from": 0}, 80)

    assert "Ask about Health.hp too." in shown("Health", {"hp": 3})
    assert "Ask" not in shown("Paused", {}) + shown("Bag.counts", {"gold": 1})
    assert shown("Brain.target", None) == "frame 0  Brain.target null  system a"


def test_a_reply_that_left_something_out_says_so():
    assert report("edits.export", {"script": "despawn 1\n", "omitted": 1_200}, 80).split("\n") == [
        "despawn 1",
        "",
        "# 1,200 more did not fit in the reply.",
    ]


def test_a_reused_id_reads_as_slot_and_generation_but_a_games_own_number_does_not():
    assert [report(method, {"id": 469762064}, 80) for method in ("spawn", "")] == ["id  16v7", "id  469762064"]
