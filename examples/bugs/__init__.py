"""Eight small games, each with one bug left in for docs/how-to/find-common-bugs.md to find."""
