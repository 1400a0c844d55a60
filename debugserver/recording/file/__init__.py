"""The recording on disk.

entries, chunks              what it holds, and its bytes
buffer, deltas, background   entries on their way to it
summary, cursor, stored      what it says at a glance; a replay's place in it; readings that are still encoded
folders, runs                the user's data folder; each game's newest runs
"""
