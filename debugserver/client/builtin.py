"""The built-in commands, for editors and type checkers. They read builtin.pyi, which is generated.

These are empty at run time, where every command takes the same path as a game's own.
"""


class SyncCommands: ...


class AsyncCommands: ...
