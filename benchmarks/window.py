"""What watching its screen costs a 60 Hz game of 800×600."""

import os
import random
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import tecs
from benchmarks.report import Row, print_table
from debugserver import DebugServer

SIZE = (800, 600)
WATCHES = {"160 pixels wide, raw": ["width=160", "raw=true"], "whole, as PNG": []}


class Cost(NamedTuple):
    """Shares of the game's time. `wall` includes waiting for the GIL."""

    wall: float
    cpu: float


def run(quick: bool) -> None:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    import pygame

    pygame.display.init()
    screen, dice, world = pygame.display.set_mode(SIZE), random.Random(1), tecs.World()
    for _ in range(2_000):
        pygame.draw.circle(screen, [*dice.randbytes(3)], [*map(dice.randrange, SIZE)], 12)

    def play(seconds: float) -> Cost:
        wall = cpu = 0.0
        for frame in range(round(seconds * 60)):
            screen.fill((frame % 256, 0, 0), (0, 0, 40, 40))
            began = time.perf_counter(), time.thread_time()
            world.update(1 / 60)
            pygame.display.flip()
            spent = time.perf_counter() - began[0]
            wall, cpu = wall + spent, cpu + time.thread_time() - began[1]
            time.sleep(max(0.0, 1 / 60 - spent))
        return Cost(wall / seconds, cpu / seconds)

    rows, seconds = [], 0.2 if quick else 5
    with DebugServer(world) as server:
        alone = play(seconds)
        for name, params in list(WATCHES.items())[quick:]:
            argv = [sys.executable, "-m", "debugserver.cli", "--url", server.url, "watch", "screenshot", *params]
            with tempfile.TemporaryFile() as lines, subprocess.Popen([*argv, "hz=12"], stdout=lines) as watcher:
                while not os.fstat(lines.fileno()).st_size and watcher.poll() is None:
                    play(0.05)
                began = time.perf_counter()
                watched = play(seconds)
                elapsed = time.perf_counter() - began
                watcher.kill()
                watcher.wait()
                lines.seek(0)
                rate = (sum(1 for _ in lines) - 1) / elapsed
            wall, cpu = watched.wall - alone.wall, watched.cpu - alone.cpu
            measured = f"{rate:.1f} a second, for {wall:.1%} ({cpu:.1%} in CPU time)"
            goal = "10 a second, for under 5% of the game's thread"
            rows.append(Row(f"Screenshots of 800×600, {name}", measured, goal, rate >= 10 and wall < 0.05))
    pygame.display.quit()
    print_table("The window", rows)


if __name__ == "__main__":
    run(quick=False)
