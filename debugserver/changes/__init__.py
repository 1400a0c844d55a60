"""How the debugger finds what changed.

baselines     a value copied in full, as it would be shown, with sensors on the original
differences   where two baselines differ
traced        the baselines of traced entities, kept up to date
worlds        where two whole worlds differ
"""
