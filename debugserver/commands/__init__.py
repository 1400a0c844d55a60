"""The built-in commands, a file per family. `declare` says how to write one."""
