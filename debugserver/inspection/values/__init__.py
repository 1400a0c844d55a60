"""Showing a value, and taking one from a client. `tecs.values` says what a value is made of.

steps, keys, foreign     a value's parts as a path names them, a dict's keys as text, and what is only named
showing, fitting         a value as strict JSON of a bounded size, and as many rows as a reply can carry
hints, inputs            what annotations say, and JSON turned into a field's type
scalars, bulk            the same for single numbers and words, and for long lists
writing                  writing through a path
chunks                   loops that let the game run
"""
