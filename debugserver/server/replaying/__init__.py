"""A server for a recorded run, and the inside of a worker.

The `proxy` is an ordinary server with no game in it, so its address, connections and watches outlast any seek. It
passes commands on to the `current` worker, which stands where the user does, and which a seek may replace.
"""
