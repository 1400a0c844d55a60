"""Plays a recording to its end with no server, and prints how that went as the last line, in JSON."""

import json
import os
import sys
import tempfile

from debugserver.recording import launch


def main():
    from debugserver.protocol.errors import CommandError
    from debugserver.recording.file.summary import read_summary
    from debugserver.recording.replay_session import Driver, ReplaySession

    class Plain(Driver):
        parts = None

        def follow(self, world, options, catalog):
            self.served = world, options, catalog

        def execute(self, name, params):
            import dataclasses

            from debugserver.commands.builtin import built_in_commands
            from debugserver.core.jobs import Invocation
            from debugserver.core.options import Options
            from debugserver.core.registry import CommandRegistry
            from debugserver.server.service import Parts

            world, options, catalog = self.served
            if self.parts is None or self.parts.view.world is not world:
                options = options or Options("game", "", 0, "-", False, True, False, "raise", None, 5)
                options = dataclasses.replace(options, frozen=False, on_error="raise", replaying=True)
                self.catalog = catalog or CommandRegistry(built_in_commands())
                self.parts = Parts(world, options, self.catalog)
            command = self.catalog.find(name)
            self.parts.executor.run(Invocation(command, command.bind(params)))

        def diverged(self, mismatch):
            report(mismatch=mismatch._asdict())

        def ended(self, error):
            report(mismatch=None, error=error and type(error).__name__)

    def report(**outcome):
        frame = None if playback.world is None else playback.world.frame
        outcome |= {"frame": frame, "updates": playback.update + 1, "verified_to": playback.verified_to}
        print("\n" + json.dumps(outcome), flush=True)
        playback.close()
        os._exit(0)

    try:
        summary = read_summary(sys.argv[1])
        launch.relaunch(summary.header.hash_seed)
        playback = ReplaySession(summary, Plain(), trust="--trust" in sys.argv)
    except CommandError as error:
        print(json.dumps({"refused": error.kind, "message": error.message, **error.data}))
    else:
        playback.run(tempfile.mkdtemp(dir=os.environ["SCRATCH"]))


main()
