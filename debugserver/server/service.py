"""A running server, from its start to its end: puts the parts together, and takes them apart."""

import contextlib
import logging
import os
from collections.abc import Callable
from functools import partial

from debugserver.discovery import RunningGame, RuntimeFile
from debugserver.monitors.pulse import Pulse
from debugserver.server.access import bind, url_of
from debugserver.server.catalog import Catalog
from debugserver.server.options import Options
from debugserver.server.parts import Parts
from debugserver.server.runner import Runner
from debugserver.server.switchboard import Switchboard
from debugserver.server.thread import ServerThread
from tecs import World
from tecs.introspect import View

logger = logging.getLogger("debugserver")


class Service:
    def __init__(self, world: World, options: Options, catalog: Catalog, on_work: Callable[[], None]) -> None:
        self.view = View(world)
        self._parts = Parts({World: world, View: self.view, Options: options, Catalog: catalog})
        with contextlib.ExitStack() as undo:
            # First, so that a busy port leaves the world untouched.
            listening = undo.enter_context(bind(options))
            undo.callback(self._parts.close)
            self.url = url_of(listening, options)
            self.pulse = self._parts.get(Pulse)
            for command in catalog:
                self._parts.inject(command.injected)
            self.runner = self._parts.get(Runner)
            switchboard = self._parts.get(Switchboard)
            self._thread = ServerThread(listening, switchboard)
            switchboard.on_work = on_work
            self.runner.after_service = partial(self._thread.call, switchboard.deliver)
            self._thread.start()
            undo.pop_all()
        self._runtime_file = _announce(options.name, self.url)

    def close(self) -> None:
        if self._runtime_file is not None:
            self._runtime_file.remove()
        self.runner.stop()
        self._parts.close()
        self._thread.stop()

    def disown(self) -> None:
        """In a forked child, let go of what is the parent's. It takes no lock: a lost thread may hold it."""
        if self._runtime_file is not None:
            self._runtime_file.release()
        self._thread.close_sockets()
        self._parts.close()


def _announce(name: str, url: str) -> RuntimeFile | None:
    try:
        return RuntimeFile(RunningGame(name, os.getpid(), url, os.environ.get("TECS_LAUNCH")))
    except OSError as error:
        logger.warning("Clients will need this game's URL, as its runtime file cannot be written: %s", error)
        return None
