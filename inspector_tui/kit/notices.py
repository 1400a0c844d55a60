"""Short messages to the user. One shows at a time, until the next key."""

from textual.dom import DOMNode

from debugserver.protocol.text import printable_lines

_SECONDS = 5
_SECONDS_FOR_ERRORS = 15
_MOST_CHARACTERS = 600


def say(node: DOMNode, message: str, *, error: bool = False) -> None:
    text = message if len(message) <= _MOST_CHARACTERS else message[:_MOST_CHARACTERS] + "…"
    node.app.clear_notifications()
    node.app.notify(
        printable_lines(text),
        severity="error" if error else "information",
        timeout=_SECONDS_FOR_ERRORS if error else _SECONDS,
        markup=False,
    )
