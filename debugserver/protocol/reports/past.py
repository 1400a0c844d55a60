"""Reports of questions about a recorded run, and of trying new code."""

import textwrap
from itertools import groupby, takewhile
from pathlib import PureWindowsPath

from debugserver.protocol.display import block, is_tagged, show_cell, show_value, table
from debugserver.protocol.reports.charts import sparkline
from debugserver.protocol.reports.generic import (
    Lines,
    Report,
    Result,
    entity,
    facts,
    joined,
    old_to_new,
    place,
    section,
)
from debugserver.protocol.reports.status import diverged, local_values
from debugserver.protocol.text import printable

_MOST_TRANSITIONS = 20


def _writes(writes: list[Result], nothing: str, width: int) -> Lines:
    lines = []
    for write in writes:
        is_first_none = write["old"] is None and write["new"] is None  # A value that did not exist is null too.
        change = f"{printable(write['path'])} {'null' if is_first_none else old_to_new(write)}"
        lines.append(f"frame {write['frame']}  {change}  {show_cell(write['cause'])}")
        if write["file"]:
            lines.append(f"  {place(write)}  {show_cell(write['code'])}")
    newest = writes[0] if writes else {}
    callers = [f"{place(each)} in {printable(each['function'])}" for each in newest.get("callers", ())]
    telling = _telling(newest.get("locals") or {})
    return joined(
        lines or [nothing], local_values(telling, newest.get("ids") or [], width), section("called from", callers)
    )


def _why(result: Result, width: int) -> Lines:
    writes = result["writes"]
    return joined(_writes(writes, "Nothing changed it.", width), _to_fields(writes), _searched(result, bool(writes)))


def _to_fields(writes: list[Result]) -> Lines:
    """Who asks about a whole component may take its coming and going for all of its history."""
    newest = writes[0] if writes else {}
    fields = newest.get("new") or newest.get("old")
    if not (newest.get("entity") and newest["path"].isidentifier() and isinstance(fields, dict)) or is_tagged(fields):
        return []
    paths = [printable(f"{newest['path']}.{name}") for name in fields]
    return [f"That is only when it was added or removed. Ask about {path} too." for path in paths[:1]]


def _pixel(result: Result, width: int) -> Lines:
    color = "color  #{:02x}{:02x}{:02x}".format(*result["color"])
    return joined([color], _writes(result["writes"], "No line changed it as this picture was drawn.", width))


def _print(result: Result, width: int) -> Lines:
    rows = [
        {"frame": hit["frame"], "system": hit["system"], "value": hit["error"] or show_value(hit["value"])}
        for hit in result["hits"]
    ]
    line = [f"before  {show_cell(result['code'])}"]  # The file may have been edited since.
    return joined(line, table(rows, width) if rows else why_no_hits(result), _searched(result, bool(rows)))


def why_no_hits(result: Result) -> Lines:
    if passes := result.get("passes"):
        return [f"The line ran {passes:,} times, and the condition was never true."]
    if (branch := result.get("branch")) is None:
        return ["The line never ran."]
    around = (
        "Its function was never called" if branch["frame"] is None else f"Frame {branch['frame']:,} came as near as"
    )
    return [f"The line never ran. {around}:", f"  line {branch['line']}  {show_cell(branch['code'])}"]


def _coverage(result: Result, width: int) -> Lines:
    if "file" in result:
        return [f"Saved as {printable(result['file'])}."]
    paths = [PureWindowsPath(each["file"]).parts for each in result["files"]]  # That reads any system's.
    shared = sum(
        1 for _ in takewhile(lambda parts: len({*parts}) == 1, zip(*(each[:-1] for each in paths), strict=False))
    )
    rows = [
        {
            "file": "/".join(path[shared:]),
            "ran": f"{len(each['executed'])} of {len(each['executed']) + len(each['missing'])}",
            "never ran": _ranges(each),
        }
        for each, path in zip(result["files"], paths, strict=True)
    ]
    return table(rows, width) if rows else ["The run has no source."]


def _ranges(file: Result) -> str:
    """Lines with no code do not part two that are missing."""
    missing = {*file["missing"]}
    runs = [
        [*run] for is_missing, run in groupby(sorted([*file["executed"], *missing]), missing.__contains__) if is_missing
    ]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _telling(variables: Result) -> Result:
    """An object that shows only its type, such as the world, explains nothing."""
    return {name: value for name, value in variables.items() if not _is_opaque(value)}


def _is_opaque(value: object) -> bool:
    return isinstance(value, dict) and is_tagged(value) and "$type" in value and "$more" not in value


def _when(result: Result, width: int) -> Lines:
    rows = [{"frame": hit["frame"], "entity": entity(hit["entity"]), "cause": hit["cause"]} for hit in result["hits"]]
    return joined(table(rows, width) if rows else ["It never started to match."], _searched(result, bool(rows)))


def _searched(result: Result, found: bool) -> Lines:
    return [f"searched back to frame {result['searched_from']:,}"] if result["searched_from"] or not found else []


def _retry(result: Result, width: int) -> Lines:
    crash = result["crash"] or {}
    about = {
        "outcome": result["outcome"],
        "changed": result["changed"] or "nothing",
        "crash": crash.get("error"),
        "cause": crash.get("cause"),
        "line": crash.get("code") and f"{place(crash)}  {crash['code']}",
    }
    return joined(facts(about, width), textwrap.wrap(show_cell(result["reason"]), width))


def _reload(result: Result, width: int) -> Lines:
    changed = f"reloaded: {show_cell(result['changed'])}" if result["changed"] else "Nothing has changed."
    refused = [f"{place(each)}: {printable(each['reason'])}" for each in result["refused"]]
    return joined(textwrap.wrap(changed, width), refused)


def _verify(result: Result, width: int) -> Lines:
    every = result["every"] or 1
    sampled = [f"Its world is large, so it was compared in full once in {every:,} frames."] if every > 1 else []
    if (frame := result.get("variables_differ_from")) is not None:
        sampled.append(f"That is of its world. Its variables differ, and are not shown from frame {frame:,} on.")
    return diverged(result["divergence"], width) or [
        f"The replay is exact, over {result['frames']:,} frames.",
        *sampled,
    ]


def _overview(result: Result, width: int) -> Lines:
    times, transitions = result["ms"], result["transitions"]
    about = {
        "frames": f"{result['frames']:,}, in {result['seconds']:,.1f} s",
        "frame time": sparkline(range(len(times)), times, width - 12),
        "slowest": f"{max(times):g} ms" if times else None,
        "stops": [stop["frame"] for stop in result["stops"]],
        "crash": result["crash"] and f"frame {result['crash']['frame']:,}",
    }
    rows = [{"frame": each["frame"], "stack": each["stack"] or "(empty)"} for each in transitions[-_MOST_TRANSITIONS:]]
    title = "states" if len(rows) == len(transitions) else f"states, the last {len(rows)} of {len(transitions):,}"
    return joined(facts(about, width), section(title, table(rows, width - 2) if rows else []))


REPORTS: dict[str, Report] = {
    "why": _why,
    "print": _print,
    "coverage": _coverage,
    "pixel": _pixel,
    "source": lambda result, width: [f"{at:4}  {line}" for at, line in enumerate(block(result["text"]), 1)],
    "when": _when,
    "retry": _retry,
    "reload": _reload,
    "verify": _verify,
    "overview": _overview,
}
