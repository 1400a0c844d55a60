"""A game that gets into trouble when a line on its standard input tells it to. It prints its URL first."""

import _thread
import functools
import gc
import multiprocessing
import os
import pdb
import queue
import signal
import sys
import threading
import weakref

import tecs
from debugserver import DebugServer


def read_order():
    threading.Thread(target=lambda: orders.put(sys.stdin.readline().strip()), daemon=True).start()


def obey(dt, world):
    if not orders.empty():
        globals()[orders.get()]()
        read_order()


def enter_pdb():
    pdb.Pdb(nosigint=True).set_trace()


def fork():
    context = multiprocessing.get_context("fork")
    context.Process(target=child).start()


def child():
    sockets = [entry.name for entry in os.scandir("/dev/fd") if not entry.is_dir() and is_socket(entry)]
    server.close()
    print(os.getpid(), len(sockets), flush=True)
    signal.pause()


def is_socket(entry):
    return os.readlink(entry.path).startswith("socket:")


def fork_and_exit():
    if (pid := os.fork()) == 0:
        sys.exit()
    print(os.waitpid(pid, 0)[1], flush=True)


def interrupt_a_collection():
    """The signal comes from a callback that is no Python code, so it is still pending as the collection ends."""
    garbage = threading.Event()
    garbage.itself = garbage
    held = weakref.ref(garbage, functools.partial(next, map(_thread.interrupt_main, [signal.SIGINT])))
    del garbage
    gc.collect()
    assert held() is None


def leave():
    sys.exit(7)


signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
sys.setrecursionlimit(1_000_000)
orders = queue.Queue()
world = tecs.World()
world.create_state("game")
world.add_system(obey)
server = DebugServer(world, name=sys.argv[1], timeout=float(sys.argv[2])).start()
print(server.url, flush=True)
read_order()
while True:
    world.update(1 / 60)
    threading.Event().wait(0.001)
