"""Sockets, scheduling and wiring.

debug_server   `DebugServer`, which is all that a game sees
service        builds every part of a server
transport      the server's thread
dispatch       the game's thread
replaying      a server for a recorded run
offline        the commands, described with no game at hand
"""
