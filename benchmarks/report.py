"""How every suite prints its results: one Markdown table, with misses shown as misses."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    measured: str
    goal: str = ""
    met: bool | None = None
    """None where a row has no goal."""


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale * 0.9995:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def verdict(met: bool | None) -> str:
    return "" if met is None else "met" if met else "**MISS**"


def print_grid(title: str, header: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for cells in (header, ["---"] * len(header)):
        print("| " + " | ".join(cells) + " |")
    for cells in lines:
        print("| " + " | ".join(cells) + " |", flush=True)


def print_table(title: str, rows: Iterable[Row]) -> None:
    lines = ((row.work, row.measured, row.goal, verdict(row.met)) for row in rows)
    print_grid(title, ("Work", "Measured", "Goal", "Result"), lines)
