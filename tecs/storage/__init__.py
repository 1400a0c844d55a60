"""How entities are stored. Nothing here is public.

An *archetype* is a set of component kinds, and a *table* holds the published entities of one archetype,
a row each. The *index* finds an entity's row from its id. Calls that change structure are *staged*, and
a *barrier* publishes them.
"""
