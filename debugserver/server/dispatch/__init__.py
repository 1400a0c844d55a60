"""The game's thread: what runs between two frames, in which order, and for how long."""
