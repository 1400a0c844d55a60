"""All patching of Python and pygame.

wrapping         the one way to do it
callers          whose a call is: the game's, or the debugger's
tape             a *source* is a function through which a game reads the outside; the *tape* has what it gave
plain            values as the tape holds them
sources          the table of Python's sources: time, randomness and the terminal
thread_sources   what other threads hand over; `thread_writes` finds the attributes that they write
machine_sources  the environment, the platform, and what cannot be recorded
pygame_sources   the table of pygame's, with `pygame_devices`
file_sources     the table of the file system's
credential_sources, privacy   the sources whose readings are withheld, and what else a file must not hold
loans            objects that pass through queues and events
formats          what a replay does differently for an older file
sandbox          keeps a replay from changing anything outside itself, with `overlay`, `databases` and `kernel`
recursion        keeps our frames out of the game's recursion limit
cpython          all that depends on CPython's insides
threads          hides the debugger's
forks            lets a replay be forked
imports          the game's code: noting what is imported, and importing what was recorded
hashes           makes sets of the game's objects keep one order
worlds           tells when a world is updated
signals          Ctrl-C and its like
"""
