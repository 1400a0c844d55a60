"""How Python and pygame are patched.

wrapping                    the one way to do it
callers                     whose a call is: the game's, or the debugger's
imports, worlds             hear of each module that is imported, and each world that is updated
hashes, recursion           keep the order of sets, and the depth of the stack, the same in every run
hidden_threads              keeps the debugger's threads out of the game's sight
display, virtual_devices    find pygame's window; a second keyboard and mouse
"""
