"""Parts that follow the world as it runs, one small class each."""
