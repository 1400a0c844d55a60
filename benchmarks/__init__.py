"""Speed goals, measured. Run them all with `make bench`."""
