"""Tags, and the registry of the component types that a world has met.

A component's *kind* is its exact class. There are three sorts: tags, packed classes and plain objects.
"""

from typing import Any, ClassVar

from tecs.errors import ArgumentError, ComponentError, imported_twice
from tecs.fields import fields_of


class TagType(type):
    """The type of tag classes. It lets `spawn` tell a tag from any other class by `type()` alone."""


class Tag(metaclass=TagType):
    """Base class for a component with no data. Pass the class or an instance; they are all equal."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return other is type(self) or type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class StateTag(Tag):
    """Base class of the tags that `create_state` makes."""

    state: ClassVar[str]


def kind_of(component: object) -> type:
    """The kind of a component as the game passes it: an instance, or a tag's class."""
    if isinstance(component, TagType):
        return component
    if isinstance(component, type):
        name = component.__name__
        raise ComponentError(
            f"{name} is a class, not a component. Pass {name}(...), or derive it from tecs.Tag if it has no data."
        )
    if component is None or type(component) in (list, tuple):
        raise ComponentError(f"{component!r:.80} is not a component. Pass each component as its own argument.")
    return component.__class__  # Not type(): a packed view gives the class that it stands for.


def check_kind(kind: Any) -> None:
    if not isinstance(kind, type):
        raise ComponentError(f"expected a component's class, not {kind!r:.80}.")


def as_kind(kind: Any) -> type:
    """A component's class as the game passes it, which for a tag may be an instance."""
    checked: type = type(kind) if isinstance(kind, Tag) else kind
    check_kind(checked)
    return checked


class Registry:
    """The names of one world's component types. State tags are named by their states instead."""

    def __init__(self) -> None:
        self.names: dict[type, str] = {}
        self.kinds: dict[str, type] = {}
        self.transient: set[type] = set()
        self.registered: set[type] = set()
        """Those that the game named itself, which lets a save take a plain class."""
        self.state_tags: set[type] = set()
        self.mixed: set[type] = set()
        """Kinds under which a host or a tool has stored a value of another class."""

    def meet(self, kind: type) -> None:
        """Make sure that `kind` is known, under its own name unless it has another."""
        check_kind(kind)
        if kind in self.names or kind in self.state_tags:
            return
        self._check(kind, kind.__name__)
        self._name(kind, kind.__name__)

    def register(self, kinds: tuple[type, ...], name: str | None, transient: bool) -> None:
        if name is not None and (len(kinds) != 1 or not isinstance(name, str) or not name):
            raise ArgumentError("register(cls, name=...) takes one class and a non-empty string.")
        for kind in kinds:
            check_kind(kind)
            chosen = name or self.name_of(kind)
            self._check(kind, chosen)
            self._name(kind, chosen)
            self.registered.add(kind)
            if transient:
                self.transient.add(kind)

    def name_of(self, kind: type) -> str:
        return self.names.get(kind, kind.__name__)

    def _name(self, kind: type, name: str) -> None:
        self.kinds.pop(self.names.get(kind, ""), None)
        self.names[kind] = name
        self.kinds[name] = kind

    def _check(self, kind: type, name: str) -> None:
        if issubclass(kind, StateTag):
            whose = "needs no registration" if kind in self.state_tags else "belongs to another world"
            raise ComponentError(f"the tag of the state {kind.state!r} {whose}.")
        if issubclass(kind, Tag) and fields_of(kind):
            raise ComponentError(f"{kind.__name__} has fields, but a Tag holds no data. Drop the Tag base class.")
        other = self.kinds.get(name, kind)
        if other is not kind:
            rename = f' Give one another name before using it: world.register({kind.__name__}, name="...").'
            advice = imported_twice(kind, other) or rename
            raise ComponentError(
                f"two classes are named {name!r}: {other.__module__}.{other.__qualname__} and"
                f" {kind.__module__}.{kind.__qualname__}.{advice}"
            )
