"""What a value is made of. Everything that walks a game's values asks here, so that all of it agrees.

A class's *model* says what *kind* of thing its instances are, what their parts are, how to read and write a
part without running the game's code, and how a checkpoint copies them.

model        the kinds, and the models of scalars and containers
records      the models of objects with named fields
known        the table of types that tecs knows by name
links        putting a body back in its space, and a sprite in its lists
models       which model a class has, in one world
attributes   an object's raw state: its `__dict__` and slots
"""

from tecs.values.attributes import class_attribute
from tecs.values.model import MISSING, PLAIN_TYPES, Codec, Kind, Model, Untyped
from tecs.values.models import Models
from tecs.values.records import hints_of

__all__ = ["MISSING", "PLAIN_TYPES", "Codec", "Kind", "Model", "Models", "Untyped", "class_attribute", "hints_of"]
