"""Showing a value, and taking one from a client.

records, shapes, foreign   what a value is made of, found without running the game's code
showing                    a value as strict JSON, of a bounded size
hints, inputs, edits       JSON turned into a field's type, and written through a path
"""
