"""The monkey: it plays a game with random input, and leaves a replay of each way in which the game fails.

`search` decides what to play, `presses` makes and shrinks the input, `runners` has the processes, and `run` is one
play of the game in one of them.
"""
