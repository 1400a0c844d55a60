"""Reports of what the debugger knows: the game's status, breakpoints, traces, recordings and diffs."""

import textwrap
from typing import Any

from debugserver.protocol.display import block, pairs, show_cell, show_value, table
from debugserver.protocol.reports.generic import Lines, Report, Result, anything, joined, listing, section
from debugserver.protocol.text import printable

# A terminal shows this much of a long list. JSON has all of it.
_MOST_ITEMS = 10
_MOST_ROWS = 30
_LONGEST_LOCAL = 200


def _info(result: Result, width: int) -> Lines:
    status = anything({name: value for name, value in result.items() if name != "stopped"}, width)
    if not (stop := result["stopped"]):
        return status
    facts = [(name, show_cell(stop[name])) for name in ("on", "state", "frame", "entity", "cause", "error")]
    local_values = [(name, _shortened(show_value(value))) for name, value in (stop["locals"] or {}).items()]
    return joined(
        status,
        section(f"Stopped at breakpoint {stop['breakpoint']}", pairs([f for f in facts if f[1]], width - 2)),
        section("traceback", block(textwrap.dedent(stop["traceback"])) if stop["traceback"] else []),
        section("locals", pairs(local_values, width - 2)),
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LOCAL else text[:_LONGEST_LOCAL] + "…"


def _changes(result: Result, width: int) -> Lines:
    rows = [
        {
            "seq": change["seq"],
            "frame": change["frame"],
            "entity": change["entity"] if change["key"] is None else f"{change['entity']} {change['key']}",
            "change": _describe_change(change),
            "cause": change["cause"],
        }
        for change in result["changes"]
    ]
    last_values = [
        section(
            f"last values of {change['entity']} (seq {change['seq']})",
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
            return "took the key"
        case "more":
            return f"{path} and more, too many to list".lstrip()
        case "add" if not path:
            return "is back"
        case "add":
            return f"{path} added" + ("" if change["new"] == {} else f": {show_value(change['new'])}")
        case "remove":
            return f"{path} removed" + ("" if change["old"] == {} else f": {show_value(change['old'])}")
    return f"{path} {_old_to_new(change)}"


def _old_to_new(change: Result) -> str:
    """Floats are rounded, unless that would hide the change."""
    exact = show_value(change["old"]) == show_value(change["new"])
    return f"{show_value(change['old'], exact)} → {show_value(change['new'], exact)}"


def _timeline(result: Result, width: int) -> Lines:
    frames = result["frames"]
    if not frames and not result["problem"]:
        return ["Nothing is recorded. `record.start` begins."]
    pace = f", every {result['every']:,} frames" if result["recording"] and result["every"] else ""
    shown = frames if len(frames) <= _MOST_ITEMS else [frames[0], "…", *frames[1 - _MOST_ITEMS :]]
    facts = [
        ("recording", show_cell(result["recording"]) + pace),
        ("problem", show_cell(result["problem"])),
        ("memory", f"{result['used_mb']:,.1f} of {result['budget_mb']:,g} MB"),
        ("checkpoints", f"{len(frames):,}"),
        ("frames", show_cell(shown)),
    ]
    transitions = table(result["transitions"], width - 2) if result["transitions"] else []
    return joined(pairs([fact for fact in facts if fact[1]], width), section("transitions", transitions))


def _diff(result: Result, width: int) -> Lines:
    counts, stack = result["counts"], result["stack"]
    stacks = [show_cell(stack[side]) or "(empty)" for side in ("old", "new")]
    facts = [
        ("frames", f"{result['from_frame']} → {result['to_frame']}"),
        ("stack", stacks[0] if stack["old"] == stack["new"] else " → ".join(stacks)),
        *((name, _some_ids(result[name], counts[name])) for name in ("spawned", "despawned")),
        ("changed", f"{counts['changed']:,}"),
    ]
    changed = _changed(result["changed"][:_MOST_ROWS], width - 2)
    if changed and (left_out := counts["changed"] - min(len(result["changed"]), _MOST_ROWS)):
        changed.append(f"… {left_out:,} more. Narrow it with where=, or use --json.")
    return joined(
        pairs(facts, width),
        section("spawned and despawned", table(result["groups"], width - 2) if result["groups"] else []),
        section("resources", _changed(result["resources"], width - 2)),
        section("changed", changed),
    )


def _some_ids(ids: list[int], count: int) -> str:
    shown: list[Any] = ids[:_MOST_ITEMS]
    return f"{count:,} ({show_cell(shown if count == len(shown) else [*shown, '…'])})" if ids else f"{count:,}"


def _changed(changes: list[Result], width: int) -> Lines:
    rows = [{"entity": each.get("entity"), "path": each["path"], "change": _old_to_new(each)} for each in changes]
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
    **dict.fromkeys(["info", "freeze", "unfreeze", "speed", "step", "rewind"], _info),
    **dict.fromkeys(["breakpoint.add", "breakpoint.remove"], lambda result, width: table([result], width)),
    "breakpoint.list": listing("breakpoints", "No breakpoints. `breakpoint.add` sets one."),
    **dict.fromkeys(
        ["trace.add", "trace.list", "trace.remove"], listing("traces", "No traces. `trace.add` starts one.")
    ),
    "changes": _changes,
    **dict.fromkeys(["record.start", "record.stop", "timeline"], _timeline),
    "diff": _diff,
}
