"""The built-in commands, for editors and type checkers. They read builtin.pyi, which is generated."""

from typing import Generic, TypeVar

Reply = TypeVar("Reply")


class BuiltinCommands(Generic[Reply]):
    """Empty at run time, where every command takes the same path as a game's own."""
