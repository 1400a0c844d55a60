"""The built-in commands, a file per family. `core/declare.py` says how to write one."""
