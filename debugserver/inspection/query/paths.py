"""Paths, checked against a world.

A path *starts* at a component, a resource or variable, `id` or `parent`. After a reference it may start again, at
the entity that is referred to: `Turret.target.Health.hp` has the *segments* `Turret.target` and `Health.hp`.

A misspelt field must be an error and not an empty list. Annotations settle most steps. Where they say
nothing, the objects that exist now are asked.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from types import NoneType
from typing import Any, Literal, is_typeddict

from debugserver.inspection.query import variables
from debugserver.inspection.query.columns import Found, follow
from debugserver.inspection.query.names import component_named, resource_named, resource_types
from debugserver.inspection.query.syntax import ID, PARENT
from debugserver.inspection.query.variables import Variable, find_variable
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import Entity, class_of, field_hint, hint_text, is_reference, item_hint, sole
from debugserver.inspection.values.steps import INDEXED, child, descend, members
from debugserver.protocol.errors import CommandError
from debugserver.protocol.paths import Path, Step, no_such_step
from tecs import Packed, Tag
from tecs.introspect import MISSING, Kind, Models, View, class_attribute, hints_of

Start = Literal["component", "resource", "id", "parent"]

_MOST_SAMPLES = 20


@dataclass(frozen=True, eq=False)
class CheckedPath:
    """A path that is known to lead somewhere. `start`, `cls` and `steps` are its first segment, and `then` the rest."""

    path: Path
    start: Start
    cls: type
    steps: tuple[Step, ...]
    hint: Any
    """That of the value at its very end."""
    then: "CheckedPath | None" = None

    @property
    def last(self) -> "CheckedPath":
        return self if self.then is None else self.then.last

    @property
    def is_bare(self) -> bool:
        """Whether it ends at a whole component or resource."""
        last = self.last
        return last.start in ("component", "resource") and not last.steps and not issubclass(last.cls, Variable)


def rooted(path: Path, names: Collection[str]) -> Path:
    """A type may be registered under a dotted name, which the parser takes for a name and steps."""
    for taken in range(len(path.steps), 0, -1):
        if (name := str(Path(path.name, path.steps[:taken]))) in names:
            return Path(name, path.steps[taken:])
    return path


def check_path(
    view: View, path: Path, of: Literal["entity", "resource"] | None = None, lenient: bool = False
) -> CheckedPath:
    """Refuse a path that leads nowhere, as `unknown_component`, `unknown_resource` or `bad_filter`.

    Unless it is known what the path is `of`, a class that was ever spawned is a component. A `lenient` check is for
    an earlier moment of the run, and allows a field that no object has yet.
    """
    segment = first_segment(view, path, of)
    path, hint = segment.path, segment.hint
    for taken, step in enumerate(path.steps):
        so_far = replace(segment, path=Path(path.name, path.steps[:taken]), steps=path.steps[:taken], hint=hint)
        if is_reference(hint) and isinstance(step, str):
            then = check_path(view, Path(step, path.steps[taken + 1 :]), "entity", lenient)
            return replace(so_far, path=path, hint=then.hint, then=then)
        if is_typeddict(typed := class_of(sole(hint))) and step not in (keys := hints_of(typed)):
            raise no_such_step("bad_filter", so_far.path, step, keys, "an empty TypedDict")
        declared = step_hint(view.models, hint, step)
        if declared is MISSING:
            if not lenient:
                _check_against_objects(view, so_far, step)
            holder = class_of(sole(hint))
            declared = Any if holder is None else field_hint(view.models.of(holder), str(step))
        hint = declared
    return replace(segment, hint=hint)


def first_segment(view: View, path: Path, of: Literal["entity", "resource"] | None) -> CheckedPath:
    """Where a path starts, with its steps unchecked and the hint of its start."""
    types, resources = view.types(), resource_types(view)
    path = rooted(path, resources if of == "resource" else types)
    cls = types.get(path.name) or resources.get(path.name)
    is_taken = path.name in resources if of == "resource" else cls is not None or path.name in (ID.name, PARENT.name)
    is_taken &= not (path.steps and cls is not None and issubclass(cls, Tag))  # A plain game's group is both.
    if of != "entity" and not is_taken and (found := find_variable(path, may_be_hidden=of is None)):
        return CheckedPath(found[1], "resource", found[0], found[1].steps, Any)
    if of == "resource":
        cls = resource_named(view, path.name)
    elif path.name == ID.name and not (path.steps and cls):
        return CheckedPath(path, "id", Entity, path.steps, Entity)
    elif path.name == PARENT.name and cls is None:
        return CheckedPath(path, "parent", Entity, path.steps, Entity | None)
    elif cls is None or of == "entity" or (path.name in types and not is_only_a_resource(view, cls)):
        cls = component_named(view, path.name)
        return CheckedPath(path, "component", cls, path.steps, cls)
    return CheckedPath(path, "resource", cls, path.steps, cls)


def world_root(view: View, cls: type) -> Any:
    """A resource or the value of a variable, or `MISSING`."""
    if issubclass(cls, Variable):
        return variables.scopes.read(cls.scope, cls.name)
    root: object = view.world.resources.get(cls)
    return MISSING if root is None else root


def is_only_a_resource(view: View, cls: type) -> bool:
    return cls in view.world.resources and not view.was_spawned(cls)


def declared_fields(models: Models, hint: Any) -> dict[str, Any]:
    """The fields that a hint promises, with their own hints."""
    cls = class_of(sole(hint))
    return dict(models.of(cls).annotations) if cls is not None and models.of(cls).kind is Kind.RECORD else {}


def step_hint(models: Models, hint: Any, step: Step) -> Any:
    """The hint of what a step leads to, or `MISSING` if the annotations do not promise the step."""
    cls = class_of(sole(hint))
    if cls is not None and _holds_items(models.of(cls).kind, step):
        return item_hint(sole(hint), step)
    return declared_fields(models, hint).get(step, MISSING) if isinstance(step, str) else MISSING


def _holds_items(kind: Kind, step: Step) -> bool:
    """Keys and indexes are data: that nothing has one now does not make it a mistake."""
    return kind is Kind.MAPPING or (kind in INDEXED and isinstance(step, int))


def values_at(view: View, path: CheckedPath, few: bool) -> Iterator[Any]:
    """What a path leads to now, in any entity or in only the first few."""
    last, most = path.last, _MOST_SAMPLES if few else None
    return islice(chain.from_iterable(values for values, _ in _found(view, last, last.steps, most)), most)


def _found(view: View, segment: CheckedPath, steps: Sequence[Step], most: int | None = None) -> Iterator[Found]:
    """What steps lead to from the start of a segment: in its resource, or table by table."""
    if segment.start == "resource":
        value = descend(view.models, world_root(view, segment.cls), steps)
        yield [value], {type(value)}
    elif not issubclass(segment.cls, Tag | Packed):
        for table in paced(view.tables()):
            if segment.cls in table.types:
                column = table.column(segment.cls)
                yield follow(view, column if most is None else column[:most], segment.cls, steps)


def _check_against_objects(view: View, parent: CheckedPath, step: Step) -> None:
    models = view.models
    few = list(values_at(view, parent, few=True))
    if any(child(models, value, step) is not MISSING for value in few):
        return
    # A single entity may be the only one with the field, so all are asked before it is called a mistake.
    held: set[type] = set()
    for (_, kinds), (_, after) in zip(
        *(_found(view, parent, (*parent.steps, *more)) for more in ((), (step,))), strict=True
    ):
        held |= kinds - {NoneType, type(MISSING)}
        if after != {type(MISSING)} or any(_holds_items(models.of(kind).kind, step) for kind in kinds):
            return
    if any(isinstance(class_attribute(kind, str(step)), property) for kind in held):
        message = (
            f"{parent.path.child(step)} is a property, and reading it would run the game's code. Ask about the field "
            "that it reads, or `print` a line of its setter."
        )
        raise CommandError("bad_filter", message)
    if held or str(step).startswith("_") or _is_fully_declared(models, parent.hint):
        fields = [*declared_fields(models, parent.hint), *(name for value in few for name in members(models, value))]
        holds = " | ".join(sorted(kind.__name__ for kind in held)) or hint_text(parent.hint)
        if step in view.types() and (int in held or sole(parent.hint) is int):
            holds += ". If it is an entity's id, annotate it as tecs.Entity"
        raise no_such_step("bad_filter", parent.path, step, dict.fromkeys(fields), f"of type {holds}")


def _is_fully_declared(models: Models, hint: Any) -> bool:
    cls = class_of(sole(hint))
    if cls is None or cls.__module__ == "collections.abc":
        return False
    model = models.of(cls)
    return model.is_closed if model.kind is Kind.RECORD else model.kind is not Kind.CODED
