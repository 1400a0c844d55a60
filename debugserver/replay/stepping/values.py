"""The stack and the variables, where a worker stands at a step. All of this runs in that worker."""

import reprlib
from itertools import islice
from typing import Any, Literal, NamedTuple

from debugserver.core import scopes
from debugserver.inspection.mirrored import fill
from debugserver.inspection.query import variables
from debugserver.inspection.query.names import resource_types
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.query.targets import root_of
from debugserver.inspection.values.foreign import type_name
from debugserver.inspection.values.keys import entries
from debugserver.inspection.values.showing import show, show_text
from debugserver.inspection.values.steps import INDEXED, members, opened
from debugserver.live.places import owners_of
from debugserver.protocol.display import show_value
from debugserver.protocol.errors import CommandError
from debugserver.protocol.ids import format_id
from debugserver.protocol.paths import Path, Step
from debugserver.replay.queries.expressions import Expression, SideEffect, describe, locals_at
from debugserver.replay.stepping.steps import Watch, halters
from debugserver.replay.workers import ReplayedGame
from tecs import World
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, View

_MOST_CHILDREN = 1_000
_SUMMARY_BUDGET, _LONGEST_SUMMARY = 400, 200

Scope = Literal["Locals", "Globals", "World"]


class Call(NamedTuple):
    function: str
    file: int
    line: int


class Address(NamedTuple):
    """Where a value is shown. It holds nothing of the game's, so it serves in any worker at the same moment."""

    call: int
    root: Scope | Expression
    steps: tuple[Step, ...] = ()

    def part(self, step: Step) -> "Address":
        return self._replace(steps=(*self.steps, step))


class Shown(NamedTuple):
    name: Step
    text: str
    type: str
    has_parts: bool


def stack(scene: ReplayedGame) -> list[Call]:
    """Innermost first."""
    [halter] = halters
    return [Call(frame.f_code.co_qualname, *halter.place_of(frame)) for frame in halter.frames]


def value_at(scene: ReplayedGame, address: Address) -> Shown:
    view = _view(scene)
    return _shown(view, "", _chain(view, address)[-1])


def parts_at(scene: ReplayedGame, address: Address) -> list[Shown]:
    view = _view(scene)
    return [_shown(view, name, value) for name, value in _parts(view, _chain(view, address)[-1]).items()]


def watch_for(scene: ReplayedGame, address: Address) -> Watch | None:
    """The value by the component, resource or variable that it is nearest to."""
    view, frame = _view(scene), halters[0].frames[address.call]
    chain, steps = _chain(view, address), address.steps
    owners = owners_of(view, {str(at): value for at, value in enumerate(chain[:-1])})
    for at in reversed(range(len(steps))):
        if owner := owners.get(str(at)):
            return Watch(owner.entity, str(Path(owner.path, steps[at:])))
    if address.root not in ("Locals", "Globals") or not steps or not isinstance(variables.scopes, scopes.GameScopes):
        return None
    scope = variables.scopes.scope_of(frame, is_global=address.root == "Globals")
    return Watch(None, str(Path(f"{scope}.{steps[0]}", steps[1:])), scope)


def scope_with(scene: ReplayedGame, call: int, name: str) -> Scope:
    return "Locals" if name in locals_at(halters[0].frames[call]) else "Globals"


def _view(scene: ReplayedGame) -> View:
    view = scene.view if scene.has_world else View(World(seed=0))
    fill(view.world)
    return view


def _chain(view: View, address: Address) -> list[Any]:
    chain = [_root(view, address)]
    for step in address.steps:
        if (part := _parts(view, chain[-1]).get(step, MISSING)) is MISSING:
            raise CommandError("bad_value", f"There is no {step} here.")
        chain.append(part)
    return chain


def _root(view: View, address: Address) -> Any:
    frame = halters[0].frames[address.call]
    if isinstance(address.root, Expression):
        try:
            return address.root.value_at(view, frame)
        except SideEffect:
            raise CommandError("side_effect", "That would change the game, and a replay can only be read.") from None
        except BaseException as error:
            raise CommandError("command_failed", describe(error)) from None
    if address.root == "World":
        return _world(view)
    is_global = address.root == "Globals" or frame.f_locals is frame.f_globals
    names = frame.f_globals if is_global else locals_at(frame)
    return {
        name: value
        for name, value in names.items()
        if name.isidentifier()
        and not (is_global and (scopes.is_provided(name, value) or not scopes.is_data(name, value)))
    }


def _world(view: View) -> dict[str, Any]:
    world = view.world
    rows = ((entity, table) for table in view.tables() for entity in table.ids[:_MOST_CHILDREN].tolist())
    entities = {
        format_id(entity): {name: root_of(view, entity, cls) for name, cls in components_of(view, table).items()}
        for entity, table in sorted(islice(rows, _MOST_CHILDREN), key=lambda row: row[0])
    }
    resources: dict[str, object] = {name: world.resources[cls] for name, cls in resource_types(view).items()}
    return {"frame": world.frame, "states": world.list_states(), "resources": resources, "entities": entities}


def _parts(view: View, value: object) -> dict[Any, Any]:
    form = opened(view.models, value)
    model = view.models.of(type(form))
    if model.kind is Kind.MAPPING:
        return entries(view.models, form, _MOST_CHILDREN)
    if model.kind in (*INDEXED, Kind.SET):
        return dict(enumerate(islice(model.items(form), _MOST_CHILDREN)))
    return members(view.models, value)


def _shown(view: View, name: Step, value: object) -> Shown:
    if type(value) in PLAIN_TYPES:
        text = format_id(value) if isinstance(value, int) and view.is_reused_id(value) else _REPR.repr(value)
    else:
        text = show_value(show(view, value, _SUMMARY_BUDGET), exact=True)
        is_record = view.models.of(type(value)).kind is Kind.RECORD
        text = show_text(f"{type_name(value)} {text}" if is_record and text[:1] == "{" else text, _LONGEST_SUMMARY)
    return Shown(name, text, type_name(value), bool(_parts(view, value)))


_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxlong = _REPR.maxother = 2_000
