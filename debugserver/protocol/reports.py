"""A command's result as plain text for people.

Most results need no code of their own: plain fields become labelled lines, and lists of objects become tables.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from debugserver.protocol.display import block, is_tagged, pairs, show_cell, show_fields, show_value, table
from debugserver.protocol.text import printable

Result = Mapping[str, Any]
Lines = list[str]

_SHADES = "·:+*#@"


def report(method: str, result: Any, width: int) -> str:
    if method in _REPORTS:
        lines = _REPORTS[method](result, width)
    elif result is None:
        lines = ["done"]
    else:
        lines = _anything(result, width)
    return "\n".join(lines)


def _anything(value: Any, width: int) -> Lines:
    if isinstance(value, str):
        return block(value)
    if _is_rows(value):
        return _rows(value, width)
    if not _is_object(value):
        return [show_value(value)]
    large = {name: item for name, item in value.items() if _is_rows(item) or _is_object(item) or _is_long(item)}
    plain = [(name, show_cell(item) or "none") for name, item in value.items() if name not in large]
    if len(large) == 1 and _is_rows(rows := next(iter(large.values()))):
        return _join(_rows(rows, width), pairs(plain, width))
    sections = [[f"{printable(name)}:", *_indent(_anything(item, width - 2))] for name, item in large.items()]
    return _join(pairs(plain, width), *sections)


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and not is_tagged(value)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_object, value))


def _is_long(value: Any) -> bool:
    return isinstance(value, str) and "\n" in value


def _rows(rows: list[Result], width: int) -> Lines:
    return table([_spell_out_values(row) for row in rows], width)


def _spell_out_values(row: Result) -> Result:
    """A change's `old` and `new` are the game's own values, where null, "" and "3" must show as such."""
    return {name: show_value(item, exact=True) if name in ("old", "new") else item for name, item in row.items()}


def _join(*sections: Iterable[str]) -> Lines:
    """The sections that are not empty, with blank lines between them."""
    lines: Lines = []
    for section in map(list, sections):
        lines += ["", *section] if lines and section else section
    return lines


def _indent(lines: Lines) -> Lines:
    return [f"  {line}".rstrip() for line in lines]


def _listing(field: str, nothing: str) -> Callable[[Result, int], Lines]:
    """For a result that is one list, which may say how many older rows it has `dropped`."""

    def show(result: Result, width: int) -> Lines:
        dropped = [f"{result['dropped']:,} older ones were dropped."] if result.get("dropped") else []
        return _join(_rows(result[field], width) if result[field] else [nothing], dropped)

    return show


def _states(result: Result, width: int) -> Lines:
    by_name = {state["name"]: state for state in result["states"]}
    places = [(len(result["stack"]) - index, name) for index, name in enumerate(reversed(result["stack"]))]
    rows = [
        {
            "stack": "top" if 0 < place == len(places) else str(place or "-"),
            "state": name,
            "entities": by_name[name]["entities"],
            **{count: by_name[name][count] or None for count in ("paused", "disabled")},
            "policies": ", ".join(f"{hook}={_policy(each)}" for hook, each in by_name[name]["policies"].items()),
        }
        for place, name in [*places, *((0, name) for name in by_name if name not in result["stack"])]
    ]
    rows.append({"stack": "-", "state": "(no state)", "entities": result["untagged"]})
    warnings = [f"warning: {printable(warning['message'])}" for warning in result["warnings"]]
    return _join(table(rows, width), warnings)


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
    return _join(_effects(result, width), _states(result, width))


def _entities(result: Result, width: int) -> Lines:
    shown, first = len(result["entities"]), result["offset"] + 1
    if not shown:
        return [f"No entities here, of {result['total']:,}." if result["total"] else "No entities."]
    values = [_by_path(entity["values"]) for entity in result["entities"]]
    paths = dict.fromkeys(path for each in values for path in each)
    rows = [
        {
            **{name: entity[name] for name in ("id", "name", "key", "states")},
            **{path: each.get(path) for path in paths},
            "components": " ".join(entity["components"]),
        }
        for entity, each in zip(result["entities"], values, strict=True)
    ]
    count = f"{first:,} to {first + shown - 1:,} of {result['total']:,}"
    return _join(table(rows, width), [count if shown < result["total"] else f"{shown:,} in all"])


def _by_path(values: Result) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for component, fields in values.items():
        if _is_object(fields):
            columns |= {f"{component}.{name}": _as_cell(value) for name, value in fields.items()}
        else:
            columns[component] = "yes" if fields == {} else _as_cell(fields)
    return columns


def _as_cell(value: Any) -> Any:
    return value if type(value) in (int, float) else show_value(value)


def _entity(result: Result, width: int) -> Lines:
    identity = [(name, show_cell(result[name])) for name in ("id", "name", "key", "states") if result[name]]
    return _join(pairs(identity, width), pairs(_by_component(result["components"], result["values"]), width))


def _by_component(names: Iterable[str], values: Result) -> list[tuple[str, str]]:
    def show(value: Any) -> str:
        return (show_fields if _is_object(value) or value == {} else show_value)(value, exact=True)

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


def _resources(result: Result, width: int) -> Lines:
    values = {resource["name"]: resource["value"] for resource in result["resources"]}
    return pairs(_by_component(values, values), width) or ["No resources."]


def _logs(result: Result, width: int) -> Lines:
    records = result["records"]
    rows = [{name: record[name] for name in ("seq", "frame", "level", "logger", "message")} for record in records]
    tracebacks = [[f"seq {each['seq']}:", *_indent(block(each["traceback"]))] for each in records if each["traceback"]]
    return _join(_listing("records", "No log records.")({**result, "records": rows}, width), *tracebacks)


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
    return [f"previous  {show_value(result['previous'], exact=True)}"]


def _evaluated(result: Result, width: int) -> Lines:
    printed = block(result["output"]) if result["output"] else []
    return printed if printed and result["value"] is None else [*printed, show_value(result["value"], exact=True)]


def _commands(result: Result, width: int) -> Lines:
    rows = [
        {
            "command": method["name"],
            "params": [param["name"] for param in method["params"]],
            "access": method["x-access"],
            "summary": method["summary"],
        }
        for method in result["methods"]
    ]
    return table(rows, width)


_REPORTS: dict[str, Callable[[Result, int], Lines]] = {
    "rpc.discover": _commands,
    "stack": lambda result, width: block(result["stack"]),
    "states": _states,
    **dict.fromkeys(["push", "pop", "switch"], _transition),
    "preview": _effects,
    "history": _listing("events", "No transitions yet."),
    "entities": _entities,
    **dict.fromkeys(["entity", "add", "remove"], _entity),
    **dict.fromkeys(["set", "resource.set"], _previous),
    "components": _components,
    "archetypes": _listing("archetypes", "No entities."),
    "resources": _resources,
    "logs": _logs,
    "map": _map,
    "changes": _listing("changes", "No changes yet. `trace.add ENTITY` starts a trace."),
    "eval": _evaluated,
}
