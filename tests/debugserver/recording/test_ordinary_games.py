"""What ordinary games do replays exactly, and where it cannot, the divergence says only what is known."""

import base64
import contextlib
import shutil
import sqlite3
import sys
import textwrap

import pygame
import pytest

from debugserver.recording.file import chunks as files
from debugserver.recording.file.summary import read_summary
from tests.debugserver.recording.studio import Studio, lines_of

START = """
import ctypes, datetime, json, os, pathlib, queue, sqlite3, sys, threading, time
import debugserver, numpy, pygame, tecs
class Seen:
    pass
world, seen = tecs.World(), Seen()
world.spawn(tecs.EntityKey("seen"), seen)
def show(*values):
    seen.value = repr(values)
    print(seen.value)
    world.update(0)
def attempt(function, *args):
    try:
        function(*args)
    except pygame.error as error:
        return str(error)
"""
GAMES = {
    "a subsystem that is stopped and started": """
        for _ in range(2):
            pygame.init()
            screen, font = pygame.display.set_mode((8, 8)), pygame.font.Font(None, 9)
            pygame.register_quit(lambda: show("bye"))
            pygame.mixer.quit()
            show(attempt(pygame.mixer.Sound, bytes(8)), pygame.mixer.get_init(), pygame.get_init())
            pygame.quit()
            show(attempt(screen.fill, "red"), attempt(pygame.event.pump), attempt(font.render, "a", 1, "red"))
    """,
    "a window object": """
        pygame.init()
        window = pygame.Window("game", (100, 80), resizable=True)
        screen = window.get_surface()
        debugserver.outside(setattr, window, "size", (300, 200))
        events = pygame.event.get(pygame.WINDOWSIZECHANGED)
        show(screen.get_size(), window.size, [event.window is window for event in events], window.position)
    """,
    "a controller": """
        from pygame._sdl2 import controller
        pygame.init(), controller.init()
        show(attempt(controller.Controller, 0))
        if sys.platform == "linux":
            def plug():
                sdl = next(line.split()[-1] for line in open("/proc/self/maps") if "libSDL2-2" in line)
                ctypes.CDLL(sdl).SDL_JoystickAttachVirtual(1, 6, 15, 1)
            debugserver.outside(plug)
            pad = controller.Controller.from_joystick(pygame.joystick.Joystick(0))
            show(pad.get_axis(0), pad.name, isinstance(pad, controller.Controller), pad.as_joystick().get_numaxes())
    """,
    "a channel": """
        pygame.init()
        intro, bar = (pygame.mixer.Sound(buffer=bytes(4_000_000)) for _ in range(2))
        channel = intro.play()
        channel.queue(bar)
        show(channel.get_sound() is intro, channel.get_queue() is bar, channel.get_volume())
    """,
    "descriptors": """
        import mmap
        descriptor = os.open("data.bin", os.O_RDONLY)
        with open("data.bin", "rb") as file:
            file.read(1)
            show(os.read(descriptor, 9), numpy.fromfile(file, "u1"))
            show(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)[:])
    """,
    "a database with a log": """
        first, second = sqlite3.connect("save.db"), sqlite3.dbapi2.connect("file:save.db", uri=True)
        first.executescript("update hero set level = level + 1")
        show(second.execute("select * from hero").fetchall())
        show(sqlite3.connect("save.db").execute("select * from hero").fetchall())
    """,
    "the machine": """
        import platform
        show(os.getenv("LEVEL"), "CHEAT" in os.environ, os.environ.pop("LEVEL"), os.getpid(), platform.node())
        show(time.localtime(10**6).tm_hour, datetime.datetime.fromtimestamp(10**6))
        show([each for each in os.environ if each == "ZONE"])
    """,
    "a listing": "show(sorted(each.name for each in pathlib.Path().glob('*.bin')))",
    "a loader thread": """
        pygame.display.init()
        inbox, job = queue.Queue(), Seen()
        def load(job):
            job.data = pathlib.Path("data.bin").read_bytes()
            inbox.put(job), inbox.put(numpy.ones(3_000_000, "u1")), inbox.put(debugserver.outside(id, job))
            pygame.event.post(pygame.event.Event(pygame.USEREVENT, picture=pygame.Surface((3, 4))))
        threading.Thread(target=load, args=[job]).start()
        show(inbox.get() is job, job.data, inbox.get().sum(), inbox.get())
        while (event := pygame.event.wait()).type != pygame.USEREVENT:
            pass
        show(event.picture.get_size())
    """,
    "a thread that writes to the world": """
        def count():
            while True:
                seen.progress = time.perf_counter()
                time.sleep(0.0001)
        threading.Thread(target=count, daemon=True).start()
        for _ in range(30):
            show(time.sleep(0.001))
    """,
    "a breakpoint that pdb did not serve": "show(1), breakpoint(), show(2)",
    "running out of stack": """
        def dive(depth):
            seen.depth = depth
            dive(depth + 1)
        try:
            dive(0)
        except RecursionError:
            show(seen.depth, sys.getrecursionlimit())
    """,
}


@pytest.mark.parametrize("name", GAMES)
def test_it_replays_exactly_though_the_machine_has_changed(tmp_path, name):
    studio = Studio(tmp_path, game=START + textwrap.dedent(GAMES[name]))
    (studio.folder / "data.bin").write_bytes(b"abc")
    with contextlib.closing(sqlite3.connect(tmp_path / "save.db")) as db:
        db.executescript("pragma journal_mode=wal; create table hero as select 1 as level")
        for side in ("", "-wal"):  # As a game that was killed leaves it.
            shutil.copy(tmp_path / f"save.db{side}", studio.folder)
    then = {"LEVEL": "3", "CHEAT": "", "ZONE": "1", "PYTHONBREAKPOINT": "0"} | (
        {} if sys.platform == "win32" else {"TZ": "JST-9"}
    )
    live = studio.play("game.py", env=then)
    assert not live.stderr
    if name == "running out of stack":
        assert live.stdout == studio.run(sys.executable, "game.py").stdout
    for path in [*studio.folder.glob("save.db*"), studio.folder / "data.bin"]:
        path.unlink()
    assert studio.replay().lines == lines_of(live.stdout)
    assert studio.ask("verify")["divergence"] is None


def test_the_game_sees_the_platform_that_it_was_recorded_on(tmp_path, monkeypatch):
    studio = Studio(
        tmp_path, game="import os, sys, platform; from sys import platform as p; print(sys.platform, p, os.name)"
    )
    studio.play("game.py")
    monkeypatch.setenv("TECS_DATA_DIR", str(studio.data))
    other, reader = "darwin" if sys.platform == "win32" else "win32", files.ChunkReader(studio.file)
    header = read_summary(studio.file).header
    chunks = list(iter(reader.next_chunk, None))
    writer = files.ChunkWriter(tmp_path / "other.replay", b"")
    for chunk in [
        [("#header", type(header)(**{n: getattr(header, n) for n in header.__struct_fields__} | {"platform": other}))],
        *chunks[1:],
    ]:
        writer.write(chunk)
    writer.close()
    assert studio.replay(file=tmp_path / "other.replay").lines == [
        f"{other} {other} {'nt' if other == 'win32' else 'posix'}"
    ]


def test_a_divergence_names_what_could_not_be_recorded(tmp_path):
    body = "threading.Thread(target=lambda: time.time()).start()\nos.getenv('HOME')\nshow(threading.get_native_id())"
    studio = Studio(tmp_path, game=START + body + "\n")
    studio.play("game.py")
    message = studio.ask("verify")["divergence"]["message"]
    assert "time.time on another thread (at game.py:" in message
    assert "HOME" not in message


def test_a_screenshot_outlasts_quit_and_names_an_asset_that_has_changed(tmp_path):
    body = """
        pygame.init()
        screen, hero = pygame.display.set_mode((2, 2)), pygame.image.load("hero.bmp")
        screen.blit(hero, (0, 0), (0, 0, 2, 2)), show(), pygame.display.flip(), pygame.quit()
    """
    studio = Studio(tmp_path, game=START + textwrap.dedent(body))
    picture = pygame.Surface((400, 400))
    picture.fill("red")
    pygame.image.save(picture, studio.folder / "hero.bmp")
    studio.play("game.py")
    shot = studio.ask("screenshot", "raw=true")
    assert (base64.b64decode(shot["rgb"])[:3], "changed_assets" in shot) == (b"\xff\0\0", False)
    picture.set_at((0, 0), "blue")  # Near the file's end.
    pygame.image.save(picture, studio.folder / "hero.bmp")
    assert studio.ask("screenshot")["changed_assets"] == ["hero.bmp"]


@pytest.mark.skipif(not shutil.which("git"), reason="It needs git.")
def test_source_with_a_stray_byte_is_found_in_a_sha256_repository(tmp_path):
    studio = Studio(tmp_path, game="import debugserver; debugserver.blackbox('runs')\nimport rules")
    (rules := studio.folder / "rules.py").write_bytes(
        b"# coding: latin-1 r\xe8gles\nimport tecs; tecs.World().update(0)\n1 / 0"
    )
    for command in ("init --object-format=sha256", "add .", "-c user.name=a -c user.email=a@example.com commit -m one"):
        assert studio.run("git", *command.split()).returncode == 0
    studio.run(sys.executable, "game.py")
    [studio.file] = (studio.folder / "runs").iterdir()
    rules.write_text("")
    assert studio.ask("info")["replay"]["crash"]["code"] == "1 / 0"


def test_a_run_of_no_frames_is_not_called_exact(tmp_path):
    studio = Studio(tmp_path, game="print('hello')")
    studio.play("game.py")
    verdict = studio.ask("verify")
    assert (verdict["exact"], "no frames" in verdict["divergence"]["message"]) == (False, True)
