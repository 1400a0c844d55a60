"""Runs a game under the black box, and says where the file is if it crashes."""

import atexit
import os
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from debugserver.cli.play.arguments import Arguments
from debugserver.core import scopes
from debugserver.live import adapters
from debugserver.recording import hooks
from debugserver.recording.file import runs
from debugserver.recording.following import Follower
from debugserver.recording.formats import CURRENT
from debugserver.recording.patching import hashes, hidden_threads, recursion, seeding
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.program import Program, without_tools
from debugserver.recording.record_actions import ActionRecordSession
from debugserver.recording.record_session import RecordSession, warn
from debugserver.recording.replay_session import ReplaySession
from debugserver.recording.session import came_through_game, crash_of

KEEP = 5


def play(arguments: Arguments) -> None:
    from debugserver.cli.play.serving import Serving  # A shipped game loads no server.

    class Played(Serving, ActionRecordSession): ...

    make = Program.of_module if arguments.is_module else Program.of_script
    program = make(arguments.program, arguments.rest)
    title = arguments.name or program.title
    box = Played(program, title, is_shipped=False)
    box.arguments, box.title = arguments, title
    clock.install()
    if arguments.seed is not None:
        seeding.install(arguments.seed)
    if not arguments.record:
        box.stand_by()
        if arguments.seed is not None:
            hashes.install(CURRENT)
    elif arguments.output is None:
        box.start(lambda: runs.new_run(title, program.absolute(program.name), None, KEEP), arguments.seed)
    else:
        box.start(lambda: _made(Path(str(arguments.output))), arguments.seed)
    adapters.install(box)
    scopes.offer(box.modules)
    hidden_threads.hide_ours()
    keep, pid = None if arguments.output else KEEP, os.getpid()
    ending: BaseException | None = None
    try:
        program.run(box.source_of)
    except BaseException as error:
        ending = error
        _hide_tools_from(sys.excepthook)
        raise
    finally:
        # A game whose loop is on another thread plays on.
        if ending is None and box.thread not in (None, threading.get_ident()):
            atexit.register(_finish, box, None, keep)
        else:
            _finish(box, ending, keep)
        if crash_of(ending) is None:
            atexit.register(_explain_if_unseen, box, pid)


def _explain_if_unseen(box: Follower, pid: int) -> None:
    if box.world is None and os.getpid() == pid:
        warn("nothing could attach, since the program never showed a pygame picture or updated a tecs or esper world.")


def ship(directory: str | None, keep: int) -> None:
    if isinstance(hooks.box, ReplaySession):
        hooks.box.listen()
    elif not isinstance(hooks.box, Follower):
        if (program := Program.running()) is None:
            warn("this run is not being recorded, since the program is not in a file.")
            return
        box = ActionRecordSession(program, program.title, is_shipped=True)
        folder = None if directory is None else Path(directory)
        # A one-file build is unpacked in another folder each time.
        place = sys.executable if getattr(sys, "frozen", False) else program.absolute(program.name)
        box.start(lambda: runs.new_run(program.title, place, folder, keep))
        recursion.install()
        adapters.install(box)
        # Python leaves it there when an exception ends the program, whatever the game's `excepthook` does.
        atexit.register(lambda: _finish(box, getattr(sys, "last_value", None), keep, now=True))


def quoted_for_shell(word: str) -> str:
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _finish(box: RecordSession, ending: BaseException | None, keep: int | None, now: bool = False) -> None:
    path = box.finish(ending)
    crash = crash_of(ending)
    if path is None or not isinstance(crash, Exception) or not came_through_game(crash):
        return
    if keep is not None:
        runs.prune(path, keep)
    left_out = f"\n  It leaves out {', '.join(box.withheld)}." if box.withheld else ""
    file = quoted_for_shell(str(path))
    message = (
        f"this run is recorded in {path}\n"
        "  It holds your keystrokes and other input, the game's options, and the saves and settings that it read."
        f"{left_out}\n"
        f"  To stand at the crash and look around:  tecs-inspect {file}\n"
        f"  To see its line and variables:          tecs-replay {file} info\n"
        f"  After an edit, to see if it is fixed:   tecs-replay {file} retry"
    )
    if now:
        warn(message)
    else:
        atexit.register(warn, message)  # After the traceback.


def _hide_tools_from(hook: Callable[..., object]) -> None:
    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        error.__traceback__ = without_tools(traceback)
        hook(kind, error, error.__traceback__)

    sys.excepthook = report
