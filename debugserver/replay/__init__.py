"""`tecs-replay`: a server for a recorded run.

The *front* is an ordinary server with no game in it, so its address, connections and watches outlast any seek. It
passes commands on to the *stage*: the one player that stands where the user does. A seek replaces the stage.
"""
