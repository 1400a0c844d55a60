"""The types that tecs knows. Each is one entry, under `package.Class`, and holds for its subclasses too.

They are found by name, so tecs imports no library: only a game that has can hold its types.
"""

import copy
import math
import random
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from tecs.fields import per_class
from tecs.values import links
from tecs.values.model import Copying


class Known(NamedTuple):
    copying: Copying | None = None
    """None leaves it to what the class itself defines."""
    fields: str = ""
    """The names of the library's properties that are safe to read and to set."""
    read_only: str = ""
    aliases: str = ""
    """Properties that a path may name, and that are not shown, since they only repeat the fields."""
    derived: Mapping[str, Callable[[Any], Any]] = MappingProxyType({})
    """Fields that no property gives."""
    hidden: str = ""
    """Attributes that are the library's bookkeeping."""
    number: type | None = None
    """For a vector or the like: the type of its fields, which are the whole of it."""
    is_float32: bool = False
    size: Callable[[Any], int] | None = None
    """The bytes that it holds outside Python."""
    blank: Callable[[Any], Any] = copy.copy
    """For `NATIVE`: a new instance like this one, which need not have its attributes."""
    assign: Callable[[Any, Any], object] = lambda target, source: None
    """For `NATIVE`: give one instance the native state of another."""
    links: Callable[[Any], Any] = lambda value: None
    """For `PUT_BACK`: the objects that it is tied to."""
    relink: Callable[[Any, Any], None] = lambda value, links: None
    is_whole: bool = False
    """For `PUT_BACK`: whether its fields and links are all that a restore has to put back."""


def _value(fields: str, number: type) -> Known:
    def blank(value: Any) -> Any:
        twin = known_base(type(value)).__new__(type(value))
        assign(twin, value)
        return twin

    def assign(target: Any, source: Any) -> None:
        known_base(type(target)).__init__(target, source)

    return Known(Copying.NATIVE, fields, number=number, blank=blank, assign=assign)


def _asset(size: Callable[[Any], int] | None = None) -> Known:
    return Known(Copying.ASSET, size=size, is_whole=True)


def _sprites_in_group(group: Any) -> tuple[Any, ...]:
    return tuple(known_base(type(group)).sprites(group))


def _buffer_size(value: Any) -> int:
    with memoryview(value) as view:
        return view.nbytes


def _image_size(image: Any) -> int:
    return int(4 * image.width * image.height)


def _assign_items(target: Any, source: Any) -> None:
    known_base(type(target)).__setitem__(target, slice(None), source)


def _assign_mask(target: Any, source: Any) -> None:
    base = known_base(type(target))
    base.__init__(target, source.get_size())
    base.draw(target, source, (0, 0))


def _assign_state(target: Any, source: Any) -> None:
    target.state = source.state
    if isinstance(target.seed_seq, np.random.SeedSequence):
        _assign_seeds(target.seed_seq, source.seed_seq)


def _assign_seeds(target: Any, source: Any) -> None:
    """It counts the children that it has spawned, and only its constructor can set that."""
    target.__init__(**source.state)


def _assign_legacy(target: Any, source: Any) -> None:
    _assign_state(target._bit_generator, source._bit_generator)
    target.set_state(source.get_state(legacy=False))


def _blank_random(value: random.Random) -> random.Random:
    twin = random.Random.__new__(type(value))
    _assign_random(twin, value)
    return twin


def _assign_random(target: random.Random, source: random.Random) -> None:
    random.Random.setstate(target, random.Random.getstate(source))


def _each(names: str, known: Known) -> dict[str, Known]:
    return dict.fromkeys(names.split(), known)


_EDGES = "left right top bottom centerx centery width height"
_CONSTANT = Known(Copying.CONSTANT)
_POINTER = Known(Copying.POINTER)

KNOWN: dict[str, Known] = {
    # The world's own
    **_each("tecs.Entities tecs.Query tecs.Observer tecs.Resources tecs.PackedView tecs.Checkpoint", _CONSTANT),
    # The standard library and NumPy
    **_each("builtins.NoneType builtins.int builtins.float builtins.complex builtins.str builtins.bytes", _CONSTANT),
    **_each("builtins.type builtins.module builtins.function builtins.code builtins.property", _CONSTANT),
    **_each("builtins.method_descriptor builtins.wrapper_descriptor builtins.method-wrapper", _CONSTANT),
    **_each("builtins.range builtins.slice builtins.ellipsis builtins.BaseException enum.Enum", _CONSTANT),
    **_each("decimal.Decimal fractions.Fraction uuid.UUID pathlib.PurePath re.Pattern re.Match", _CONSTANT),
    **_each("datetime.date datetime.time datetime.timedelta datetime.tzinfo _struct.Struct", _CONSTANT),
    **_each("operator.attrgetter operator.itemgetter operator.methodcaller functools._lru_cache_wrapper", _CONSTANT),
    **_each("types.GenericAlias types.UnionType typing._Final typing.TypeVar typing.NewType", _CONSTANT),
    **_each("logging.Filterer logging.LoggerAdapter random.SystemRandom", _CONSTANT),
    **_each("numpy.number numpy.bool numpy.datetime64 numpy.dtype numpy.ufunc", _CONSTANT),
    **_each("builtins.method builtins.builtin_function_or_method functools.partial", Known(Copying.CALLBACK)),
    **_each("weakref.ReferenceType weakref.ProxyType weakref.CallableProxyType", Known(Copying.WEAK)),
    **_each("weakref.WeakKeyDictionary weakref.WeakValueDictionary _weakrefset.WeakSet", Known(Copying.WEAK)),
    **_each("_cffi_backend._CDataBase _ctypes._Pointer ctypes.c_void_p builtins.PyCapsule", _POINTER),
    "builtins.memoryview": _POINTER,
    **_each("msgspec.Struct types.SimpleNamespace", Known(Copying.NATIVE)),
    **_each("builtins.bytearray array.array", Known(Copying.NATIVE, assign=_assign_items)),
    "random.Random": Known(Copying.NATIVE, blank=_blank_random, assign=_assign_random),
    "numpy.Generator": Known(
        Copying.NATIVE, blank=copy.deepcopy, assign=lambda a, b: _assign_state(a.bit_generator, b.bit_generator)
    ),
    "numpy.RandomState": Known(Copying.NATIVE, blank=copy.deepcopy, assign=_assign_legacy),
    "numpy.BitGenerator": Known(Copying.NATIVE, blank=copy.deepcopy, assign=_assign_state),
    "numpy.SeedSequence": Known(Copying.NATIVE, blank=copy.deepcopy, assign=_assign_seeds),
    "numpy.ndarray": Known(Copying.ARRAY, size=lambda array: int(np.asarray(array).nbytes)),
    # pygame and pygame-ce
    "pygame.Vector2": _value("x y", float),
    "pygame.Vector3": _value("x y z", float),
    "pygame.Rect": _value("x y w h", int)._replace(aliases=_EDGES),
    "pygame.FRect": _value("x y w h", float)._replace(is_float32=True, aliases=_EDGES),
    "pygame.Color": _value("r g b a", int),
    "pygame.Sprite": Known(fields="image rect"),
    **_each(
        "pygame.AbstractGroup pygame.GroupSingle pygame.LayeredUpdates",
        Known(derived={"sprites": _sprites_in_group}, hidden="spritedict lostsprites"),
    ),
    "pygame.Event": Known(Copying.NATIVE, read_only="type", hidden="dict", blank=lambda event: type(event)(event.type)),
    "pygame.Surface": _asset(lambda surface: surface.get_width() * surface.get_height() * surface.get_bytesize()),
    "pygame.Sound": _asset(_buffer_size),
    "pygame.Mask": Known(Copying.NATIVE, size=lambda mask: math.prod(mask.get_size()) // 8, assign=_assign_mask),
    "pygame.Texture": _asset(_image_size),
    "pygame.Font": _asset(),
    **_each("pygame.ScancodeWrapper pygame.Clock pygame.Channel pygame.Joystick pygame.JoystickType", _CONSTANT),
    **_each("pygame.Window pygame.Renderer", _CONSTANT),
    "pgzero.Actor": Known(fields="x y angle", read_only="image", hidden="screen"),
    # tcod
    "tcod.Console": Known(read_only="width height ch fg bg", hidden="console_c"),
    "tcod.Map": Known(read_only="transparent walkable fov", hidden="map_c"),
    "tcod.Tileset": _asset(),
    **_each("tcod.Event tcod.Context", _CONSTANT),
    # pymunk
    "pymunk.Body": Known(
        Copying.PUT_BACK,
        "angle position velocity angular_velocity force torque",
        read_only="mass moment body_type",  # Chipmunk ends the process over a bad one.
        links=links.body_links,
        relink=links.relink_body,
        is_whole=True,
    ),
    "pymunk.Shape": Known(
        Copying.PUT_BACK,
        "sensor collision_type filter surface_velocity",
        read_only="friction elasticity radius offset a b",
        links=links.shape_links,
        relink=links.relink_shape,
        is_whole=True,
    ),
    "pymunk.Space": Known(
        Copying.PUT_BACK,
        "gravity",
        derived={"bodies": lambda space: tuple(vars(space)["_bodies"])},
        links=links.space_links,
        relink=links.relink_space,
        is_whole=True,
    ),
    "pymunk.Constraint": Known(Copying.REFERENCE),
    # arcade and pyglet
    "arcade.BasicSprite": Known(
        Copying.PUT_BACK,
        "center_x center_y change_x change_y angle scale alpha visible",
        read_only="position width height",
        hidden="sprite_lists physics_engines pymunk textures guid force",
        links=lambda sprite: tuple(sprite.sprite_lists),
    ),
    "arcade.SpriteList": Known(
        Copying.PUT_BACK,
        derived={"sprites": links.sprites_in},
        hidden="sprite_list sprite_slot program spatial_hash",
        links=links.sprites_in,
        relink=links.relink_sprite_list,
    ),
    "arcade.Text": Known(Copying.PUT_BACK, "x y text visible"),
    "arcade.Camera2D": Known(Copying.PUT_BACK, "position zoom angle", hidden="render_target"),
    "pyglet.Sprite": Known(Copying.PUT_BACK, "x y z rotation scale opacity visible", read_only="position"),
    "pyglet.ShapeBase": Known(Copying.PUT_BACK, "x y rotation color visible", read_only="position"),
    "pyglet.DocumentLabel": Known(Copying.PUT_BACK, "x y text visible", read_only="position"),
    **_each("arcade.Texture pyglet.AbstractImage PIL.Image", _asset(_image_size)),
    **_each("arcade.Sound pyglet.Source pyglet.Font pyglet.Animation", _asset()),
    "pyglet.EventDispatcher": Known(),
    "pyglet.BaseWindow": Known(Copying.REFERENCE),
    **_each("pyglet.Batch pyglet.Group", _CONSTANT),
}

_UNKNOWN = Known()


def package_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def known_name(cls: type) -> str:
    return f"{package_of(cls)}.{cls.__name__}"


@per_class
def known_base(cls: type) -> Any:
    """The nearest class with an entry that a class is or derives from, or None."""
    return next((base for base in cls.__mro__ if known_name(base) in KNOWN), None)


@per_class
def known(cls: type) -> Known:
    base = known_base(cls)
    return _UNKNOWN if base is None else KNOWN[known_name(base)]
