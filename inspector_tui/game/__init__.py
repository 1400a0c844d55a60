"""What is known of the game. It all comes through the protocol."""
