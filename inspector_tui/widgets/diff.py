"""What differs between two moments of the recording."""

from collections.abc import Iterator
from typing import Any

from textual.content import Content

from debugserver.protocol.ids import format_id
from inspector_tui.game.feed import Params
from inspector_tui.game.game import NO_STATE, Game
from inspector_tui.kit.keys import key
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import BAD, GOOD, MUTED, line
from inspector_tui.widgets.changes import change_text
from inspector_tui.widgets.entities import show_entities
from inspector_tui.widgets.timeline import TimelinePane

_MOST_OF_EACH = 200


class DiffPane(LineList):
    HELP_TITLE = "Diff"

    def __init__(self, game: Game, timeline: TimelinePane) -> None:
        super().__init__()
        self._game, self._link, self._timeline = game, game.link, timeline
        self._frozen_at: int | None = None
        # A diff reads two whole worlds, which is too much to watch.
        self._feed = game.link.feed(self, "diff", self._params, hz=None)

    def on_mount(self) -> None:
        self._feed.subscribe(self, self.rebuild)
        self._timeline.moved.subscribe(self, self._follow_cursor)
        self._link.commanded.subscribe(self, self._feed.ask_again)
        self._link.info.subscribe(self, self._notice_new_present)

    def _params(self) -> Params | None:
        chosen, mark = self._timeline.chosen_frame, self._timeline.mark
        if chosen is None or not (self._link.replay or self._timeline.frames):
            return None
        if mark is not None and mark != chosen:
            frames = {"from_frame": min(chosen, mark), "to_frame": max(chosen, mark)}
        elif chosen == self._frozen_at and chosen > min(self._timeline.frames, default=0):
            frames = {"from_frame": chosen - 1}  # Standing on a checkpoint, what matters is what led to it.
        else:
            frames = {"from_frame": chosen}
        return frames | {"limit": _MOST_OF_EACH}

    def _follow_cursor(self) -> None:
        if self._params() is None and self._feed.answered is not None:
            self._feed.clear()
        self._feed.sync()

    def _notice_new_present(self) -> None:
        frozen_at = self._link.status("frame") if self._link.status("frozen") else None
        if frozen_at != self._frozen_at:
            self._frozen_at = frozen_at
            self._feed.ask_again()

    def placeholder(self) -> Content:
        if self._game.past.can_open and not self._timeline.frames:
            return line(("Press enter to go to a moment of the past, where any two can be compared.", MUTED))
        if self._params() is None:
            return line(("Move to a moment with ↑ and ↓ to see what has changed since.", MUTED))
        return self._feed.if_empty("Nothing differs.")

    def build(self) -> list[Line]:
        result = self._feed.result
        self.set_titles(line("Diff", f" {result['from_frame']:,} → {result['to_frame']:,}" if result else ""))
        return list(self._lines(result)) if result and (result["total"] or _others(result)) else []

    def _lines(self, result: dict[str, Any]) -> Iterator[Line]:
        counts = result["counts"]
        yield Line(
            line(" ", ", ".join(f"{count:,} {name}" for name, count in counts.items())).stylize("bold"), "counts"
        )
        if result["stack"]["old"] != result["stack"]["new"]:
            old, new = (self._states(result["stack"][side], "empty") for side in ("old", "new"))
            yield Line(line(" stack  ", old, (" → ", MUTED), new), "stack")
        for index, group in enumerate(result["groups"]):
            came = (f" +{group['spawned']:,}" if group["spawned"] else "", GOOD)
            went = (f" -{group['despawned']:,}" if group["despawned"] else "", BAD)
            kind = line(" ".join(group["components"]), "  ", self._states(group["states"], NO_STATE))
            yield Line(line(came, went, "  ", kind), ("group", index))
        for each in result["resources"]:
            yield Line(line(" ", (each["path"], "$text-primary"), " ", change_text(self._game, each)), each["path"])
        for each in result["changed"]:
            text = line(
                (f" {format_id(each['entity'])} ", MUTED),
                (each["path"], "$text-primary"),
                " ",
                change_text(self._game, each),
            )
            yield Line(text, (each["entity"], each["path"]), each["entity"])
        for name, style in (("spawned", GOOD), ("despawned", BAD)):
            yield from (Line(line((f" {format_id(id)} ", MUTED), (name, style)), (id, name), id) for id in result[name])
        if left_out := sum(count - len(result[name]) for name, count in counts.items()):
            yield Line(line((f" and {left_out:,} more. The console's diff takes a filter.", MUTED)))

    def _states(self, names: list[str], if_none: str) -> Content:
        return Content(" ").join(line(self._game.styled(name)) for name in names) or line((if_none, MUTED))

    @key(
        "enter",
        "show entity",
        "Select the entity of a diff's line",
        when=lambda self: self.current and self.current.subject,
    )
    def select_entity(self) -> None:
        assert self.current
        self._game.selection.choose(self.current.subject)
        show_entities(self)


def _others(result: dict[str, Any]) -> bool:
    return bool(result["resources"]) or result["stack"]["old"] != result["stack"]["new"]
