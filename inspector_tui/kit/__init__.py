"""Parts that know nothing of any game."""
