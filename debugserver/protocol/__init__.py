"""What both ends of the wire agree on. Nothing here loads the world or NumPy."""
