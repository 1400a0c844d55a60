"""Following and changing a running game.

breakpoints, traces, profiling    stop on something; note each change; time frames and plot numbers
edits, reload, window             change values; swap code; press keys and take pictures
adapters                          show a game that is written on another engine
checkpoints, history, logs        what is kept as the game runs
control, heartbeat                whether the world runs; its vital signs
blame, callstack, places          who has the world, and at which line
pacing, guard, ring               keep monitors within the budget, out of the game's way, and bounded
"""
