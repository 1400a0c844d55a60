"""The black box: it records what a process takes from outside, and gives the same back in a replay.

An *update* is one call of `update` or `step` on the *followed* world, and a file is a list of *entries*, cut into
updates. The sources themselves are in `debugserver.patches`.

hooks       what the rest of the debugger tells the black box
following   which of a game's worlds is followed
session     what recording and playing back have in common
recorder    records a run
actions     adds what the debugger does to it
playback    plays one back in this process
driver      what steers it
cursor      its place in the file
evidence    what may explain a mismatch
recorded_code   the source that it runs
checksums   how a playback knows that it is on course
atoms       the values that go into them
format      the entries
file        the bytes
summary     what a file says, without running it
origins     where a recorded program and its source are found, and what a stranger's file may start
folders     the user's runs, source store and key
program     runs a script or module as `python` does
launch      starts the process again, to fix its hash seed
"""
