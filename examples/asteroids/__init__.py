"""Asteroids, on pygame-ce. From the repository's root: `python -m examples.asteroids`.

Arrows steer, Space fires, Esc pauses. While it runs, open `tecs-inspect` in another terminal.

The stack is `menu`, then `level` above it, then `pause` or `game over` on top.
"""
