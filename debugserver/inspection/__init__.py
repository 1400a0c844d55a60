"""Reading a world: showing `values`, choosing entities by a `query`, and finding a `diff`.

`slicing` spreads long work over frames, and `garbage` pauses the collector meanwhile.
"""
