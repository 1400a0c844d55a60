"""A server's parts, with no socket and on a fake clock.

Work costs what it says that it does, and a frame lasts 1/60 s or as long as its work.
"""

from collections import Counter

from debugserver.commands.builtin import built_in_commands
from debugserver.core.budget import Clock
from debugserver.core.custom import custom_command
from debugserver.core.jobs import ClientSession, Job
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.protocol.messages import Request
from debugserver.server.service import Parts
from tests.debugserver.harness import small_world

MS = 0.001


class Client(ClientSession):
    def __init__(self, game):
        super().__init__("client", game.parts.throttle.open_account())
        self.game, self.results = game, []

    def ask(self, method, *params, times=1, **named):
        for _ in range(times):
            call = self.game.parts.executor.prepare(Request(1, method, named or list(params)))
            self.game.parts.mailbox.put(Job(self, [call], False, 0, self.game.now))
        return self

    def call(self, method, *params, **named):
        self.ask(method, *params, **named)
        self.results.clear()
        while not self.results:
            self.game.play(frames=1)
        return self.results.pop()

    def answer(self, job, outcomes):
        self.results += outcomes

    def send(self, message): ...


class Dear:
    """A value that takes the debugger some time to read."""

    def __init__(self, ms):
        self.ms, self.hp = ms, 10


class Game:
    def __init__(self, timeout=1e9):
        self.now = self.cpu = 1_000.0
        self.spent, self.runs = Counter(), Counter()
        self.world = small_world()
        self.world.register_codec(Dear, lambda dear: self.burn(dear.ms, dear.ms) or {"hp": dear.hp}, lambda data: data)
        catalog = CommandRegistry(built_in_commands())
        catalog.add(custom_command(self.burn, "burn", read_only=True))
        catalog.add(custom_command(self.be_stopped, "be_stopped", read_only=True))
        options = Options("game", "", 0, "token", False, False, False, "raise", None, timeout)
        self.parts = Parts(self.world, options, catalog, Clock(lambda: self.now, lambda: self.cpu))

    def burn(self, ms, label=None):
        self.now += ms * MS
        self.cpu += ms * MS
        self.spent[label] += ms * MS
        self.runs[label] += 1

    def be_stopped(self):
        self.burn(3.5, "stopped")
        self.now += 2 * (self.runs["stopped"] == 20)

    def play(self, seconds=0.0, frames=0, period=1 / 60):
        """Gives the share of the time that went on work."""
        began, cpu = self.now, self.cpu
        while self.now < began + seconds or frames > 0:
            due = self.now + period
            self.world.update(1 / 60)
            self.parts.outbox.deliver()
            self.now, frames = max(self.now, due), frames - 1
        return (self.cpu - cpu) / (self.now - began)
