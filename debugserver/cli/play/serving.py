"""Gives the followed world a server, unless the game has started its own."""

import dataclasses

from debugserver.cli.play.arguments import Arguments
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.live.reload.file_watcher import SaveWatcher
from debugserver.protocol.errors import CommandError
from debugserver.recording.following import Follower
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.record_session import warn
from debugserver.server.debug_server import DebugServer, service_of
from tecs import World
from tecs.introspect import Monitor


class Serving(Follower):
    """Gives the followed world a server. Mixed in before a recorder, or used by itself."""

    drives_loop = True
    arguments: Arguments
    title: str
    _server: DebugServer | None = None
    _has_served = False
    _is_attaching = False
    _reloader: "_Reloader | None" = None

    def server_starting(self, world: World, options: Options, catalog: CommandRegistry) -> Options | None:
        if not self._is_attaching:
            super().server_starting(world, options, catalog)
        arguments, is_first = self.arguments, not self._has_served
        self._has_served = True
        return dataclasses.replace(
            options,
            name=arguments.name or options.name,
            allow_eval=options.allow_eval or arguments.allow_eval,
            frozen=options.frozen or (arguments.frozen and is_first and not options.read_only),
            # So that a crash can be fixed, and the game resumed.
            on_error="freeze" if arguments.reload and not options.read_only else options.on_error,
        )

    def _follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        super()._follow(world, options, catalog)
        clock.follow(world)
        if self._server is not None:
            self._server.close()
        if self.arguments.reload:  # Before the server, which may rest the loop.
            if self._reloader is not None:
                self._reloader.close()
            self._reloader = _Reloader(world)
        if options is None:
            self._attach(world)

    def _attach(self, world: World) -> None:
        self._is_attaching = True
        try:
            self._server = DebugServer(world, name=self.title).start()
        except Exception as error:
            warn(f"the debugger could not start, and the game goes on: {error}")
        finally:
            self._is_attaching = False


class _Reloader(Monitor):
    def __init__(self, world: World) -> None:
        self._world = world
        self._watcher = SaveWatcher()
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)

    def between_frames(self) -> None:
        if (service := service_of(self._world)) is None:
            return
        if self.between_frames not in service.parts.loop.while_resting:
            service.parts.loop.while_resting.append(self.between_frames)
        if self._watcher.saved():
            outcome = service.run("tecs.reload", {})
            if isinstance(outcome, CommandError):
                warn(f"not reloaded: {outcome.message}")
            else:
                warn(f"reloaded {', '.join(getattr(outcome, 'changed', ())) or 'nothing that runs'}.")
