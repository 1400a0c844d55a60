"""The questions that can be put to a recorded run. Each is a probe, and a search that sends it into the past.

lines       following the game's own code, line by line
values      what `why` is asked about, and how it has changed
watchers    who made each of those changes
writes      `why`
matches     `when`
series      `series`
draws       giving edited code the same chance as the recorded code had
attempts    the probes of `retry`
retry       its verdict
"""
