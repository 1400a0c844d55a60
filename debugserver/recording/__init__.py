"""Records what a process takes from outside, and gives the same back in a replay, within one process.

inputs       the tables of what is recorded
patching     how Python and pygame are wrapped
file         the recording on disk
checksums    how a replay knows that it is on course
sandbox      keeps a replay from changing anything outside itself

session                            what recording and replaying have in common
record_session, replay_session     the two sides
record_actions, replay_actions     what the debugger does to the game, on each side
formats                            what a replay does differently for an older file
hooks, following                   what the rest of the debugger tells a session; which world it follows
program, launch                    run a script or module as `python` does, with a known hash seed
locating, recorded_code            find the recorded program, and the source that it ran
driver, diagnosis                  what steers a replay; what may explain a mismatch
"""

SIGNATURE = b"\x89tecs replay\r\n"
"""How every file starts."""
