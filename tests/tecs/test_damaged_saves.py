import os
import random
import struct
import subprocess
import sys
import tracemalloc
import zlib

import msgspec
import numpy as np
import pytest

from tecs import SnapshotError
from tecs.snapshot.format import VERSION
from tests.tecs import sample_game
from tests.tecs.parts import Health, game_world

SAVE = sample_game.paused_over_a_cutscene().save_snapshot()
MAGIC, HEADER_SIZE = SAVE[:6], 14


def sealed(body, version=VERSION):
    """A file with a valid checksum, as a stranger could make."""
    encoded = body if isinstance(body, bytes) else msgspec.msgpack.encode(body)
    return MAGIC + struct.pack(">BHBI", 0xCD, version, 0xCE, zlib.crc32(encoded)) + encoded


def body_of(save):
    return msgspec.msgpack.decode(save)[3]


def test_every_truncation_and_changed_byte_is_refused_and_changes_nothing():
    world = sample_game.empty_world()
    world.spawn(Health())
    before = world.save_snapshot()
    for at in range(len(SAVE)):
        flips = range(1, 256) if at < HEADER_SIZE else (1 + at % 255,)
        for damaged in (SAVE[:at], *(SAVE[:at] + bytes([SAVE[at] ^ flip]) + SAVE[at + 1 :] for flip in flips)):
            with pytest.raises(SnapshotError):
                world.load_snapshot(damaged)
    assert world.save_snapshot() == before


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"\x89PNG\r\n" * 9, "not a tecs save"), (SAVE + b"\n", "damaged"), (sealed({}, 999), "newer")],
    ids=["empty", "other", "longer", "newer"],
)
def test_the_cause_is_named(world, data, cause):
    with pytest.raises(SnapshotError, match=cause):
        world.load_snapshot(data)


def test_a_path_that_cannot_be_used_is_named(world, tmp_path):
    for use in (world.load_snapshot, world.save_snapshot):
        with pytest.raises(SnapshotError, match="nowhere"):
            use(tmp_path / "nowhere" / "save")


def spots(value):
    """Every (container, key) in a decoded body."""
    for key in value if isinstance(value, dict) else range(min(len(value), 40)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from spots(value[key])


def mutated(chance):
    if chance.random() < 0.3:
        data = bytearray(SAVE[HEADER_SIZE:])
        data[-chance.randrange(1, 2_000)] = chance.randrange(256)
        return sealed(bytes(data))
    body = body_of(SAVE)
    found = list(spots(body))
    (container, key), (other, other_key) = chance.sample(found, 2)
    borrowed = msgspec.msgpack.decode(msgspec.msgpack.encode(other[other_key]))
    if chance.random() < 0.15:
        del container[key]
    else:
        container[key] = chance.choice([borrowed, borrowed, None, -1, 0, 2**31, 2**62, float("nan"), "", b"", [], {}])
    return sealed(body)


def test_a_crafted_save_is_refused_or_gives_a_working_world_and_allocates_little():
    world, chance, outcomes = sample_game.empty_world(), random.Random(4), set()
    files = [mutated(chance) for _ in range(150)]
    tracemalloc.start()
    try:
        for data in files:
            try:
                world.load_snapshot(data)
            except SnapshotError:
                outcomes.add("refused")
            else:
                outcomes.add("loaded")
                world.spawn()
                world.load_snapshot(world.save_snapshot())
                world.despawn_many(world.query().entities())
                world.commit()
                assert len(world) == 0
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert outcomes == {"refused", "loaded"}
    assert peak < 10_000_000


@pytest.mark.parametrize(
    "nodes",
    [
        [["containers", "list", [2**40]], ["plain", []]],
        [["mixed", 2**40, [0]]],
        [["containers", "list", [1]]] * 5_000,
        [["standard", "bytearray"], ["containers", "tuple", [1]], ["plain", [2**40]]],
        [
            *(["standard", "deque"], ["containers", "tuple", [1]]),
            *(["standard", "range"], ["containers", "tuple", [1]], ["plain", [2**40]]),
        ],
        [["records", "Popen", False, ["args"]], ["plain", ["true"]]],
    ],
)
def test_a_few_bytes_cannot_stand_for_much_or_reach_another_class(world, nodes):
    world.spawn(Health())
    body = body_of(world.save_snapshot())
    body["tables"][0]["components"]["Health"][1:] = nodes
    with pytest.raises(SnapshotError):
        world.load_snapshot(sealed(body))


def test_a_slot_that_runs_out_of_generations_is_never_used_again(world):
    body = body_of(world.save_snapshot())
    last = [2**53 - 2**26 + slot for slot in range(1, 41)]
    world.load_snapshot(sealed({**body, "free": np.array(last, "<i8").tobytes()}))
    ids = world.spawn_many(40)
    assert sorted(ids) == last
    world.despawn_many(ids)
    world.load_snapshot(world.save_snapshot())
    assert world.spawn() == 41


@pytest.mark.parametrize("dies_in", ["fsync", "replace"])
def test_a_process_that_dies_while_saving_leaves_the_previous_save_whole(tmp_path, dies_in):
    previous = game_world().save_snapshot(tmp_path / "save")
    code = f"import os, sys, tecs; os.{dies_in} = lambda *_: os._exit(9); tecs.World().save_snapshot(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "save"]).returncode == 9
    assert (tmp_path / "save").read_bytes() == previous


def test_a_process_killed_at_any_moment_leaves_a_whole_save(tmp_path):
    code = """if True:
        import sys, tecs
        world = tecs.World()
        world.spawn_many(500_000)
        while True:
            world.save_snapshot(sys.argv[1])
            print(flush=True)
    """
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "save"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        while len(os.listdir(tmp_path)) == 1 and child.poll() is None:
            pass  # Until the next save is being written.
        child.kill()
    world = game_world()
    world.load_snapshot(tmp_path / "save")
    assert len(world) == 500_000
