"""`tecs-replay --dap`, driven as an editor does. Every message is checked against the protocol's own schema."""

import contextlib
import importlib.util
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from debugserver import NoGameError
from tests.debugserver.recording.studio import ROOT, Studio

# debugpy carries a copy of it.
[SCHEMA_FILE] = Path(importlib.util.find_spec("debugpy").origin).parent.rglob("debugProtocol.json")
DEFINITIONS = json.loads(SCHEMA_FILE.read_bytes())["definitions"]


class Refused(Exception):
    pass


class Editor:
    def __init__(self, process):
        self.process, self.numbers, self.events = process, itertools.count(1), []

    def send(self, command, **arguments):
        number = next(self.numbers)
        data = json.dumps({"seq": number, "type": "request", "command": command, "arguments": arguments}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
        self.process.stdin.flush()
        return number

    def read(self):
        length = int(self.process.stdout.readline().split()[1])
        message = json.loads(self.process.stdout.read(length + 2))
        name = message.get("event") or (message["command"] if message["success"] else "error")
        kind = f"{name[0].upper()}{name[1:]}{message['type'].title()}"
        if sys.platform != "win32":  # jsonschema does not load under Wine.
            from jsonschema import Draft4Validator

            Draft4Validator({"$ref": f"#/definitions/{kind}", "definitions": DEFINITIONS}).validate(message)
        if message["type"] == "event":
            self.events.append(message)
        return message

    def answer_to(self, number):
        while (message := self.read()).get("request_seq") != number:
            pass
        if not message["success"]:
            raise Refused(message["message"])
        return message.get("body")

    def ask(self, command, **arguments):
        return self.answer_to(self.send(command, **arguments))

    def event(self, name):
        while not (found := [each for each in self.events if each["event"] == name]):
            self.read()
        self.events.remove(found[0])
        return found[0]["body"]

    def open(self, **launch):
        self.ask("launch", **launch)
        self.ask("configurationDone")
        return self.event("stopped")

    def move(self, command):
        self.ask(command, threadId=1)
        self.reason = self.event("stopped")["reason"]
        return self.code()

    def top(self):
        return self.ask("stackTrace", threadId=1)["stackFrames"][0]

    def code(self):
        top = self.top()
        source = top["source"]
        text = Path(source["path"]).read_text() if "path" in source else self.ask("source", **source)["content"]
        return text.splitlines()[top["line"] - 1].strip()

    def value(self, expression):
        return self.ask("evaluate", expression=expression, frameId=self.top()["id"])["result"]

    def opened(self, scope, *names):
        """The reference of a scope, or of a value in it."""
        [reference] = [each for each in self.ask("scopes", frameId=1)["scopes"] if each["name"] == scope]
        for name in names:
            reference = self.parts(reference["variablesReference"])[name]
        return reference["variablesReference"]

    def parts(self, reference):
        return {each["name"]: each for each in self.ask("variables", variablesReference=reference)["variables"]}

    def watch(self, **which):
        found = self.ask("dataBreakpointInfo", **which)
        self.ask("setDataBreakpoints", breakpoints=[{"dataId": found["dataId"]}])

    def break_at(self, path, *breakpoints):
        return self.ask("setBreakpoints", source={"path": str(path)}, breakpoints=breakpoints)["breakpoints"]


@contextlib.contextmanager
def editing(studio, **variables):
    command = [sys.executable, "-m", "debugserver.cli.replay", "--dap"]
    env = os.environ | studio.env | variables
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        editor = Editor(process)
        assert editor.ask("initialize", adapterID="tecs", supportsProgressReporting=True)["supportsStepBack"]
        editor.event("initialized")
        yield editor
    assert process.returncode == 0


def test_the_slimes_crash_is_stepped_back_to_its_cause(tmp_path):
    studio = Studio(tmp_path)
    shutil.copytree(ROOT / "examples" / "slimes", studio.folder, dirs_exist_ok=True)
    with studio.launch("--seed", "1", "main.py") as game:
        game.input.down("space")
        game.set("player", "Player.damage", 3)
        game.speed(6)
        game.unfreeze()
        with pytest.raises(NoGameError, match="ZeroDivisionError"):
            game.wait(where="Player.damage < 0", timeout=90)
    with editing(studio) as editor:
        stop = editor.open(file=str(studio.file), cwd=str(studio.folder))
        assert (stop["reason"], "ZeroDivisionError" in stop["text"]) == ("exception", True)
        assert editor.code().endswith("(SLIME_SPEED / slime.size)")
        assert editor.ask("exceptionInfo", threadId=1)["exceptionId"] == "ZeroDivisionError"
        slime = editor.opened("Locals", "slime")
        assert editor.parts(slime)["size"]["value"] == editor.value("slime.size") == "0"
        assert editor.parts(editor.opened("World"))["states"]["value"] == '["game"]'
        crashed_in = int(editor.value("world.frame"))

        editor.watch(variablesReference=slime, name="size")
        assert (editor.move("reverseContinue"), editor.reason) == ("slime.size -= shot.damage", "data breakpoint")
        editor.ask("setDataBreakpoints", breakpoints=[])
        frame = int(editor.value("world.frame"))
        assert (editor.value("slime.size, shot.damage"), frame < crashed_in) == ("[3, 3]", True)
        assert editor.move("stepBack") == "world.despawn(shot_entity)"
        assert [editor.move("next"), editor.move("next")][1] == "slime.stunned = STUN_SECONDS"
        assert editor.value("slime.size") == "0"

        assert editor.move("stepOut") == "pygame.display.flip()"
        way = [(editor.code(), editor.value("world.frame"))]
        while int(way[-1][1]) >= frame:
            way.append((editor.move("stepBack"), editor.value("world.frame")))
        assert [(editor.move("next"), editor.value("world.frame")) for _ in way[1:]] == way[-2::-1]
        editor.move("continue")
        assert editor.reason == "exception"
        editor.ask("disconnect")


GAME = """\
import pygame
pygame.display.set_mode((8, 8))
total = 0
def double(number):
    return number * 2
def add(turn):
    global total
    total += double(turn) * (turn % 4 == 0)
def menu():
    for _ in range(9):
        pygame.display.flip()
menu()
for turn in range(20):
    add(turn)
    pygame.display.flip()
"""


@pytest.mark.parametrize("forks", ["1", "0"])
def test_breakpoints_conditions_logs_and_steps_go_both_ways(tmp_path, forks):
    studio = Studio(tmp_path, game=GAME)
    studio.run(sys.executable, "-m", "debugserver.play", "game.py")
    script = studio.folder / "game.py"
    with editing(studio, TECS_REPLAY_FORKS=forks) as editor:
        assert not editor.break_at(script, {"line": 8, "condition": "turn * 2 == 24"})[0]["verified"]
        assert editor.open(cwd=str(studio.folder))["reason"] == "pause"
        assert editor.event("breakpoint")["breakpoint"]["verified"]
        editor.move("reverseContinue")
        assert (editor.reason, editor.value("turn, total")) == ("breakpoint", "[12, 24]")
        assert editor.move("stepIn") == "return number * 2"
        assert editor.move("stepOut") == "pygame.display.flip()"
        if forks == "0":
            return

        editor.break_at(script, {"line": 14, "logMessage": "turn {turn} of {total}"})
        editor.watch(name="total", frameId=1)
        editor.move("continue")
        assert (editor.reason, editor.value("total")) == ("data breakpoint", "80")
        assert [editor.event("output")["output"] for _ in range(4)] == [f"turn {n} of 48\n" for n in range(13, 17)]
        editor.ask("setDataBreakpoints", breakpoints=[])

        editor.break_at(script, {"line": 12})
        assert editor.move("reverseContinue") == "menu()"
        assert editor.move("next") == "for turn in range(20):"
        assert editor.move("stepBack") == "menu()"
        assert (editor.move("reverseContinue"), editor.reason) == ("import pygame", "entry")


def test_an_edited_file_is_served_as_it_was_recorded_and_code_cannot_spoil_the_stop(tmp_path):
    studio = Studio(tmp_path, game=GAME + "seen = [1, 2]\n1 / 0\n")
    studio.play("game.py")
    script = studio.folder / "game.py"
    script.write_text("\n\n" + GAME.replace("* 2", "* 3"))
    with editing(studio) as editor:
        editor.open(file=str(studio.file), cwd=str(studio.folder))
        assert ("path" in editor.top()["source"], editor.code()) == (False, "1 / 0")
        for expression, problem in {"seen.pop()": "change the game", "nothing": "NameError"}.items():
            with pytest.raises(Refused, match=problem):
                editor.value(expression)
        assert editor.value("seen") == "[1, 2]"
        assert [each["verified"] for each in editor.break_at(script, {"line": 7}, {"line": 16})] == [False, True]
        assert editor.move("reverseContinue") == "add(turn)"


def test_what_cannot_be_done_gets_a_clear_error(tmp_path):
    fickle = "import threading, tecs\nw = tecs.World()\nw.spawn(tecs.Name(str(threading.get_native_id())))\n"
    fickle += "for _ in range(9):\n    w.update(0)"
    studio = Studio(tmp_path, game=fickle)
    studio.play("game.py")
    with editing(studio) as editor:
        for command, arguments, problem in [
            ("setVariable", {}, "does not support setVariable"),
            ("next", {"threadId": 1}, "No recording is open"),
            ("setBreakpoints", {}, "missing or wrong"),
            ("launch", {"cwd": str(tmp_path / "nowhere")}, "cannot be entered"),
            ("launch", {"file": str(studio.folder / "game.py")}, "game.py"),
            ("launch", {"file": str(studio.file), "cwd": str(studio.folder)}, "left the recorded run"),
        ]:
            with pytest.raises(Refused, match=problem):
                editor.ask(command, **arguments)


def test_a_long_seek_shows_progress_and_can_be_cancelled_and_nothing_outlives_the_editor(tmp_path):
    source = "import tecs\nw = tecs.World()\nfor turn in range(200):\n    w.update(0)\n"
    studio = Studio(tmp_path, game=source)
    studio.play("game.py")
    with editing(studio, SEEN_BY_THIS_TEST=str(tmp_path)) as editor:
        editor.open(file=str(studio.file), cwd=str(studio.folder))
        before = editor.top()
        editor.break_at(studio.folder / "game.py", {"line": 4, "condition": "sum(range(5 * 10**6)) < 0"})
        editor.events.clear()  # Opening may have shown progress too.
        editor.ask("reverseContinue", threadId=1)
        editor.ask("cancel", progressId=editor.event("progressStart")["progressId"])
        assert (editor.event("stopped")["reason"], editor.top()) == ("pause", before)
        editor.event("progressEnd")
        editor.send("reverseContinue", threadId=1)

    def survivors():
        for file in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"SEEN_BY_THIS_TEST={tmp_path}".encode() in file.read_bytes():
                    yield file

    deadline = time.monotonic() + 30
    while [*survivors()]:
        assert time.monotonic() < deadline
