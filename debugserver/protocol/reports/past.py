"""Reports of questions about a recorded run, and of trying new code."""

import textwrap

from debugserver.protocol.display import is_tagged, show_cell, table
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


def _why(result: Result, width: int) -> Lines:
    lines = []
    for write in result["writes"]:
        change = f"{printable(write['path'])} {old_to_new(write)}"
        lines.append(f"frame {write['frame']}  {change}  {show_cell(write['cause'])}")
        if write["file"]:
            lines.append(f"  {place(write)}  {show_cell(write['code'])}")
    newest = (result["writes"][0]["locals"] if lines else None) or {}
    # An object that shows only its type, such as the world, explains nothing.
    telling = {name: value for name, value in newest.items() if not _is_opaque(value)}
    ids = (result["writes"][0].get("ids") if lines else None) or []
    return joined(lines or ["Nothing changed it."], local_values(telling, ids, width), _searched(result, bool(lines)))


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
        sampled.append(f"That is of its world. From frame {frame:,} on, its variables differ, and are not shown.")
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
    "when": _when,
    "retry": _retry,
    "reload": _reload,
    "verify": _verify,
    "overview": _overview,
}
