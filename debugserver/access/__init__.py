"""How the debugger reads and edits a world's data.

records, shapes, foreign   what a value is made of, found without running the game's code
values                     a value as strict JSON, within a budget
hints, inputs, edits       JSON turned into a field's type, and written through a path
syntax, names, paths       the text of filters and paths, parsed and then checked against a world
columns, comparisons       a path read and compared for a whole table
filters, filter_checks     which entities match
sorting, rows, outline     entities in order, as rows, and the paths that a component offers
"""
