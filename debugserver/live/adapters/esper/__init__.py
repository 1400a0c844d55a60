"""Shows a game that runs on esper in a `tecs.World`, so that the debugger works on it unchanged.

The game's own esper stays in charge. Its *database* is one of its worlds, and the *mirror* is a `tecs.World` that
holds the same component objects under the same ids, from when a client first looks.
"""

from debugserver.live.adapters.esper.patching import install

__all__ = ["install"]
