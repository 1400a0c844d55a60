"""`retry`: the `attempts` with today's code, their `randomness`, and the `verdict`."""
