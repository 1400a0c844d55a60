"""What a file holds and how large it grows, and which files are kept."""

import random
import struct
import sys
import tracemalloc
import zlib

import pytest

from debugserver.recording.file import chunks as files
from debugserver.recording.file import deltas
from debugserver.recording.file.cursor import Cursor
from debugserver.recording.file.summary import read_summary
from debugserver.recording.inputs import privacy
from tests.debugserver.recording.studio import HERE, Studio

SECRETIVE = """
import debugserver; debugserver.blackbox("runs")
import getpass, json, os, secrets, sys, tecs
world = tecs.World()
home = os.path.expanduser("~")
for path in (".env", home + "/.ssh/deploy", "credentials.json"):
    text = open(path).read()
getpass.getpass = getpass.getpass if os.name != "nt" else lambda: input("Password: ")
typed, token = getpass.getpass(), secrets.token_urlsafe(16)
json.dump({"login": token, "folder": home + "/saves"}, open("settings.json", "w"))
folder = json.load(open("settings.json"))["folder"]
print(token, os.path.exists(home + "/missing"), debugserver.outside(os.path.expanduser, "~/a"))
world.spawn(tecs.Name(str(folder.startswith(home))))
world.update(0)
world.spawn(tecs.Name(token if "--show" in sys.argv else ""))
world.update(0)
raise ValueError(f"{typed} is refused in {home}")
"""
OPTIONS = ["--api-key", "FAKE-option", "--db=mysql://ann:FAKE-url@db", "--level=3"]


def inflated(path):
    data, offset, inflater, out = path.read_bytes(), 16, zlib.decompressobj(), b""
    while offset < len(data):
        length = struct.unpack_from("<I", data, offset)[0]
        out += inflater.decompress(data[offset + 16 : offset + 16 + length])
        offset += 16 + length
    return out


@pytest.mark.parametrize("is_shipped", [True, False], ids=["blackbox", "tecs-play"])
def test_a_file_holds_no_credentials_and_no_home_folder(tmp_path, is_shipped):
    home = tmp_path / "someone"
    studio = Studio(home, game=SECRETIVE)
    studio.env |= {"HOME": str(home), "USERPROFILE": str(home)}
    (home / ".ssh").mkdir()
    (home / ".ssh" / "deploy").write_text("FAKE-ssh")
    (studio.folder / ".env").write_text("URL=FAKE-dotenv")
    (studio.folder / "credentials.json").write_text('{"user": "FAKE-json"}')
    options = {"input": "FAKE-typed\n", "start_new_session": True}
    arguments = ["game.py", *OPTIONS, str(home / "mods"), "--show"]
    live = studio.run(sys.executable, *arguments, **options) if is_shipped else studio.play(*arguments, **options)
    if is_shipped:
        [studio.file] = (studio.folder / "runs").iterdir()
    content = inflated(studio.file)
    assert b"is refused in ~" in content
    assert b"--level=3" in content
    assert b"FAKE" not in content
    assert str(home).encode() not in content
    assert not is_shipped or live.stdout.split()[0].encode() not in content
    assert "It holds your keystrokes" in live.stderr
    assert "the file .env" in live.stderr
    verdict = studio.ask("verify")
    if is_shipped:
        assert verdict["divergence"]["frame"] == 1
        assert "a token from `secrets`" in verdict["divergence"]["message"]
    else:  # Your own key opens what was withheld, and nobody else's does.
        assert verdict["exact"]
        studio.env["TECS_DATA_DIR"] = str(tmp_path / "another")
        assert "the argument --api-key" in studio.ask("verify")["divergence"]["message"]


@pytest.mark.parametrize(
    ("name", "says_so"),
    [
        ("GITHUB_TOKEN", True),
        ("--pass", True),
        ("steamApiKey", True),
        ("PWD", False),
        ("--author", False),
        ("KEYMAP", False),
    ],
)
def test_a_name_says_whether_it_holds_a_credential(name, says_so):
    assert privacy.names_credential(name) is says_so


def test_crashes_are_kept_apart_from_other_runs(tmp_path):
    game = "import debugserver; debugserver.blackbox('runs', keep=2)\nimport sys; 1 / int(sys.argv[1])"
    studio = Studio(tmp_path, game=game)
    for divisor in "000111":
        studio.run(sys.executable, "game.py", divisor)
    ends = [read_summary(path).end.kind for path in (studio.folder / "runs").iterdir()]
    assert sorted(ends) == ["crash", "crash", "exit", "exit"]


def test_output_spares_a_file_of_another_kind_whatever_its_name(tmp_path):
    studio = Studio(tmp_path, game="")
    studio.file.write_bytes(b"a ghost lap")
    assert "would overwrite" in studio.play("game.py").stderr
    assert studio.file.read_bytes() == b"a ghost lap"


def test_small_changes_to_large_files_are_recorded_as_small_and_replayed(tmp_path):
    game = """
import sqlite3, tecs, zlib
world = tecs.World()
db = sqlite3.connect("save.db")
db.executescript("create table run(gold); insert into run values(0); create table map as select randomblob(2000000)")
for frame in range(6):
    db = sqlite3.connect("save.db")
    db.executescript("update run set gold = gold + 1")
    old = open("world.dat", "rb").read()
    open("world.dat", "wb").write(old[:999] + b"new" + old[999:1_500_000] + old[1_500_100:])
    print(db.execute("select gold from run").fetchall(), zlib.crc32(old))
    db.close()
    world.update(0)
"""
    studio = Studio(tmp_path, game=game)
    (studio.folder / "world.dat").write_bytes(random.Random(0).randbytes(2_000_000))
    live = studio.play("game.py")
    assert studio.file.stat().st_size < 4_200_000
    assert studio.replay().lines == live.stdout.splitlines()


def test_a_delta_gives_the_new_content_whatever_the_edit():
    chance = random.Random(0)
    for _ in range(200):
        old = new = bytes(chance.choices(b"01,", k=chance.randrange(9000))) * chance.choice([1, 20])
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(new) + 1)
            new = new[:at] + chance.randbytes(chance.choice([0, 1, 3000])) + new[at + chance.choice([0, 1, 3000]) :]
        assert deltas.apply(old, deltas.delta_of(old, new), len(new)) == new


@pytest.mark.parametrize(
    "chunks",
    [
        lambda: ([(f"read {n}", bytes(2**24))] for n in range(20)),
        lambda: ([("x", [[]] * 2_000_000)] for _ in range(30)),
        lambda: ([("#action", ["step", 0, False, [[]] * 2_000_000])] for _ in range(9)),
        lambda: ([("#u", [1, 0]), (f"{n}" * 900_000, 0)] for n in range(10, 99)),
    ],
    ids=["large values", "many lists", "an action", "long keys"],
)
def test_a_small_crafted_file_takes_little_memory(tmp_path, chunks):
    writer = files.ChunkWriter(path := tmp_path / "crafted.replay", b"key")
    writer.write([("#header", read_summary(HERE / "samples" / "format-2-edits.replay").header)])
    for chunk in chunks():
        writer.write(chunk)
    writer.close()
    assert path.stat().st_size < 1e6
    tracemalloc.start()
    try:
        cursor = Cursor(read_summary(path))
        while cursor.advance() is not None:
            pass
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()
