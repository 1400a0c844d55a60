"""A pygame game's window: pressing its keys, moving its mouse, and taking its picture."""
