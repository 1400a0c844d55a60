"""However a run or its file comes to grief, what is left opens, or is refused with the reason."""

import signal
import subprocess
import sys
import tracemalloc

import pytest

from debugserver import CommandError
from debugserver.recording.file import chunks as files
from debugserver.recording.file.cursor import Cursor
from debugserver.recording.file.summary import read_summary
from tests.debugserver.recording.studio import HERE, PLAY, Studio, lines_of

SAMPLE = HERE / "samples" / "format-2-linux-3.11.replay"
ENDLESS = """
import os, random, sys, time, tecs
world = tecs.World()
world.add_system(lambda dt, world: print(world.frame, os.urandom(40).hex()[:8], flush=True))
try:
    while world.frame < int(sys.argv[1]):
        world.update(0.1)
    print("waiting", flush=True)
    while sys.argv[2] == "hang":
        pass
    time.sleep(float(sys.argv[2]))
except KeyboardInterrupt:
    pass
"""


def updates_in(path, data):
    path.write_bytes(data)
    try:
        summary = read_summary(path)
    except CommandError as refusal:
        assert refusal.kind == "bad_replay"  # noqa: PT017
        return None
    assert summary.end is None
    cursor = Cursor(summary)
    return sum(1 for _ in iter(cursor.advance, None))


def test_every_truncation_and_flipped_byte_gives_a_refusal_or_a_shorter_replay(tmp_path):
    whole, path = SAMPLE.read_bytes(), tmp_path / "damaged.replay"
    lengths = [updates_in(path, whole[:size]) for size in range(len(whole))]
    assert lengths[0] is None
    assert sorted(filter(None, lengths)) == list(filter(None, lengths))
    assert {10, 20, 30} <= set(lengths)
    for place, shorter in enumerate(lengths):
        found = updates_in(path, whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        assert found == shorter


def test_a_cut_file_replays_as_far_as_it_goes(tmp_path):
    studio = Studio(tmp_path, "lottery.py")
    studio.file.write_bytes(SAMPLE.read_bytes()[:-20])
    assert "cut short" in read_summary(studio.file).damage
    replayed = studio.replay()
    assert replayed.lines == SAMPLE.with_suffix(".txt").read_text("utf-8").splitlines()[:31]
    assert (replayed.mismatch, replayed.outcome["frame"], replayed.outcome["error"]) == (None, 30, None)


def test_what_is_no_recording_is_refused_by_name(tmp_path):
    (tmp_path / "newer").write_bytes(files.SIGNATURE + b"\x04\x00")
    (tmp_path / "text").write_text("print('hello')")
    for name, problem in {
        "newer": "format 4",
        "text": "not a recording",
        "gone": "no such file",
        "": "no such",
    }.items():
        with pytest.raises(CommandError, match=problem):
            read_summary(tmp_path / name)


@pytest.mark.parametrize("chunk", [[("x", [[]] * 3_000_000)], [("x", 0)] * 30_000], ids=["one value", "many entries"])
def test_a_small_file_that_inflates_is_cut_off_in_bounded_memory(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(files, "_LARGEST_MIXED_CHUNK", 2**30)
    writer = files.ChunkWriter(tmp_path / "bomb.replay", b"key")
    for entries in [[("#header", read_summary(SAMPLE).header)], chunk, chunk, chunk]:
        writer.write(entries)
    writer.close()
    monkeypatch.undo()
    monkeypatch.setattr("debugserver.recording.file.summary._FREE_ENTRIES", 1000)
    tracemalloc.start()
    try:
        assert read_summary(tmp_path / "bomb.replay").damage
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_a_game_that_is_killed_as_it_hangs_or_is_interrupted_replays_to_there(tmp_path, monkeypatch, how):
    if how == "interrupt" and sys.platform == "win32":
        pytest.skip("Ctrl-C would reach the tests too.")
    studio = Studio(tmp_path, game=ENDLESS)
    for name, value in studio.env.items():
        monkeypatch.setenv(name, value)
    command = [*PLAY, "--output", studio.file, "game.py", "25", "hang" if how == "kill" else "100"]
    with subprocess.Popen(command, cwd=studio.folder, stdout=subprocess.PIPE, text=True) as game:
        live = [game.stdout.readline().strip() for _ in range(26)]
        while len(read_summary(studio.file).frames) < 25:
            pass
        game.kill() if how == "kill" else game.send_signal(signal.SIGINT)
    end = read_summary(studio.file).end
    assert end is None if how == "kill" else (end.kind, end.frame) == ("interrupt", 25)
    replayed = studio.replay()
    assert (replayed.lines[:25], replayed.mismatch, replayed.outcome["frame"]) == (live[:25], None, 25)


def test_a_full_disk_stops_the_recording_and_not_the_game(tmp_path):
    resource = pytest.importorskip("resource")
    studio = Studio(tmp_path, game=ENDLESS)
    live = studio.play("game.py", 900, 0, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2))
    assert (live.returncode, len(lines_of(live.stdout))) == (0, 901)
    assert live.stderr.count("\n") == live.stderr.count("the recording has stopped") == 1
    replayed = studio.replay()
    assert 100 < len(replayed.lines) < 900
    assert (replayed.lines, replayed.mismatch) == (lines_of(live.stdout)[: len(replayed.lines)], None)
