"""`tecs-debug`: a running game's commands from the shell. Sending one loads neither NumPy nor Textual."""

from debugserver.cli.entry import main

__all__ = ["main"]
