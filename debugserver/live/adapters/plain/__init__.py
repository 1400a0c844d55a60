"""Shows a pygame game that has no ECS in a `tecs.World`.

Each flip is a frame. An entity is an object of one of the game's classes, or a sprite, that its variables lead to.

heap         finds those objects
numbering    gives each its id as it is made
world        the world that shows them
turns        the game's loop
"""

from debugserver.live.adapters.plain.turns import install

__all__ = ["install"]
