"""How the debugger finds what changed.

imprints      a value copied in full, as it would be shown, with sensors on the original
differences   where two imprints differ
subjects      the imprints of traced entities, kept up to date
worlds        where two whole worlds differ
"""
