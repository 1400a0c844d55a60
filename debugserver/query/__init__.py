"""Choosing entities, and reading them in bulk.

syntax, names, paths       the text of filters and paths, parsed and then checked against a world
columns, comparisons       a path read and compared for a whole table
filters, filter_checks     which entities match
sorting, rows, outline     entities in order, as rows, and the paths that a component offers
"""
