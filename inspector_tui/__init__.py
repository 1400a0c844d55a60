"""The inspector: a terminal app that shows a running game, and changes it.

Imports run down this list:

screens/   how the panes are laid out
widgets/   the panes, each with its own keys
game/      what is known of the game, and the connection that keeps it fresh
kit/       parts that know no game: keys, lists, text fields, charts
"""
