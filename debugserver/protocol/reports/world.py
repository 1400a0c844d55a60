"""Reports of what is in the world: states, entities, components, resources, logs and the map."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from debugserver.protocol.display import block, pairs, show_cell, show_fields, show_value, table
from debugserver.protocol.reports.generic import (
    Lines,
    Report,
    Result,
    entity,
    facts,
    is_object,
    joined,
    listing,
    section,
)
from debugserver.protocol.text import printable

_SHADES = "·:+*#@"


def _states(result: Result, width: int) -> Lines:
    by_name = {state["name"]: state for state in result["states"]}
    data = dict(enumerate(result.get("data", ()), start=1))
    places = [(len(result["stack"]) - index, name) for index, name in enumerate(reversed(result["stack"]))]
    rows = [
        {
            "stack": "top" if 0 < place == len(places) else str(place or "-"),
            "state": name,
            "entities": by_name[name]["entities"],
            **{count: by_name[name][count] or None for count in ("paused", "disabled")},
            "policies": ", ".join(f"{hook}={_policy(each)}" for hook, each in by_name[name]["policies"].items()),
            "data": None if data.get(place) is None else show_value(data[place]),
        }
        for place, name in [*places, *((0, name) for name in by_name if name not in result["stack"])]
    ]
    rows.append({"stack": "-", "state": "(no state)", "entities": result["untagged"]})
    warnings = [f"warning: {printable(warning['message'])}" for warning in result["warnings"]]
    return joined(table(rows, width), warnings)


def _policy(policy: Result) -> str:
    return "+".join(filter(None, [policy["action"], policy["call"] and f"{policy['call']}()"]))


def _effects(result: Result, width: int) -> Lines:
    rows = [
        {
            "state": effect["state"],
            "hook": effect["hook"],
            "does": _policy(effect),
            "entities": effect["entities"] if effect["action"] else None,
        }
        for effect in result["effects"]
    ]
    return table(rows, width) if rows else ["No hook runs."]


def _transition(result: Result, width: int) -> Lines:
    return joined(_effects(result, width), _states(result, width))


def _entities(result: Result, width: int) -> Lines:
    shown, first = len(result["entities"]), result["offset"] + 1
    if not shown:
        return [f"No entities here, of {result['total']:,}." if result["total"] else "No entities."]
    values = [_by_path(row["values"], _links(row)) for row in result["entities"]]
    paths = dict.fromkeys(path for each in values for path in each)
    rows = [
        {
            **_identity(row),
            **{path: each.get(path) for path in paths},
            "components": " ".join(row["components"]),
        }
        for row, each in zip(result["entities"], values, strict=True)
    ]
    count = f"{first:,} to {first + shown - 1:,} of {result['total']:,}"
    return joined(table(rows, width), [count if shown < result["total"] else f"{shown:,} in all"])


def _identity(row: Result) -> Result:
    return {
        "id": entity(row["id"]),
        **{name: row[name] for name in ("name", "key", "states")},
        "parent": entity(row.get("parent")),
        "children": row.get("children") or None,
    }


def _links(row: Result) -> dict[str, str]:
    """What each reference points at, by its path."""
    return {
        link["path"]: f"{entity(link['entity'])} {show_cell(link['name']) if link['alive'] else '(dead)'}".rstrip()
        for link in row.get("links", ())
    }


def _by_path(values: Result, links: Result) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for component, fields in values.items():
        if is_object(fields):
            columns |= {f"{component}.{name}": _as_cell(value) for name, value in fields.items()}
        else:
            columns[component] = "yes" if fields == {} else _as_cell(fields)
    return {path: links.get(path, cell) for path, cell in columns.items()}


def _as_cell(value: Any) -> Any:
    return value if type(value) in (int, float) else show_value(value)


def _entity(result: Result, width: int) -> Lines:
    components = pairs(by_component(result["components"], result["values"]), width)
    return joined(facts(_identity(result), width), components, section("links", facts(_links(result), width - 2)))


def _references(result: Result, width: int) -> Lines:
    rows = [
        {
            "entity": entity(each["entity"]),
            "path": each["path"],
            "target": entity(each["target"]),
            "alive": each["alive"],
        }
        for each in result["references"]
    ]
    count = [f"{len(rows):,} of {result['total']:,}"] if len(rows) < result["total"] else []
    return joined(table(rows, width) if rows else ["No references."], count)


def by_component(names: Iterable[str], values: Result) -> list[tuple[str, str]]:
    def show(value: Any) -> str:
        return (show_fields if is_object(value) or value == {} else show_value)(value, exact=True)

    return [(name, show(values.get(name, {}))) for name in names]


def _components(result: Result, width: int) -> Lines:
    rows = [
        {
            **{name: component[name] for name in ("name", "kind", "entities")},
            "fields": ", ".join(f"{field['name']}: {field['type']}" for field in component["fields"]),
        }
        for component in result["components"]
    ]
    return table(rows, width)


def _variables(result: Result, width: int) -> Lines:
    values = [(f"{each['scope']}.{each['name']}", each["value"]) for each in result["variables"]]
    if len(values) == 1:
        return pairs(by_component([values[0][0]], dict(values)), width)
    room = max(20, min(width, 200) - 2 - max((len(name) for name, _ in values), default=0))
    lines = pairs([(name, _cut(show_value(value), room)) for name, value in values], width)
    return lines or ["No variables. A game has them under tecs-play."]


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 1] + "…"


def _resources(result: Result, width: int) -> Lines:
    values = {resource["name"]: resource["value"] for resource in result["resources"]}
    return pairs(by_component(values, values), width) or ["No resources."]


def _logs(result: Result, width: int) -> Lines:
    records = result["records"]
    rows = [{name: record[name] for name in ("seq", "frame", "level", "logger", "message")} for record in records]
    tracebacks = [section(f"seq {each['seq']}", block(each["traceback"])) for each in records if each["traceback"]]
    return joined(listing("records", "No log records.")({**result, "records": rows}, width), *tracebacks)


def _map(result: Result, width: int) -> Lines:
    unplaced = [f"{result['unplaced']:,} have a position that is no finite number."] if result["unplaced"] else []
    if not result["cells"]:
        return ["No entity has a position.", *unplaced]
    counts: Counter[tuple[int, int]] = Counter()
    for cell in result["cells"]:
        counts[cell["x"], cell["y"]] += cell["count"]
    most = max(counts.values())
    shades = {place: _SHADES[(count - 1) * len(_SHADES) // most] for place, count in counts.items()}
    picture = ["".join(shades.get((x, y), " ") for x in range(result["width"])) for y in range(result["height"])]
    edge = "─" * result["width"]
    low_x, low_y, high_x, high_y = (show_value(result["bounds"][key]) for key in ("min_x", "min_y", "max_x", "max_y"))
    return [
        *(f"┌{edge}┐", *(f"│{line}│" for line in picture), f"└{edge}┘"),
        f"{result['total']:,} entities by {printable(result['position'])}, up to {most:,} in a cell ({_SHADES})",
        f"x {low_x} to {high_x}, y {low_y} (top) to {high_y}",
        *unplaced,
    ]


def _previous(result: Result, width: int) -> Lines:
    if "changed" in result:
        return [f"changed  {result['changed']:,}"]
    return [f"previous  {show_value(result['previous'], exact=True)}"]


def _edit(edit: Result) -> Result:
    return {**{name: edit[name] for name in ("seq", "frame", "client", "command")}, "undone": edit["undone"] or None}


def _script(result: Result, width: int) -> Lines:
    if "file" in result:
        return [f"Saved as {printable(result['file'])}."]
    return block(result["script"]) if result["script"] else ["# No edits."]


REPORTS: dict[str, Report] = {
    "states": _states,
    **dict.fromkeys(["push", "pop", "switch"], _transition),
    "preview": _effects,
    "history": listing("events", "No transitions yet."),
    "entities": _entities,
    **dict.fromkeys(["entity", "add", "remove", "reparent"], _entity),
    "spawn": lambda result, width: facts({"id": entity(result["id"])}, width),
    "references": _references,
    "edits": listing("edits", "No edits yet.", _edit),
    "undo": lambda result, width: facts({"undid": result["command"]}, width),
    "redo": lambda result, width: facts({"redid": result["command"]}, width),
    "edits.export": _script,
    **dict.fromkeys(["set", "resource.set"], _previous),
    "components": _components,
    "archetypes": listing("archetypes", "No entities."),
    "resources": _resources,
    "variables": _variables,
    "logs": _logs,
    "map": _map,
}
