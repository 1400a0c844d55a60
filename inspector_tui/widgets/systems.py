"""The Systems tab: where each frame's time goes."""

from typing import Any

from textual.content import Content

from inspector_tui.game.link import GameLink
from inspector_tui.kit.charts import gauge
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.rows import RowList
from inspector_tui.kit.text import BAD, GOOD, MUTED, NOTABLE, fit, line
from inspector_tui.widgets.answers import ProfilePane

System = dict[str, Any]

_WIDEST_NAME = 28
_FIGURES = 21  # The cells that the mark, the two times and the gaps take.


class SystemsPane(RowList[System | str]):
    """A row is a system, or the name of the phase that begins there."""

    HELP_TITLE = "Systems"
    HELP = "● ran in the latest frame, ○ did not. The bar is the mean time of its latest runs."
    HEADING_LINES = 1

    def __init__(self, link: GameLink) -> None:
        super().__init__()
        self._link = link
        self._feed = link.feed(self, "systems", hz=4)
        self._longest_name = 0
        self._slowest = 0.0

    @property
    def _name_width(self) -> int:
        return max(1, min(_WIDEST_NAME, self._longest_name, self.width - _FIGURES))

    def on_mount(self) -> None:
        self._feed.subscribe(self, self._take)

    def _take(self) -> None:
        systems = self._feed.result["systems"] if self._feed.result else []
        self._longest_name = max((line(each["name"]).cell_length for each in systems), default=0)
        # One that seldom runs, or only at the start, may take long enough to flatten every other bar.
        self._slowest = max((each["mean_ms"] for each in systems if each["ran"]), default=0)
        rows: list[System | str] = []
        for phase in dict.fromkeys(system["phase"] for system in systems):
            rows += [phase, *(system for system in systems if system["phase"] == phase)]
        self.show(rows)
        self.offer_cursor()

    def identify(self, row: System | str) -> str | None:
        return None if isinstance(row, str) else str(row["name"])

    def placeholder(self) -> Content:
        return self._feed.if_empty("The world has no systems. A game adds one with world.add_system(function).")

    def heading(self) -> Content:
        return line("   ", fit(line("system"), self._name_width + 1), " mean ms  max ms").stylize("bold")

    def draw(self, row: System | str) -> Content:
        if isinstance(row, str):
            return line((f" {row}", MUTED))
        name = fit(line((row["name"], "" if row["enabled"] else f"{MUTED} strike")), self._name_width + 1)
        if not row["enabled"]:
            return line((" × ", BAD), name, ("     off", BAD))
        mark = (" ● ", GOOD) if row["ran"] else (" ○ ", MUTED)
        bar = ("" if row["phase"] == "STARTUP" else self._bar(row["mean_ms"]), "$text-primary" if row["ran"] else MUTED)
        if skipped_by := row.get("skipped_by"):
            return line(mark, name, ("skipped by ", MUTED), (skipped_by, NOTABLE))
        return line(mark, name, f"{row['mean_ms']:8.3f}", (f"{row['max_ms']:8.3f} ", MUTED), bar)

    def _bar(self, milliseconds: float) -> str:
        return gauge(milliseconds / (self._slowest or 1), self.width - self._name_width - _FIGURES)

    @key("3", "", "Show the systems", anywhere=True, when=lambda self: not self._link.is_plain)
    def open(self) -> None:
        activate(self)

    @key("enter", "on/off", "Turn the system off or on", edits=True, when=lambda self: self.current)
    def switch(self) -> None:
        system = self.current
        assert isinstance(system, dict)
        method = "system.disable" if system["enabled"] else "system.enable"
        self._link.send(method, name=system["name"])

    @key("i", "profile", "Profile the system over the next frames", when=lambda self: self.current)
    def profile(self) -> None:
        system, profile = self.current, self.screen.query_one(ProfilePane)
        assert isinstance(system, dict)
        activate(profile)
        profile.measure(system["name"])
