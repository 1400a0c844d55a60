"""A small arcade game that plays itself: a ship fights its way round a turning swarm.

Run it with `python -m debugserver.demo`. It has no window, so watch it with `tecs-inspect`.
Start reading at game.py.
"""

from debugserver.demo.commands import add_commands
from debugserver.demo.game import create_world

__all__ = ["add_commands", "create_world"]
