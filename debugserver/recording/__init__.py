"""The black box: it records what a process takes from outside, and gives the same back in a replay."""
