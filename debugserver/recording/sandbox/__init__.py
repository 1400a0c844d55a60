"""Keeps a replay from changing anything outside itself: `guard` says what it may do, and sets up the rest."""
