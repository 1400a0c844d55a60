"""How the debugger finds what changed.

outlines      one level of a value, in a form that can be compared
baselines     a value outlined to its full depth, with sensors on the original
comparing     the walk that finds where two values or two baselines differ
differences   what it finds, as it is shown
sensors       reading the sensors of many baselines
traced        the baselines of traced entities and resources, kept up to date
sweeps        checks that are spread over frames
large         the same for their large parts, which are checked less often
worlds        where two whole worlds differ
"""
