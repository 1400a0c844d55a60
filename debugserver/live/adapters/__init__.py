"""Shows a game that is written on another engine, or on none, in a `tecs.World`.

turns    finds the frames in a game's own loop, and holds it while it is frozen
kinds    the types under which a world stores another engine's
esper    games on esper
plain    pygame games with no ECS
"""

from debugserver.live.adapters import esper, plain
from debugserver.recording.session import Session


def install(session: Session) -> None:
    """Before the game starts. The session is given a world if the game turns out to be of one of these kinds."""
    esper.install(session.advancing)
    if session.format.has_variables:
        plain.install(session)
