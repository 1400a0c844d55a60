"""Freezing the world when something happens: `checking` has each kind, and `conditions` those that need a search."""
