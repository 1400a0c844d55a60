"""A game in a process of its own, which hangs or enters pdb when a line on its input tells it to."""

import pdb
import queue
import sys
import threading

from debugserver import DebugServer
from tests.inspector_tui.harness import arena


def read_orders():
    while (order := sys.stdin.readline().strip()) != "debug":
        orders.put(order)
    orders.put(order)


def obey(dt, world):
    order = None if orders.empty() else orders.get()
    if order == "hang":
        orders.get()  # Waits for the next order.
    elif order == "debug":
        pdb.Pdb(nosigint=True).set_trace()


orders = queue.Queue()
threading.Thread(target=read_orders, daemon=True).start()
world = arena()
world.add_system(obey)
with DebugServer(world, name="arena") as server:
    server.command(name="dawdle")(lambda: orders.get())
    while True:
        world.update(world.timestep)
        server.poll(0.05)
