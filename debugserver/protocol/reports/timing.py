"""Reports of what happens frame by frame: times, profiles and plots."""

import textwrap

from debugserver.protocol.display import pairs, table
from debugserver.protocol.reports.charts import chart, extremes, sparkline
from debugserver.protocol.reports.generic import Lines, Report, Result, joined, paced, place
from debugserver.protocol.text import printable

_MOST_ROWS = 20


def _frames(result: Result, width: int) -> Lines:
    if not (frames := result["frames"]):
        return ["No frame has run yet."]
    numbers, times = [row["frame"] for row in frames], [row["ms"] for row in frames]
    picture, note = [], []
    if len(frames) > _MOST_ROWS:
        picture = chart(numbers, times, width) if numbers == sorted(numbers) else []
        note = [f"The slowest {_MOST_ROWS} of {len(frames):,} frames. --json has them all."]
        frames = sorted(frames, key=lambda row: -row["ms"])[:_MOST_ROWS]
    rows = [
        {
            **{name: row[name] for name in ("frame", "ms", "outside_ms")},
            **{name: row[name] or None for name in ("gc_ms", "debugger_ms")},
            "slowest": ", ".join(f"{each['system']} {each['ms']:.2f}" for each in row["slowest"]),
        }
        for row in frames
    ]
    return joined(picture, table(rows, width), note)


def _profile(result: Result, width: int) -> Lines:
    functions = result["functions"]
    rows = [
        {**{name: each[name] for name in ("own_ms", "total_ms", "calls", "function")}, "place": place(each)}
        for each in functions[:_MOST_ROWS]
    ]
    count = f"The dearest {len(rows)} of {len(functions):,}" if len(rows) < len(functions) else f"{len(rows)}"
    return joined(table(rows, width) if rows else [], [f"{count} functions, over {result['frames']:,} frames."])


def _plots(result: Result, width: int) -> Lines:
    return joined(*(_plot(plot, width) for plot in result["plots"])) or ["No plots. `plot.add` starts one."]


def _plot(plot: Result, width: int) -> Lines:
    title = f"{plot['id']}  {printable(plot['label'])}"
    if "frames" not in plot:
        return [title]
    frames, values = plot["frames"], plot["values"]
    if not frames:
        return [title, "  No samples yet."]
    facts = [
        (f"{frames[0]:,} to {frames[-1]:,}", sparkline(frames, values, width - 30).replace(" ", "·")),
        ("values", extremes(frames, values)),
        *([("sampled", paced(plot))] if "pace" in plot else []),
    ]
    return [title, *(f"  {line}" for line in pairs(facts, width - 2))]


def _series(result: Result, width: int) -> Lines:
    frames, values = result["frames"], result["values"]
    if not frames:
        return ["It was no number in any of those frames."]
    return joined(chart(frames, values, width), textwrap.wrap(extremes(frames, values), width))


REPORTS: dict[str, Report] = {
    "frames": _frames,
    "profile": _profile,
    **dict.fromkeys(["plot.add", "plot.remove"], _plot),
    "plots": _plots,
    "series": _series,
}
