"""Choosing entities, and reading them in bulk.

syntax, names, paths            the text of filters and paths, parsed and then checked against a world
columns, reading, targets       a path read for a whole table, through references, or for one entity or resource
arrays, objects, comparisons    comparing numbers, the game's objects, and whole columns
filter_checks, predicates       a filter's tree, checked and turned into a function of rows
filters, sampling               which entities match; a number, or new matches, read again and again
sorting, listing, rows          entities in order, a page at a time, as rows
outline, positions              the paths that a component offers, and which of them is a position
references, referrers           the entities that a value refers to, and all that refers to an entity
"""
