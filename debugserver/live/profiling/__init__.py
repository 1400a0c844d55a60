"""Measuring a running game: each frame's `timings`, the garbage `collector`, the `profiler` and `plots`."""
