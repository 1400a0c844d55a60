"""What clients change in the world, and taking it back.

changes    what every change can do: apply itself, and give the change that takes it back
fields     changing a field of one entity or resource
many       changing a field of all the entities that match a filter
entities   giving and taking components, entities and parents
undo_stack the edits so far, for `undo` and `redo`
script     edits as lines of script
"""
