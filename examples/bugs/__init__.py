"""Eight small games, each with one bug left in for docs/debugging.md to find."""
