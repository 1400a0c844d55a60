"""A game does under `tecs-play` and `blackbox()` what it does under `python`."""

import os
import py_compile
import sys
import zipapp

import pytest

from tests.debugserver.recording.studio import PLAY, Studio, lines_of

PROBES = """
import concurrent.futures, copy, dataclasses, inspect, multiprocessing, os, pickle, queue, random, threading, time
import typing, weakref
import pygame, tecs

@typing.runtime_checkable
class Damageable(typing.Protocol):
    def hit(self): ...

@dataclasses.dataclass
class Crate:
    hp: int = 3
    def hit(self): ...

class Plain: ...

class Voice:
    __slots__ = ()
    def __del__(self): print("released")

class Phoenix:
    __slots__ = ()
    def __del__(self): ashes.add(self)

def make(hp):
    return Crate(hp)

if __name__ == "__main__":
    world = tecs.World()
    world.update(0)
    print(isinstance(Crate(), Damageable), list(vars(Plain)), Plain.__hash__ is object.__hash__)
    print(inspect.getmembers(Plain, inspect.isfunction), inspect.isbuiltin(time.time))
    {Voice()}.clear()
    print("next level")
    ashes = set()
    {Phoenix()}.clear()
    print([each in ashes for each in ashes])
    for function in (os.stat, open, time.time, os.urandom, pygame.event.get, queue.Queue.get):
        print(pickle.loads(pickle.dumps(function)) == function == copy.deepcopy(function))
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(pool.submit(make, 6).result())
    print(threading.active_count(), [thread.name for thread in threading.enumerate()])

    chunks, sent = queue.Queue(), []
    threading.Thread(target=lambda: [(chunks.get(), chunks.task_done()) and 0 for _ in range(60)]).start()
    for pack in [lambda x: x, lambda x: (1, x), lambda x: [x]] * 20:
        sent.append(weakref.ref(chunk := Plain()))
        chunks.put(pack(chunk))
    del chunk
    threading.enumerate()[-1].join() if threading.active_count() > 1 else None
    world.update(0)
    print("alive", sum(each() is not None for each in sent))
"""
REPORT = """
import sys, tecs
print(sys.argv, sys.path[0], __file__, __spec__ and __spec__.name, __package__, sorted(globals()))
tecs.World().update(0)
"""


def test_types_finalizers_pickles_workers_threads_and_queues_behave_the_same(tmp_path):
    studio = Studio(tmp_path, game=PROBES, shipped="import debugserver; debugserver.blackbox()" + PROBES)
    plain = studio.run(sys.executable, "game.py")
    assert "alive 0" in plain.stdout, plain.stderr
    for played in (studio.play("game.py"), studio.run(sys.executable, "shipped.py")):
        assert lines_of(played.stdout) == lines_of(plain.stdout), played.stderr


@pytest.mark.parametrize("name", ["app", "app/", "link.py", "./app/../app/__main__.py", "app.pyz", "app.pyc", "-mapp"])
def test_the_program_starts_as_under_python_however_it_is_named(tmp_path, name):
    studio = Studio(tmp_path)
    (app := studio.folder / "app").mkdir()
    (app / "__main__.py").write_text(REPORT)
    zipapp.create_archive(app)
    py_compile.compile(app / "__main__.py", studio.folder / "app.pyc")
    if name == "link.py":
        if os.name == "nt":
            pytest.skip("Links need a privilege there.")
        (studio.folder / name).symlink_to("app/__main__.py")
    plain, played = studio.run(sys.executable, name, "x"), studio.play(name, "x")
    assert (played.stdout, played.stderr) == (plain.stdout, "")
    assert studio.ask("verify")["exact"]


def test_objects_keep_their_identity_through_events_and_their_order_in_sets(tmp_path):
    game = """
import os, pygame, tecs
pygame.display.init()
class Slotted:
    __slots__ = ("n",)
    def __init__(self, n): self.n = n
world, bag = tecs.World(), []
pygame.event.post(pygame.event.Event(pygame.USEREVENT, bag=(bag, 1)))
for turn in range(30):
    junk = [Slotted(0) for _ in range(id(world) // 4096 % 7)]
    print([each.n for each in {Slotted(n) for n in range(9)}])
    for n in range(200):
        pygame.event.post(pygame.event.Event(pygame.USEREVENT + 1, at=[n]))
    pygame.event.clear(pygame.USEREVENT + 1)
    world.update(0)
print(pygame.event.get(pygame.USEREVENT)[0].bag[0] is bag)
"""
    studio = Studio(tmp_path, game=game)
    live = lines_of(studio.play("game.py").stdout)
    assert (studio.replay().lines, live[-1]) == (live, "True")


def test_a_loop_of_links_in_a_listing_does_not_end_the_recording(tmp_path):
    if os.name == "nt":
        pytest.skip("Links need a privilege there.")
    studio = Studio(tmp_path, game="import os; print(sorted(each.name for each in os.scandir()))")
    (studio.folder / "loop").symlink_to("loop")
    assert "recording has stopped" not in studio.run(*PLAY, "game.py").stderr
