"""Putting edited code into a running game.

A *swap* gives live functions their new code, and adds what is new to the modules and classes that exist.
It is planned in full before anything changes, and what it cannot do is a *refusal*, which names a line.

syntax      comparing syntax
versions    one text of a file, its functions, and which of them is which in the next
heap        the functions, classes and running calls that exist
plan        the steps of a swap, its refusals, and taking steps back
functions   planning for functions that are in both versions
scopes      planning for the statements of modules and classes
fields      planning for the fields that classes declare
constants   which expressions are safe to evaluate again
swap        all of that, in order
file_watcher   noticing new imports, and files as they are saved
"""
