"""The questions that can be put to a recorded run. Each is a probe, and a search that sends it into the past.

lines       following the game's own code, line by line
values      what `why` is asked about, and how it has changed
watchers    who made each of those changes; `assignments` hears of them without tracing
writes      `why`
matches     `when`
series      `series`
draws       giving edited code the same random numbers as the recorded code had
attempts    the probes of `retry`
retry       its verdict
"""
