"""No shortcut changes an answer: skipped drawing, forks, spare workers, or a replay that was left running."""

import os
import random
import sys
import time

import pytest

from debugserver import testing
from debugserver.protocol.discovery import running_games
from debugserver.replay.workers.display_uses import only_draws
from tests.debugserver.recording.studio import Studio

GAME = """
import dataclasses, random, pygame, tecs
pygame.display.init()
screen = pygame.display.set_mode((64, 48))
dot = pygame.image.load("dot.bmp")
@dataclasses.dataclass
class Tally:
    total: int = 0
    turns: int = 0
world, tally = tecs.World(), Tally()
world.spawn(tecs.EntityKey("tally"), tally)
for turn in range(240):
    world.frozen = 100 <= turn < 120
    world.update(1 / 60)
    tally.turns += 1
    place = (turn % 60, turn % 41)
    {}
    pygame.display.flip()
"""
DRAWING = {
    "clears": "screen.fill('navy'); screen.blit(dot, place); tally.total += turn",
    "uses the rectangle": "screen.fill('navy'); tally.total += screen.blit(dot, place).width",
    "reads pixels": "screen.fill((turn, 0, 0)); tally.total += screen.get_at((9, 9)).r",
    "never clears": "screen.blit(dot, place); tally.total += 1",
    "stops clearing": "if turn < 90: screen.fill('navy')\n    screen.blit(dot, place); tally.total += 1",
    "draws at random": "screen.fill(9); screen.blit(dot, (random.randrange(60), 9)); tally.total += random.random()",
}


def paint(folder, colour):
    import pygame

    dot = pygame.Surface((8, 8))
    dot.fill(colour)
    pygame.image.save(dot, folder / "dot.bmp")


def recorded(tmp_path, drawing=DRAWING["clears"]):
    studio = Studio(tmp_path, game=GAME.format(drawing))
    paint(studio.folder, "orange")
    assert studio.play("game.py").returncode == 0
    return studio


def answers(studio, monkeypatch, **variables):
    with monkeypatch.context() as patch:
        for name, value in (studio.env | variables).items():
            patch.setenv(name, value)
        with testing.replay(studio.file, studio.folder) as game:
            found = [game.why(entity="tally", path="Tally.total")["writes"], game.series("tally", "Tally.turns")]
            for update in [239, 238, *random.Random(1).sample(range(240), 2)]:
                game.seek(update=update)
                found += [game.entity("tally")["values"], game.screenshot()]
            return found


@pytest.mark.parametrize("drawing", DRAWING)
def test_answers_are_the_same_with_shortcuts_on_and_off(tmp_path, monkeypatch, drawing):
    studio = recorded(tmp_path, DRAWING[drawing])
    plain = answers(studio, monkeypatch, TECS_REPLAY_SHORTCUTS="0", TECS_REPLAY_FORKS="0")
    assert answers(studio, monkeypatch) == plain
    if drawing == "stops clearing":
        assert answers(studio, monkeypatch, TECS_REPLAY_FORKS="0") == plain


def test_drawing_is_skipped_only_where_no_picture_is_wanted(tmp_path, monkeypatch):
    from debugserver.replay.workers.run import Run
    from debugserver.replay.workers.work import Work

    studio = recorded(tmp_path)
    monkeypatch.setenv("TECS_DATA_DIR", str(studio.data))
    run, work = Run(studio.file, studio.folder), Work(lambda: False)
    try:
        assert run.reach(200, work, with_picture=True).place.has_picture
        assert not run.reach(230, work).place.has_picture
    finally:
        run.close()


@pytest.mark.parametrize(
    ("code", "is_safe"),
    [
        ("screen.fill(0); pygame.draw.rect(screen, 0, r); group.draw(screen); w = screen.get_width()", True),
        ("class A:\n def __init__(self, s): self.s = s\n def go(self): self.s.blit(x, y)\nA(screen)", True),
        ("def show(on): on.fill(0)\ndef other(on): return on.copy()\nshow(screen)", True),
        ("r = screen.blit(a, b)", False),
        ("r = pygame.draw.rect(screen, 0, r)", False),
        ("other.blit(screen, (0, 0))", False),
        ("def peek(on): return on.get_at(p)\npeek(on=screen)", False),
        ("class A:\n def __init__(self, s): self.s = s\nA(screen).s.copy()", False),
        ("class A:\n def draw(self, s): s.copy()\nA.draw(a, screen)", False),
        ("class A:\n n: int\n s: object\nA(1, screen).s.copy()", False),
        ("def scale(a): pass\npygame.transform.scale(screen)", False),
        ("pygame.display.get_surface().copy()", False),
        ("layers = [screen]", False),
        ("blit = screen.blit", False),
        ("from main import screen as canvas", False),
        ("getattr(main, 'screen').copy()", False),
        ("globals()[name]", False),
        ("import pygame_gui", False),
    ],
)
def test_only_a_game_that_never_looks_at_its_screen_may_skip_drawing(code, is_safe):
    source = f"screen = pygame.display.set_mode(size)\n{code}".encode()
    assert only_draws([source], ["main"], ["scale", "blit"]) == is_safe


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def keepers(studio):
    return [each.pid for each in running_games(studio.folder.parent / "run" / "kept")]


def test_a_replay_left_running_answers_as_a_fresh_one_and_notices_changes(tmp_path):
    studio = recorded(tmp_path)
    fresh = studio.ask("entity", "tally")
    studio.env["TECS_REPLAY_KEEP"] = "100"
    assert studio.ask("entity", "tally") == fresh
    [keeper] = keepers(studio)
    assert not running_games(tmp_path / "run")

    added = studio.ask("breakpoint.add", "on=push")
    assert studio.ask("breakpoint.add", "on=push") == added
    assert studio.ask("seek", "5")["frame"] == 5
    assert studio.ask("--frame", "9", "info")["frame"] == 9
    assert studio.ask("entity", "tally") == fresh
    assert keepers(studio) == [keeper]

    picture = studio.ask("screenshot")
    paint(studio.folder, "green")
    assert studio.ask("screenshot") != picture

    (studio.folder / "game.py").write_text(GAME.format("tally.total = 7"))
    studio.play("game.py")
    assert studio.ask("entity", "tally")["values"]["Tally"]["total"] == 7
    until(lambda: len(keepers(studio)) == 1)
    studio.env["TECS_REPLAY_KEEP"] = "0.2"
    studio.ask("info")
    until(lambda: len(keepers(studio)) == 1)
    if sys.platform == "win32":
        os.kill(keepers(studio)[0], 9)
    else:
        studio.file.unlink()
    until(lambda: not keepers(studio))


def test_overview_does_not_run_the_game(tmp_path):
    studio = recorded(tmp_path)
    (studio.folder / "game.py").unlink()
    for source in (studio.data / "sources").iterdir():
        source.unlink()
    assert studio.ask("overview")["updates"] == 240


def test_a_bad_time_to_keep_is_named(tmp_path):
    ran = Studio(tmp_path).run(
        sys.executable, "-m", "debugserver.cli.replay", "a.replay", "info", env={"TECS_REPLAY_KEEP": "x"}
    )
    assert "TECS_REPLAY_KEEP" in ran.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Only forks follow a live game.")
def test_workers_follow_an_attached_client_and_leave_with_it(tmp_path):
    from debugserver import connect_sync

    def children():
        return [pid for task in os.listdir(f"/proc/{game}/task") for pid in read(f"/proc/{game}/task/{task}/children")]

    def read(path):
        try:
            with open(path) as file:
                return file.read().split()
        except OSError:
            return []

    studio = Studio(
        tmp_path, game="import time, tecs\nw = tecs.World()\nwhile True:\n w.update(0.01); time.sleep(0.01)"
    )
    with studio.launch("game.py") as live:
        game = live.unfreeze()["pid"]
        until(children)
        with connect_sync(live.past.open(idle=1)["url"]) as past:
            assert past.info()["replay"]["updates"]
        live.close()
        until(lambda: not children())
        assert os.path.exists(f"/proc/{game}/task")
