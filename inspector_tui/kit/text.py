"""Styled text. All of it is built here from plain strings, so nothing is ever read as markup or sent raw."""

from pathlib import PureWindowsPath

from textual.content import Content
from textual.style import Style
from textual.theme import Theme

from debugserver.protocol.text import printable, printable_lines

Part = str | tuple[str, str] | Content

MUTED = "dim"
GOOD = "$text-success"
NOTABLE = "$text-warning"
BAD = "$text-error"
KEY = "bold $text-primary"

_ON_DARK = ("#d2a8ff", "#56d4dd", "#f5a3e0", "#7ee787", "#ff8f7a", "#79b8ff", "#e3e06b", "#f0b86e")
_ON_LIGHT = ("#7a3dc8", "#006b78", "#a02888", "#176f2c", "#b8341f", "#0b57c0", "#666200", "#9a5200")
_ANSI = ("magenta", "cyan", "yellow", "green", "red", "blue", "bright_yellow", "bright_magenta")
STATE_STYLES = tuple(f"$state-{index}" for index in range(len(_ON_DARK)))


def state_colours(theme: Theme) -> dict[str, str]:
    """The theme variables behind `STATE_STYLES`."""
    colours = [f"ansi_{name}" for name in _ANSI] if theme.ansi else _ON_DARK if theme.dark else _ON_LIGHT
    return {style.removeprefix("$"): colour for style, colour in zip(STATE_STYLES, colours, strict=True)}


def line(*parts: Part) -> Content:
    """One line, from texts and (text, style) pairs."""
    return Content.assemble(*map(_safe, parts))


def lines(text: str, style: str = "") -> Content:
    """Text that keeps its line breaks."""
    return Content.styled(printable_lines(text), style)


def fit(text: Content, width: int, *, right: bool = False) -> Content:
    """The text in exactly that many cells."""
    cut = text.truncate(width, ellipsis=True) if width > 0 else Content()
    padding = max(0, width - cut.cell_length)
    return cut.pad_left(padding) if right else cut.pad_right(padding)


def spread(left: Content, right: Content, width: int) -> Content:
    """One text at each end of a line. The left one gives way."""
    return fit(left, width - right.cell_length - 1) + " " + right


def hanging(lead: Content, text: Content, width: int) -> list[Content]:
    """The text wrapped beside a lead, such as a bullet."""
    first, *rest = text.wrap(max(8, width - lead.cell_length))
    return [lead + first, *(each.pad_left(lead.cell_length) for each in rest)]


def clickable(text: Content, target: str | int) -> Content:
    """Text whose clicks carry `event.style.meta["target"]`."""
    return text.stylize(Style.from_meta({"target": target}))


def code(source: str) -> Content:
    """A line of Python in the theme's colours."""
    return code_lines(printable(source))[0]


def code_lines(source: str) -> list[Content]:
    """Each line of a Python file, in the theme's colours."""
    from textual.highlight import highlight  # It loads Pygments, which the first screen can do without.

    texts = [printable(each.expandtabs(4)) for each in source.split("\n")]
    # Pygments drops the blank lines at either end, which would shift the numbers.
    blank = next((index for index, each in enumerate(texts) if each), 0)
    coloured = highlight("\n".join(texts[blank:]), language="python").split("\n", allow_blank=True)
    return [*[Content()] * blank, *coloured][: len(texts)]


def place(file: str, number: int) -> str:
    return f"{PureWindowsPath(file).name}:{number}"  # A Windows path takes either slash.


def clock(seconds: float) -> str:
    minutes, tenths = divmod(int(seconds * 10 + 0.01), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def rough(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _safe(part: Part) -> Part:
    if isinstance(part, str):
        return printable(part)
    return part if isinstance(part, Content) else (printable(part[0]), part[1])
