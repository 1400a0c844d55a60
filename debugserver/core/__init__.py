"""What every later folder needs: declaring commands, the budget, whose code is whose, and CPython's insides."""
