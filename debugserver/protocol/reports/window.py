"""Reports of input and screenshots."""

from debugserver.protocol.reports.generic import Lines, Report, Result
from debugserver.protocol.text import printable


def _screenshot(result: Result, width: int) -> Lines:
    picture = f"{result['width']}×{result['height']} picture of frame {result['frame']:,}"
    return [
        f"Saved a {picture} as {printable(result['file'])}."
        if "file" in result
        else f"A {picture}. --output FILE saves it.",
        *(
            f"{printable(path)} has changed, so this is not what the player saw."
            for path in result.get("changed_assets", ())
        ),
    ]


def _planned(result: Result, width: int) -> Lines:
    if not result["frames"]:
        return ["No input is waiting."]
    return [f"It arrives in frame {result['frame']:,}. If frozen, `step {result['frames']}` delivers all that waits."]


REPORTS: dict[str, Report] = {
    "screenshot": _screenshot,
    **{f"input.{name}": _planned for name in ("key", "down", "up", "type", "click", "move", "drag", "scroll")},
}
