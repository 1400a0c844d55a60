"""The inspector as a user meets it: the real command in a pseudo-terminal, on the demo in another process.

A key's time runs from writing it to the terminal until the row that it moves to is painted with the cursor.
That row's entity may die first, so a key is given up on after a second, and counts as that. A key in the
scrubber is timed until the header has another frame, and its data until the header calls that frame verified.
"""

import contextlib
import itertools
import os
import re
import select
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.report import Row, duration, print_table
from debugserver.client import ChildGame, connect_sync, start_demo

COLUMNS, LINES = 120, 40
KEY_GOAL = 0.05
CPU_GOAL = 0.02
PICTURES_GOAL, THREAD_GOAL = 10, 0.05
DOWN, PAGE_DOWN = b"\x1b[B", b"\x1b[6~"

# Without colour the cursor's row is the only one in reverse video, and an entity's id starts it.
CURSOR_ROW = re.compile(rb"\x1b\[(?:\d+;)*7(?:;\d+)*m +([\dv]+) ")
TOP_BAR = re.compile(rb"38;2;255;(\d+;\d+);48;2;255;\1m")
_START_PATIENCE, _KEY_PATIENCE = 60, 1


class Terminal:
    def __init__(self, descriptor: int, pid: int) -> None:
        self._descriptor, self.pid = descriptor, pid
        self._entity: bytes | None = None

    def read_for(self, seconds: float, until: bytes | None = None) -> bytes:
        seen, deadline = b"", time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not (until and until in seen):
            seen += self._read(left)
        return seen

    def press(self, keys: bytes, until: bytes) -> None:
        os.write(self._descriptor, keys)
        if until not in self.read_for(_START_PATIENCE, until):
            raise TimeoutError(f"The inspector never painted {until!r}.")

    def cursor_moves_within(self, seconds: float) -> bool:
        seen, deadline = b"", time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            seen += self._read(left)
            if moved := [entity for entity in CURSOR_ROW.findall(seen) if entity != self._entity]:
                self._entity = moved[-1]
                return True
        return False

    def time_key(self, key: bytes) -> float:
        self.read_for(0.03)  # As fast as a held key repeats.
        began = time.perf_counter()
        os.write(self._descriptor, key)
        self.cursor_moves_within(_KEY_PATIENCE)
        return time.perf_counter() - began

    def cpu_share(self, seconds: float) -> float:
        before, began = self._cpu_seconds(), time.monotonic()
        self.read_for(seconds)
        return (self._cpu_seconds() - before) / (time.monotonic() - began)

    def _cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def _read(self, seconds: float) -> bytes:
        is_ready = select.select([self._descriptor], [], [], seconds)[0]
        return os.read(self._descriptor, 1 << 16) if is_ready else b""


@contextlib.contextmanager
def inspecting(url: str, in_colour: bool = False) -> Iterator[Terminal]:
    import fcntl
    import termios

    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    env = os.environ | {"TECS_URL": url, "NO_COLOR": "1", "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    if in_colour:
        del env["NO_COLOR"]
    argv = [sys.executable, "-m", "inspector_tui"]
    with subprocess.Popen(argv, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            terminal = Terminal(ours, process.pid)
            if in_colour:
                terminal.press(b"", until=b"components")
            elif not terminal.cursor_moves_within(_START_PATIENCE):
                raise TimeoutError("The inspector never painted its cursor on an entity.")
            yield terminal
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def measure(entities: int, presses: int, seconds: float) -> Iterator[Row]:
    with start_demo(entities) as demo, connect_sync(url := demo.wait_for_url()) as game, inspecting(url) as terminal:
        terminal.read_for(seconds / 4)
        for name, key, count in (("↓", DOWN, presses * 4), ("page down", PAGE_DOWN, presses)):
            times = sorted(terminal.time_key(key) for _ in range(count))
            if times[0] >= _KEY_PATIENCE:
                raise TimeoutError(f"No press of {name} moved the cursor.")
            work = f"Key to repaint, {name}, {entities:,} entities in a running game"
            yield Row(work, spread_of(times), "median under 50 ms", median(times) < KEY_GOAL)
        yield Row(f"CPU, running game, {entities:,} entities", f"{terminal.cpu_share(seconds):.1%} of a core", "", None)
        game.freeze()
        terminal.read_for(seconds / 4)
        share = terminal.cpu_share(seconds)
        yield Row(f"CPU, frozen game, {entities:,} entities", f"{share:.1%} of a core", "under 2%", share < CPU_GOAL)


def measure_screen_and_scrubber(frames: int, presses: int, seconds: float) -> Iterator[Row]:
    def thread_share(wait: Callable[[float], object]) -> float:
        before, began = game.cpu(), time.monotonic()
        wait(seconds)
        return (game.cpu() - before) / (time.monotonic() - began)

    argv = [sys.executable, "-m", "debugserver.play", "-m", "benchmarks.inspector_game", str(frames)]
    with (
        tempfile.TemporaryDirectory() as data,
        ChildGame(argv, env={"SDL_VIDEODRIVER": "dummy", "TECS_DATA_DIR": data}) as child,
        connect_sync(url := child.wait_for_url()) as game,
    ):
        next(info for info in game.watch("info") if info["frame"] > frames)
        alone, bars = thread_share(time.sleep), set()
        with inspecting(url, in_colour=True) as terminal:
            terminal.press(b"7", until="800×600".encode())
            share = thread_share(lambda seconds: bars.update(TOP_BAR.findall(terminal.read_for(seconds)))) - alone
            rate = len(bars) / seconds
            measured = f"{rate:.1f} pictures a second, for {share:.1%} of the game's thread"
            is_met = round(rate) >= PICTURES_GOAL and share < THREAD_GOAL
            yield Row("The Screen tab, 800×600, in colour", measured, "10 a second, for under 5%", is_met)

            terminal.press(b"B", until=b"verified")
            repaints, arrivals = [], []
            for _ in range(presses):
                terminal.read_for(0.1)
                began = time.perf_counter()
                terminal.press(b"(", until=b"seeking")
                repaints.append(time.perf_counter() - began)
                terminal.press(b"", until=b"verified")
                arrivals.append(time.perf_counter() - began)
        work = f"a second back in the scrubber, {frames:,} frames"
        yield Row(f"Key to repaint, {work}", spread_of(repaints), "median under 50 ms", median(repaints) < KEY_GOAL)
        yield Row(f"Key to the replay standing there, {work}", spread_of(arrivals), "", None)


def spread_of(times: list[float]) -> str:
    return f"median {duration(median(times))}, 95th percentile {duration(sorted(times)[len(times) * 19 // 20])}"


def run(quick: bool) -> None:
    if sys.platform != "linux":
        print("\nThe inspector's benchmark needs Linux.")
        return
    sizes, presses, seconds = ((1_000,), 2, 0.2) if quick else ((1_000, 1_000_000), 20, 2.0)
    rows = (row for entities in sizes for row in measure(entities, presses, seconds))
    more = measure_screen_and_scrubber(130, 1, 0.2) if quick else measure_screen_and_scrubber(3_600, presses, 4.0)
    print_table(f"The inspector, in a terminal of {COLUMNS}×{LINES}", itertools.chain(rows, more))


if __name__ == "__main__":
    run(quick="--quick" in sys.argv)
