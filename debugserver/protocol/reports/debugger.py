"""Reports of what the debugger knows: breakpoints, traces, recordings and diffs."""

from typing import Any

from debugserver.protocol.display import block, pairs, show_cell, show_value, table
from debugserver.protocol.reports.generic import (
    Lines,
    Report,
    Result,
    entity,
    facts,
    joined,
    listing,
    monitor_row,
    old_to_new,
    paced,
    section,
)
from debugserver.protocol.text import printable

# A terminal shows this much of a long list. JSON has all of it.
_MOST_ITEMS = 10
_MOST_ROWS = 30


def _breakpoint_row(row: Result) -> Result:
    """Its cost is shown once it could be felt."""
    return monitor_row({name: value for name, value in row.items() if name != "cost_ms" or value >= 0.5})


def _changes(result: Result, width: int) -> Lines:
    rows = [
        {
            "seq": change["seq"],
            "frame": change["frame"],
            "entity": entity(change["entity"])
            if change["key"] is None
            else f"{entity(change['entity'])} {change['key']}",
            "change": _describe_change(change),
            "cause": change["cause"],
        }
        for change in result["changes"]
    ]
    last_values = [
        section(
            f"last values of {entity(change['entity'])} (seq {change['seq']})",
            pairs([(name, show_value(value)) for name, value in (change["old"] or {}).items()], width - 2),
        )
        for change in result["changes"]
        if change["kind"] == "despawn"
    ]
    listed = listing("changes", "No changes yet. `trace.add ENTITY` starts a trace.")
    return joined(listed({**result, "changes": rows}, width), *last_values)


def _describe_change(change: Result) -> str:
    path = printable(change["path"])
    match change["kind"]:
        case "despawn":
            return "despawned"
        case "follow":
            return "took the key" if path else "came to match"
        case "spawn":
            return f"spawned: {show_cell(list(change['new'] or ()))}"
        case "more":
            return f"{path} and more, too many to list".lstrip()
        case "add" if not path:
            return "is back"
        case "add":
            return f"{path} added" + ("" if change["new"] == {} else f": {show_value(change['new'])}")
        case "remove":
            return f"{path} removed" + ("" if change["old"] == {} else f": {show_value(change['old'])}")
    return f"{path} {old_to_new(change)}"


def _timeline(result: Result, width: int) -> Lines:
    frames = result["frames"]
    if not frames and not result["problem"]:
        return ["There are no checkpoints. `record.start` begins."]
    pace = f", every {result['every']:,} frames" if result["recording"] and result["every"] else ""
    shown = frames if len(frames) <= _MOST_ITEMS else [frames[0], "…", *frames[1 - _MOST_ITEMS :]]
    about = {
        "recording": show_cell(result["recording"]) + pace,
        "problem": result["problem"],
        "memory": f"{result['used_mb']:,.1f} of {result['budget_mb']:,g} MB",
        "checkpoints": f"{len(frames):,}",
        "frames": shown,
    }
    transitions = table(result["transitions"], width - 2) if result["transitions"] else []
    return joined(facts(about, width), section("transitions", transitions))


def _diff(result: Result, width: int) -> Lines:
    counts, stack = result["counts"], result["stack"]
    stacks = [show_cell(stack[side]) or "(empty)" for side in ("old", "new")]
    summary = [
        ("frames", f"{result['from_frame']} → {result['to_frame']}"),
        ("stack", stacks[0] if stack["old"] == stack["new"] else " → ".join(stacks)),
        *((name, _some_ids(result[name], counts[name])) for name in ("spawned", "despawned")),
        ("changed", f"{counts['changed']:,}"),
    ]
    changed = _changed(result["changed"][:_MOST_ROWS], width - 2)
    if changed and (left_out := counts["changed"] - min(len(result["changed"]), _MOST_ROWS)):
        changed.append(f"… {left_out:,} more. Narrow it with where=, or use --json.")
    return joined(
        pairs(summary, width),
        section("spawned and despawned", table(result["groups"], width - 2) if result["groups"] else []),
        section("resources", _changed(result["resources"], width - 2)),
        section("changed", changed),
    )


def _some_ids(ids: list[int], count: int) -> str:
    shown: list[Any] = list(map(entity, ids[:_MOST_ITEMS]))
    return f"{count:,} ({show_cell(shown if count == len(shown) else [*shown, '…'])})" if ids else f"{count:,}"


def _changed(changes: list[Result], width: int) -> Lines:
    rows = [
        {"entity": entity(each.get("entity")), "path": each["path"], "change": old_to_new(each)} for each in changes
    ]
    return table(rows, width) if rows else []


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


REPORTS: dict[str, Report] = {
    "rpc.discover": _commands,
    "stack": lambda result, width: block(result["stack"]),
    "eval": _evaluated,
    "wait": lambda result, width: facts({"frame": result["frame"], "checked only": paced(result)}, width),
    **dict.fromkeys(
        ["breakpoint.add", "breakpoint.remove"], lambda result, width: table([_breakpoint_row(result)], width)
    ),
    "breakpoint.list": listing("breakpoints", "No breakpoints. `breakpoint.add` sets one.", _breakpoint_row),
    **dict.fromkeys(
        ["trace.add", "trace.list", "trace.remove"],
        listing("traces", "No traces. `trace.add` starts one.", monitor_row),
    ),
    "changes": _changes,
    **dict.fromkeys(["record.start", "record.stop", "timeline"], _timeline),
    "diff": _diff,
}
