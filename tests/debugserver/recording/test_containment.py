"""A replay changes nothing outside itself, whoever in it is calling."""

import contextlib
import socket
import sqlite3
import sys

import pytest

from debugserver.recording.sandbox.databases import _rewritten
from tests.debugserver.recording.studio import Studio

START = "import ctypes, logging.handlers, os, sqlite3, sys, tecs\nworld = tecs.World()\nworld.update(0)\n"
END = "\nworld.update(0)\n"
WRITERS = """
log = logging.getLogger("game")
log.addHandler(logging.handlers.RotatingFileHandler("game.log", maxBytes=50, backupCount=1))
log.addHandler(logging.FileHandler("late.log", "w", delay=True))
log.addHandler(logging.handlers.SocketHandler("127.0.0.1", int(sys.argv[1])))
for line in range(9):
    log.error("old session, line %d", line)

class Diary:
    def __repr__(self):  # The debugger calls it, to show a log record.
        open("diary.txt", "w").write("old")
        return "diary"
log.error("%r", Diary())

db = sqlite3.dbapi2.connect(":memory:")
db.execute("attach database ? as slot", ["slot" + "1.db"])
db.cursor().executescript("drop table if exists slot.hero; /* now; */ ATTACH 'sl' || 'ot2.db' AS other;"
                          "create table slot.hero(level); create table if not exists other.hero(level)")
if os.path.exists("copy.db"):
    os.remove("copy.db")
db.execute("vacuum slot into 'copy.db'")
world.spawn(tecs.Name(str(sqlite3.connect("copy.db").execute("select count(*) from hero").fetchall())))
"""
IN_C = """
libc = ctypes.CDLL(None)
libc.write(libc.open(b"save.dat", os.O_WRONLY | os.O_TRUNC), b"old", 3)
libc.unlink(b"gone.dat"), libc.mkdir(b"made", 0o700), libc.system(b"echo old > shell.dat")
port = int(sys.argv[1]).to_bytes(2)
libc.connect(libc.socket(2, 1, 0), b"\\2\\0" + port + bytes([127, 0, 0, 1]) + bytes(8), 16)
"""


def played_then_changed(studio):
    """Record, put newer content in every file, and replay. Gives the verdict, and whether the replay connected."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        live = studio.play("game.py", listening.getsockname()[1])
        assert live.returncode == 0, live.stderr
        listening.accept()[0].close()
        for path in studio.folder.iterdir():
            if path.suffix == ".db":
                with contextlib.closing(sqlite3.connect(path)) as db:
                    db.executescript("insert into hero values (99)")
            elif path.is_dir():
                path.rmdir()
            elif path.suffix != ".py":
                path.write_text("today's")
        (studio.folder / "gone.dat").touch()
        before = studio.contents()
        verdict = studio.ask("verify")
        assert studio.contents() == before
        listening.setblocking(False)
        with pytest.raises(BlockingIOError):
            listening.accept()
    return verdict


def test_logs_databases_and_the_network_are_left_alone_and_the_replay_is_exact(tmp_path):
    studio = Studio(tmp_path, game=START + WRITERS + END)
    assert played_then_changed(studio)["exact"]
    assert {"game.log.1", "late.log", "diary.txt", "slot2.db", "copy.db"} <= {each.name for each in studio.contents()}


def test_the_kernel_holds_code_in_c(tmp_path):
    if sys.platform != "linux" or pytest.importorskip("landlockpy").abi_version() < 4:
        pytest.skip("It needs Landlock, with its rules for TCP.")
    studio = Studio(tmp_path, game=START + IN_C + END)
    (studio.folder / "save.dat").touch()
    assert played_then_changed(studio)["exact"]


def test_a_known_writer_in_c_gets_a_scratch_file(tmp_path):
    pytest.importorskip("readline")
    body = "import readline; readline.add_history('go'); readline.write_history_file('history')\n"
    body += "readline.clear_history()\n"
    body += "readline.read_history_file('history'); world.spawn(tecs.Name(readline.get_history_item(1)))"
    studio = Studio(tmp_path, game=START + body + END)
    studio.play("game.py")
    (studio.folder / "history").write_text("newer\n")
    assert studio.ask("verify")["exact"]
    assert (studio.folder / "history").read_text() == "newer\n"


def test_a_program_that_is_not_on_the_list_is_refused_and_named_as_the_cause(tmp_path):
    body = "import subprocess; subprocess.run([sys.executable, '-c', 'pass'])"
    studio = Studio(tmp_path, game=START + body + END)
    studio.play("game.py")
    assert "started or signalled a process at game.py:4" in studio.ask("verify")["divergence"]["message"]


def test_a_save_that_the_user_asks_a_replay_for_is_real(tmp_path):
    studio = Studio(tmp_path, game=START + END)
    studio.play("game.py")
    saved = studio.ask("snapshot.save", "end")
    with open(saved["path"], "rb") as file:
        assert len(file.read()) == saved["bytes"] > 0


@pytest.mark.parametrize("sql", ["select 'a; attach b as c'", "select attachment from t", "vacuum", "-- attach a as b"])
def test_sql_that_names_no_file_is_not_rewritten(sql):
    assert _rewritten(sql) == sql
