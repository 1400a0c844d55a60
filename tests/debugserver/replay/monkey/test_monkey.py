import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from debugserver import testing
from tests.debugserver.recording.studio import PLAY, ROOT, Studio

GAME = """
import pathlib, pygame, tecs
from dataclasses import dataclass

@dataclass
class Hero:
    hp: int = 3

class Boss: ...

def act(dt, world):
    keys = pygame.key.get_pressed()
    for _, hero in world.query(Hero):
        if keys[pygame.K_a] and keys[pygame.K_b]:
            BUG

pygame.init()
screen, clock, world = pygame.display.set_mode((32, 32)), pygame.time.Clock(), tecs.World()
for name in ("play", "secret"):
    world.create_state(name)
world.push_state("play")
world.spawn(Hero())
world.add_system(act)
save = pathlib.Path("save.txt")
save.write_text(save.read_text() + " more")
assert save.read_text() == "old more"
while not any(event.type == pygame.KEYDOWN and event.key == 0 for event in pygame.event.get()):
    world.update(clock.tick(60) / 1000)
    pygame.display.flip()
save.unlink()
"""


def studio_of(tmp_path, bug):
    studio = Studio(tmp_path, game=GAME.replace("BUG", bug))
    (studio.folder / "save.txt").write_text("old")
    return studio


def monkey(studio, *flags, seconds=1, script="game.py", **options):
    before = studio.contents()
    ran = studio.run(*PLAY, "--monkey", seconds, "--seed", 1, *flags, script, **options)
    assert studio.contents().keys() == before.keys()
    assert all(studio.contents()[path] == kept for path, kept in before.items() if path.is_file())
    found = json.loads(ran.stdout or "null")
    assert found is not None, ran.stderr
    assert ran.returncode == bool(found["failures"])
    studio.file = found["failures"][0]["replay"] if found["failures"] else None
    return found


def mend(studio, bug):
    (studio.folder / "game.py").write_text(GAME.replace("BUG", bug))


def test_it_finds_the_crash_in_slimes_and_leaves_a_replay_to_ask(tmp_path):
    studio = Studio(tmp_path)
    shutil.copytree(ROOT / "examples" / "slimes", studio.folder, dirs_exist_ok=True)
    [failure] = monkey(studio, "--output", tmp_path / "found", "--seed", 7, seconds=5, script="main.py")["failures"]
    assert (failure["kind"], failure["file"]) == ("crash", "rules.py")
    assert failure["error"].startswith("ZeroDivisionError")
    assert failure["replay"].startswith(str(tmp_path / "found"))
    assert studio.ask("verify")["exact"]
    crash = studio.ask("info")["stopped"]
    assert (crash["frame"], crash["line"]) == (failure["frame"], failure["line"])
    assert studio.ask("why", crash["owners"]["slime"]["entity"], "Slime.size")["writes"][0]["new"] == 0
    assert studio.ask("retry")["outcome"] == "still_fails"


@pytest.mark.parametrize("forks", ["1", "0"])
def test_a_crash_is_shrunk_to_the_keys_that_it_needs(tmp_path, forks):
    studio = studio_of(tmp_path, "1 / 0")
    [failure] = monkey(
        studio, seconds=3 if forks == "1" and sys.platform == "linux" else 6, env={"TECS_REPLAY_FORKS": forks}
    )["failures"]
    assert sorted(press["key"] for press in failure["inputs"]) == ["a", "b"]
    assert (failure["kind"], failure["file"], failure["line"]) == ("crash", "game.py", 15)
    assert studio.ask("verify")["exact"]
    mend(studio, "hero.hp += 1")
    assert studio.ask("retry")["outcome"] == "fixed"


def test_it_finds_a_hang_which_retry_can_judge(tmp_path):
    studio = studio_of(tmp_path, "while hero.hp: abs(hero.hp)")
    [failure] = monkey(studio, seconds=2)["failures"]
    assert (failure["kind"], failure["file"], failure["line"]) == ("hang", "game.py", 15)
    assert studio.ask("info")["frame"] in (failure["frame"] - 1, failure["frame"])
    mend(studio, "while hero.hp: abs(-hero.hp)")
    assert studio.ask("retry")["outcome"] == "still_fails"
    mend(studio, "hero.hp += 1")
    assert studio.ask("retry")["outcome"] == "fixed"


def test_it_finds_a_match_of_never(tmp_path):
    studio = studio_of(tmp_path, "hero.hp -= 1")
    [failure] = monkey(studio, "--never", "Hero.hp < 0", seconds=2)["failures"]
    assert failure["kind"] == "never"
    assert studio.ask("why", 1, "Hero.hp")["writes"][0]["new"] == -1
    assert studio.ask("retry", "never=Hero.hp < 0")["outcome"] == "still_fails"
    mend(studio, "hero.hp = max(0, hero.hp - 1)")
    assert studio.ask("retry", "never=Hero.hp < 0")["outcome"] == "fixed"


def test_a_sound_game_has_no_failures_and_its_missed_states_are_named(tmp_path, monkeypatch):
    studio = studio_of(tmp_path, "pass")
    (studio.folder / "game.py").write_text(GAME.replace("BUG", "pass").replace("key == 0", "key == pygame.K_q"))
    monkeypatch.setenv("TECS_DATA_DIR", str(studio.data))
    found = testing.monkey(["tecs-play", "game.py"], 1, never="count(Boss) > 1", cwd=studio.folder)
    assert found["failures"] == []
    assert found["states"] == {"reached": ["play"], "missed": ["secret"]}
    assert found["runs"] > 1 < found["frames"]
    assert "Boss" in found["notes"][0]
    assert (studio.folder / "save.txt").read_text() == "old"


@pytest.mark.parametrize(
    ("kind", "bug"), [("crash", "__import__('faulthandler')._sigsegv()"), ("hang", "sum(range(10**15))")]
)
def test_a_failure_in_c_has_its_line_its_frame_and_its_replay(tmp_path, kind, bug):
    studio = studio_of(tmp_path, bug)
    [failure] = monkey(studio)["failures"]
    assert (failure["kind"], failure["file"], failure["line"]) == (kind, "game.py", 15)
    assert studio.ask("info")["frame"] == failure["frame"] > 0


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--monkey", "0.2", "--never", "Hreo.hp < 0", "game.py"], "Hero"),
        (["--monkey", "0.2", "--never", "Hero.hpp < 0", "game.py"], "hpp"),
        (["--monkey", "1", "--never", "Hero.hp <", "game.py"], "bad filter"),
        (["--monkey", "1", "empty.py"], "before its first frame"),
        (["--monkey", "0", "game.py"], "above 0"),
        (["--never", "Hero", "game.py"], "needs --monkey"),
        (["--seed", "-1", "game.py"], "--seed"),
    ],
)
def test_a_search_that_could_not_fail_does_not_pass(tmp_path, flags, said):
    studio = studio_of(tmp_path, "pass")
    (studio.folder / "empty.py").touch()
    ran = studio.run(*PLAY, *flags)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert said in ran.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
def test_ctrl_c_ends_it_with_what_it_has_found_in_words(tmp_path):
    studio, (ours, theirs) = studio_of(tmp_path, "1 / 0"), os.openpty()
    env, shown = {**os.environ, **studio.env, "COLUMNS": "120"}, b""
    command = [*PLAY, "--monkey", "1000", "game.py"]
    with subprocess.Popen(command, cwd=studio.folder, env=env, stdout=theirs, stderr=theirs) as process:
        try:
            while b"1 found" not in shown:
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            while b" retry" not in shown:
                shown += os.read(ours, 4096)
            assert process.wait() == 1
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert b"crash at game.py:15" in shown
    assert b"In frame " in shown
