"""A replay skips the time in which every thread only waits, and no other."""

import textwrap

import pytest

from debugserver import testing
from tests.debugserver.recording.studio import Studio, lines_of

START = """
import concurrent.futures, queue, threading, time, tecs
world, done, log = tecs.World(), threading.Event(), []
def start(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    return thread
def after(seconds, word):
    time.sleep(seconds)
    log.append(word)
def work(seconds):
    threading.Semaphore(0).acquire(timeout=seconds)
"""
END = """
world.update(0)
print(log)
"""
SKIPPED = """
import sys
print(sys.modules["debugserver.recording.inputs.thread_time"]._skipped > 0)
"""
IDLE = {
    "a sleep": "start(lambda: (after(0.5, 'slept'), done.set())); done.wait()",
    "a timer": "threading.Timer(0.5, done.set).start(); done.wait()",
    "a pulse": "start(lambda: (after(0.5, 'slept'), done.set(), done.clear())); log.append(done.wait())",
    "a thread that ends": "thread = start(lambda: after(0.5, 'slept'))\nwhile thread.is_alive(): time.sleep(0.05)",
    "a future": """
        future = concurrent.futures.ThreadPoolExecutor().submit(after, 0.5, "slept")
        while not future.done():
            time.sleep(0.05)
    """,
    "sleepers among idle threads": """
        start(queue.Queue().get), start(queue.SimpleQueue().get), start(threading.Event().wait)
        start(lambda: (after(0.3, "first"), after(0.6, "third"), done.set()))
        start(lambda: after(0.6, "second"))
        start(lambda: after(5, "never"))
        done.wait()
    """,
}
BUSY = {
    "a thread at work": """
        start(lambda: (after(1, "slept"), done.set()))
        start(lambda: (work(0.3), log.append("worked")))
        done.wait()
    """,
    "a thread that was just given work": """
        jobs = queue.Queue()
        start(lambda: (jobs.get(), work(0.3), log.append("worked")))
        start(lambda: (after(1, "slept"), done.set()))
        work(0.1)
        jobs.put(1)
        done.wait()
    """,
    "a sleeper that is due during another's work": """
        start(lambda: (time.sleep(0.6), work(0.5), log.append("worked"), done.set()))
        start(lambda: after(0.7, "slept"))
        done.wait()
    """,
    "a thread that times its sleep": """
        def measure():
            began = time.monotonic()
            time.sleep(0.3)
            log.append(time.monotonic() - began > 0.25)
            done.set()
        start(measure)
        done.wait()
    """,
    "a wait that is ended early": """
        stop = threading.Event()
        start(lambda: (log.append(stop.wait(0.1)), log.append(stop.wait(5)), done.set()))
        start(lambda: (time.sleep(0.5), stop.set()))
        done.wait()
    """,
}


def played_and_replayed(tmp_path, game, end=END):
    studio = Studio(tmp_path, game=START + textwrap.dedent(game) + end)
    played = studio.play("game.py")
    assert played.returncode == 0, played.stderr
    replayed = studio.replay()
    assert replayed.mismatch is None
    return lines_of(played.stdout), replayed.lines


@pytest.mark.parametrize("name", IDLE)
def test_idle_time_is_skipped_with_the_same_result(tmp_path, name):
    played, replayed = played_and_replayed(tmp_path, IDLE[name], END + SKIPPED)
    assert (played[1], replayed) == ("False", [played[0], "True"])


@pytest.mark.parametrize("name", BUSY)
def test_no_thread_is_hurried_where_that_would_show(tmp_path, name):
    played, replayed = played_and_replayed(tmp_path, BUSY[name])
    assert replayed == played


def test_a_game_with_a_metronome_is_the_same_wherever_a_seek_goes(tmp_path):
    game = """
        import dataclasses
        @dataclasses.dataclass
        class Heard:
            beats: int = 0
        world.spawn(tecs.EntityKey("heard"), heard := Heard())
        def tick():
            while not threading.Event().wait(0.05):
                done.set()
        start(tick)
        for _ in range(120):
            if done.is_set():
                done.clear()
                heard.beats += 1
            print(heard.beats)
            world.update(1 / 60)
            time.sleep(0.01)
    """
    studio = Studio(tmp_path, game=START + textwrap.dedent(game))
    beats = lines_of(studio.play("game.py").stdout)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in studio.env.items():
            patch.setenv(name, value)
        with testing.replay(studio.file, studio.folder) as replay:
            for update in (119, 110, 100, 20, 115):
                replay.seek(update=update)
                assert replay.entity("heard")["values"]["Heard"]["beats"] == int(beats[update])
