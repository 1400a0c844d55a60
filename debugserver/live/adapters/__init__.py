"""A folder for each other engine, which shows its game in a `tecs.World`."""
