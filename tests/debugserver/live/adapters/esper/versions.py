"""esper 1, 2 and 3 side by side. `make` installs the older two in the virtual environment's `esper` folder."""

import importlib.util
import sys
from collections import deque
from pathlib import Path

import pytest

from debugserver.inspection.mirrored import fill
from tecs.introspect import Monitor, View

VERSIONS = ["1.3", "2.5", "newest"]


def load(version):
    """A fresh copy of the module."""
    if version == "newest":
        paths = [Path(spec.origin) for spec in [importlib.util.find_spec("esper")] if spec]
    else:
        folder = Path(sys.prefix, "esper", version)
        paths = [*folder.glob("esper.py"), *folder.glob("esper/__init__.py")]
    if not paths:
        pytest.skip(f"esper {version} is not installed")
    spec = importlib.util.spec_from_file_location("game.esper", paths[0])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Game(Monitor):
    """A copy of esper with one world, `ecs`, and a stand-in for the server that runs `requests` between frames."""

    def __init__(self, module):
        self.esper = module
        self.ecs = module.World() if hasattr(module, "World") else module
        self.world = self.view = None
        self.requests = deque()
        self.looks_at_once = True

    def attach(self, world):
        self.world, self.view = world, View(world)
        world.add_monitor(self)
        if self.looks_at_once:
            world.fill()

    def between_frames(self):
        if self.requests:
            fill(self.world)
            self.requests.popleft()(self.world)
            self.world.commit()

    def serve(self, request):
        """Make a request as a client would, run the next frame, and give the result."""
        results = []
        self.requests.append(lambda world: results.append(request(world)))
        self.ecs.process()
        return results[0]

    def processor(self, name, function, priority=0):
        instance = type(name, (self.esper.Processor,), {"process": lambda self, *args: function()})()
        self.ecs.add_processor(instance, priority)
        return instance

    def another_world(self, name):
        if self.ecs is self.esper:
            self.esper.switch_world(name)
        else:
            self.ecs = self.esper.World()

    def in_esper(self):
        return {e: dict(has) for e, has in self.ecs._entities.items() if e not in self.ecs._dead_entities}

    def in_mirror(self):
        return {
            entity: {kind: table.column(kind)[row] for kind in table.types}
            for table in self.view.tables()
            for row, entity in enumerate(table.ids.tolist())
        }
