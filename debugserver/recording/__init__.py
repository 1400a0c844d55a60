"""The black box: it records what a process takes from outside, and gives the same back in a replay.

An *update* is one call of `update` or `step` on the *followed* world, and a file is a list of *entries*, cut into
updates. The sources themselves are in `debugserver.patches`.

hooks           what the rest of the debugger tells the black box
following       which of a game's worlds is followed
session         what recording and playing back have in common
checksums       how a playback knows that it is on course; `flattening` and `portable` read the values
format2         the checksums of older files
program         runs a script or module as `python` does; `launch` fixes its hash seed
folders, runs   the user's source store and key; each game's runs

recorder        records a run; `actions` adds what the debugger does to it
journal         entries on their way to the file, through `deltas` and `outflow`
format, file    the entries, and the bytes
summary         what a file says, without running it

playback        plays a run back in this process, steered by a `driver`; `repeating` does the actions again
cursor          its place in the file; `stored` holds the readings
locating        where the recorded program and its source are, and what a stranger's file may start
recorded_code   the source that it runs
diagnosis       what may explain a mismatch
"""

SIGNATURE = b"\x89tecs replay\r\n"
"""How every file starts."""
