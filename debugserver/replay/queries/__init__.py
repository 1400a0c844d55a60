"""The questions that can be put to a recorded run. Each is a probe, and a function that sends it into the past.

why, when, series, diff, retry    one for each command
lines                             following the game's own code, line by line
values, watchers, assignments     for `why`: how the value has changed, and who changed it
"""
