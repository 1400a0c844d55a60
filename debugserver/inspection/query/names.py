"""Finding what a client names. An unknown name is refused with the nearest known one."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain, islice
from typing import TypeVar

from debugserver.inspection.mirrored import PLAIN
from debugserver.inspection.query.variables import Meanings, Variable, find_variable, holders
from debugserver.protocol.errors import CommandError, did_you_mean, quoted
from debugserver.protocol.ids import parse_id
from debugserver.protocol.paths import Path
from tecs import EntityKey, Tag
from tecs.introspect import View, hints_of

T = TypeVar("T")

_NO_VARIABLE = " Nor is there such a variable. A function's own exist only in the frames in which it is running."
_MOST_LISTED = 40
_NO_CLASS_PATH = " Only `print` can read an attribute of the class itself."
_MOST_KEYS_COMPARED = 500


def find(noun: str, name: str, known: Mapping[str, T], advice: str = "") -> T:
    """Look a name up, or refuse it with the kind `unknown_` + noun."""
    if name in known:
        return known[name]
    near = advice or did_you_mean(name, known)
    message = f"There is no {noun} named {quoted(name)}.{near} Known {noun}s: {_listed(known)}."
    raise CommandError(f"unknown_{noun}", message)


def check_is_tecs(view: View, feature: str) -> None:
    if view.host is not None:
        raise CommandError("not_supported", f"This game runs on {view.host}, which has no {feature}.")


def check_has_ecs(view: View, command: str) -> None:
    if view.host == PLAIN:
        message = f"{command} does not work in a game with no ECS, whose objects are in its own lists and groups."
        raise CommandError("not_supported", message)


def check_state(view: View, name: str) -> None:
    check_is_tecs(view, "state stack")
    find("state", name, view.states())


def component_named(view: View, name: str) -> type:
    types, resources = view.types(), resource_types(view)
    if name in types:
        return types[name]
    if name in resources:
        return find("component", name, types, f" It is a resource, which `resources {name}` shows.")
    advice = did_you_mean(name, [*types, *resources, *holders()])
    if name == "state":
        advice += " `state` stands alone in a filter, for the entity that is being tested."
    elif name in view.states():
        advice += f" It is a state, which a filter writes as state == {name!r}."
    elif owners := [each for each, cls in types.items() if name in hints_of(cls)]:
        advice = f" It is a field, which a path writes as {owners[0]}.{name}."
    unused = (
        ""
        if view.host == PLAIN
        else " If the game has yet to spawn it, or to add it as a resource, call world.register first."
    )
    return find("component", name, types, advice or unused)


def resource_types(view: View) -> dict[str, type]:
    """Resources by their class's name. Of several with one name, the second is `Name_2`."""
    seen: Counter[str] = Counter()
    types = {}
    for cls in view.world.resources:
        name = cls.__name__
        seen[name] += 1
        types[name if seen[name] == 1 else f"{name}_{seen[name]}"] = cls
    return types


def resource_named(view: View, name: str) -> type:
    resources = resource_types(view)
    advice = ""
    if name not in resources and (cls := view.types().get(name)) is not None:
        unused = " The game has yet to add it. If it is a component, name an entity too."
        advice = (
            " It is a component, so name an entity too." + _NO_CLASS_PATH * (view.host == PLAIN)
            if view.was_spawned(cls)
            else unused
        )
    if name not in resources and (found := find_variable(Path(name))):
        return found[0]
    return find("resource", name, resources, advice or _near_variable(name, resources))


def meanings_of(view: View) -> Meanings:
    types = view.types() | resource_types(view)
    return Meanings(holders(), {*types}, {name for name, cls in types.items() if issubclass(cls, Tag)})


def variable_named(name: str) -> type[Variable]:
    if found := find_variable(Path(name)):
        return found[0]
    advice = _near_variable(name, ()) or " `variables` lists them. A game has any only under tecs-play."
    raise CommandError("unknown_variable", f"There is no variable named {quoted(name)}.{advice}")


def _near_variable(name: str, resources: Collection[str]) -> str:
    names = holders()
    return did_you_mean(name, [*resources, *names]) + _NO_VARIABLE if names else ""


def entity_id(view: View, reference: int | str) -> int | None:
    """The id that a number, a key or a text such as `16v7` stands for now. It may be dead."""
    if isinstance(reference, int):
        return reference
    holder = view.world.by_key(reference)
    return parse_id(reference) if holder is None else holder


def find_entity(view: View, reference: int | str) -> int:
    """The living entity with an id or a key."""
    entity = entity_id(view, reference)
    if entity is None:
        columns = (table.column(EntityKey) for table in view.tables() if EntityKey in table.types)
        keys = [key.value for key in islice(chain.from_iterable(columns), _MOST_KEYS_COMPARED)]
        message = f"No entity has the key {quoted(str(reference))}.{did_you_mean(str(reference), keys)}"
        raise CommandError("unknown_entity", message)
    if not view.world.is_alive(entity):
        name = reference if abs(entity) < 2**64 else "with so large an id"
        raise CommandError("unknown_entity", f"There is no entity {name}: it was despawned, or never existed.")
    return entity


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(sorted(names)[:_MOST_LISTED]) + more or "none"
