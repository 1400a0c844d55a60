"""Reports of how the game stands: running, stopped at a breakpoint, or replayed."""

import textwrap

from debugserver.protocol.display import block, pairs, show_cell, show_value
from debugserver.protocol.ids import format_id
from debugserver.protocol.reports.generic import (
    Lines,
    Report,
    Result,
    anything,
    entity,
    facts,
    joined,
    old_to_new,
    place,
    section,
)

_LONGEST_LOCAL = 200


def _info(result: Result, width: int) -> Lines:
    # These say nothing of most games.
    usual = {"engine": "tecs", "black_box": None, "not_rewound": [], "stopped": result["stopped"]}
    plain = {name: value for name, value in result.items() if name != "replay" and value != usual.get(name, ...)}
    if "black_box" in plain:  # Beside that, "recording: no" would be misread.
        plain = {"checkpoints" if name == "recording" else name: value for name, value in plain.items()}
    stop, replay = result["stopped"], result.get("replay")
    is_at_crash = replay and stop == replay["crash"]
    title = "Crashed" if is_at_crash else f"Stopped at breakpoint {stop and stop['breakpoint']}"
    return joined(
        anything(plain, width),
        _replay(replay, result["frame"], width) if replay else [],
        stopped(title, stop, width) if stop else [],
    )


def _replay(replay: Result, frame: int, width: int) -> Lines:
    crash, is_verified = replay["crash"], frame <= replay["verified_to"]
    about = {
        "file": replay["file"],
        "frames": f"{replay['frames']:,}",
        "verified to": f"{replay['verified_to']:,}" + ("" if is_verified else ", so this frame is unverified"),
        "crash": crash and f"in frame {crash['frame']:,}: {crash['error']}",
    }
    return joined(section("replay", facts(about, width - 2)), diverged(replay["divergence"], width))


def stopped(title: str, stop: Result, width: int) -> Lines:
    about = {
        **{name: stop[name] for name in ("on", "state", "frame")},
        "entity": entity(stop["entity"]),
        "change": stop.get("path") and f"{stop['path']} {old_to_new(stop)}",
        "ms": stop.get("ms"),
        **{name: stop[name] for name in ("cause", "error")},
    }
    if stop["system"] and stop["system"] not in (stop["cause"] or ""):
        about["system"] = stop["system"]
    if stop.get("code") and not stop["traceback"]:
        about["line"] = f"{place(stop)}  {stop['code']}"
    return joined(
        section(title, facts(about, width - 2)),
        section("traceback", block(textwrap.dedent(stop["traceback"])) if stop["traceback"] else []),
        local_values(stop["locals"] or {}, stop.get("ids") or [], width),
    )


def local_values(values: Result, ids: list[str], width: int) -> Lines:
    texts = [(name, format_id(value) if name in ids else show_value(value)) for name, value in values.items()]
    shortened = [(name, text[:_LONGEST_LOCAL] + "…" * (len(text) > _LONGEST_LOCAL)) for name, text in texts]
    return section("locals", pairs(shortened, width - 2))


def diverged(divergence: Result | None, width: int) -> Lines:
    if not divergence:
        return []
    about = {
        **{name: divergence[name] for name in ("frame", "reason", "system")},
        "entity": entity(divergence["entity"]),
        "path": divergence["path"],
        "values": " or ".join(show_value(value, exact=True) for value in divergence["values"] or ()),
        "detail": show_cell(divergence["message"]),
    }
    return section("Diverged", facts(about, width - 2))


def _step(result: Result, width: int) -> Lines:
    if result["stopped"] or (result.get("replay") or {}).get("divergence"):
        return _info(result, width)
    endings = {"until": " The condition holds.", "client": " Another client ended the step."}
    replay = result.get("replay")
    doubt = " This frame is unverified." if replay and result["frame"] > replay["verified_to"] else ""
    count, ending = result["entities"], endings.get(result["ended_by"], "")
    return [f"Frame {result['frame']:,}, with {count:,} {'entity' if count == 1 else 'entities'}.{ending}{doubt}"]


REPORTS: dict[str, Report] = {
    **dict.fromkeys(["info", "freeze", "unfreeze", "speed", "rewind", "seek"], _info),
    "step": _step,
}
