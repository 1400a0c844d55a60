"""Moving through a recorded run line by line, as an editor does.

A *step* is one event in the game's own code: a line that is about to run, or an exception. A *moment* is an update, and
the number of a step in it.

steps       lists the steps of an update, and stands a worker at one
values      the stack and the variables where a worker stands
cursor      where the user stands, and where each kind of move leads
"""
