"""Saves and checkpoints. Both start from one *image* of the world: a checkpoint copies it, a save encodes it."""
