"""All patching of Python and pygame. `wrapping` is the one way to do it."""
