"""The entity list. Of any number of entities, it fetches the visible rows and a margin around them."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.widget import Widget

from debugserver.protocol.ids import format_id
from debugserver.protocol.limits import MAX_PAGE_ROWS
from inspector_tui.game.entities import INACTIVE, Entity, name_of
from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.values import value_at
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.kit.rows import RowList
from inspector_tui.kit.text import MUTED, NOTABLE, clickable, fit, line

_SLACK_ROWS = 8
_FEWEST_ROWS = 8
_WIDEST_COLUMN = 28
_DEEPEST_INDENT = 8
_IN_THE_NAME_COLUMN = ("Name", "EntityKey", "Name.value", "EntityKey.value")
_STRING_OR_PATH = re.compile(r""""[^"]*"|'[^']*'|[\w.]+""")
_UNSORTED = "(unsorted)"


def show_entities(sender: Widget) -> None:
    """Go to the map if it is up, and otherwise to the list."""
    plot = sender.screen.query_one("MapView")
    activate(plot if plot.display else sender.screen.query_one(EntityList))


class _Column(NamedTuple):
    title: str
    cell: Callable[[Entity], Content]
    sort: str
    right: bool = False


class EntityList(RowList[Entity]):
    HELP_TITLE = "Entities"
    HELP = "A field that the filter or the sort names gets a column by itself. Click a heading to sort by it."
    HEADING_LINES = 1
    KEEPS_CURSOR = True

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._added: list[str] = []
        self._sort: str | None = None
        self._is_tree = False
        self._sought: int | None = None
        """An entity that is outside the window, and is to be scrolled to."""
        self._window = range(0)
        self._columns: list[_Column] = []
        self._cells: dict[int, list[Content]] = {}
        self._widths: dict[str, int] = {}
        self._wants_selection = True
        self.feed = game.link.feed(self, "entities", self._params, hz=5)

    def on_mount(self) -> None:
        self.feed.subscribe(self, self._take_page)
        self._game.scope.subscribe(self, self._start_over)
        self._game.vocabulary.subscribe(self, self.feed.sync)
        self._game.states.subscribe(self, self.redraw)
        self._game.selection.subscribe(self, self._follow_selection)
        self._game.link.info.subscribe(self, self._notice_engine)
        self._game.link.attached.subscribe(self, self._forget_game)

    def jump(self, top: int) -> None:
        super().jump(top)
        self.feed.sync()

    def holds_still(self) -> bool:
        """A sort may carry the top row anywhere, and the start of the list must show what arrives there."""
        return self._sort is None and self.top > 0

    def resized(self) -> None:
        self.feed.sync()

    # Fetching

    def _params(self) -> Params | None:
        if not self.room.height:
            return None
        # With the pages before and after at hand, no scrolling key has to wait for the game.
        first, last = max(0, self.top - self.page), self.top + 2 * self.page
        if first not in self._window or last not in self._window:
            self._window = range(max(0, first - _SLACK_ROWS), last + _SLACK_ROWS)
        components = {self._game.vocabulary.component_of(path) for path in self._paths()}
        return {
            "where": self._game.scope.where,
            "values": sorted(filter(None, components)),
            "sort": self._sort,
            "offset": self._window.start,
            "limit": min(len(self._window), MAX_PAGE_ROWS),
            **({"tree": True} if self._is_tree else {}),
            **({"around": self._sought} if self._sought else {}),
        }

    def _paths(self) -> list[str]:
        """The value columns: those that were added, and the fields that the filter and the sort name."""
        named = [*_STRING_OR_PATH.findall(self._game.scope.filter), (self._sort or "").removeprefix("-")]
        known = self._game.vocabulary.paths()
        automatic = [path for path in named if path in known and path not in _IN_THE_NAME_COLUMN]
        return list(dict.fromkeys(self._added + automatic))

    def _take_page(self) -> None:
        page = self.feed.result or {"entities": [], "offset": 0, "total": 0}
        was_in_view = self.cursor_is_in_view()
        self.show(page["entities"], page["offset"], page["total"])
        if self._sought and (self.feed.answered or {}).get("around") == self._sought:
            self._sought = None
            self.scroll_to_cursor()
        elif was_in_view and self.current is None and self.feed.result:
            self._sought = self._game.selection.id
        self._choose_columns()
        self.want(
            2 + max(_FEWEST_ROWS, min(self.count, self.screen.size.height)), keep=True
        )  # With filter and heading.
        if self.feed.result:
            self.feed.sync()  # A listing that shrank may have pulled the scroll back.
        if self._wants_selection and self.feed.result:
            self._wants_selection = not self.count and self._game.selection.reference is None
            if self.current is None:
                self.go_to(self.top)
                self.screen.refresh_bindings()

    def _start_over(self) -> None:
        """Show a different listing from its top. The old rows go at once, since they do not belong to it."""
        self._widths.clear()
        self._wants_selection, self._sought = True, None
        self.feed.clear()
        self.jump(0)
        self.feed.ask_again()

    def _forget_game(self) -> None:
        self._wants_selection = self._game.selection.reference is None

    def _notice_engine(self) -> None:
        if self._game.link.is_stateless and any(column.sort == "state" for column in self._columns):
            self._choose_columns()
            self.redraw()

    def _follow_selection(self) -> None:
        selection = self._game.selection
        if selection.id != self.cursor:
            self._wants_selection = selection.reference is None
            self.point_at(selection.id)
            self._sought = selection.id if self.current is None else None
            self.scroll_to_cursor()
            self.feed.sync()

    # Drawing

    def identify(self, row: Entity) -> int:
        return int(row["id"])

    def picked(self, row: Entity) -> None:
        self._sought = None
        self._game.selection.choose(row["id"], row["key"])

    def arrive(self) -> None:
        """The selection may be an entity that is not in the list, and focus must not change it."""

    def _choose_columns(self) -> None:
        def value_column(path: str) -> _Column:
            return _Column(path, lambda entity: line(value_at(entity["values"], path)), path, right=True)

        self._columns = [
            _Column("id", lambda entity: line((format_id(entity["id"]), MUTED)), "id", right=True),
            _Column("name", self._name_cell, "Name.value"),
            *([] if self._game.link.is_stateless else [_Column("state", self._states_of, "state")]),
            *map(value_column, self._paths()),
        ]
        self._cells.clear()

    def _name_cell(self, entity: Entity) -> Content:
        depth = entity.get("depth") or 0
        indent = f"{'  ' * min(depth - 1, _DEEPEST_INDENT)}└ " if depth else ""
        children = f" +{entity['children']:,}" if entity["children"] and not self._is_tree else ""
        return line((indent, MUTED), name_of(entity), (children, MUTED))

    def _cells_of(self, entity: Entity) -> list[Content]:
        if entity["id"] not in self._cells:
            self._cells[entity["id"]] = [column.cell(entity) for column in self._columns]
        return self._cells[entity["id"]]

    def prepare(self) -> None:
        """Fit the columns to the visible rows. They only widen, so that changing values do not make them shiver."""
        visible = [self._cells_of(row) for index in range(self.page) if (row := self.row_at(self.top + index))]
        for index, column in enumerate(self._columns):
            widest = max((cells[index].cell_length for cells in visible), default=0)
            wanted = max(widest, self._title(column).cell_length, self._widths.get(column.title, 0))
            self._widths[column.title] = min(wanted, _WIDEST_COLUMN)

    def _states_of(self, entity: Entity) -> Content:
        return Content(" ").join(line(self._game.styled(state)) for state in entity["states"])

    def _title(self, column: _Column) -> Content:
        arrow = {column.sort: "↑", f"-{column.sort}": "↓"}.get(self._sort or "", "")
        return clickable(line((column.title + arrow, "bold")), column.sort)

    def _aligned(self, cells: Iterable[Content], last: Content) -> Content:
        pairs = zip(cells, self._columns, strict=True)
        fitted = [fit(cell, self._widths[column.title], right=column.right) for cell, column in pairs]
        return Content("  ").join([*fitted, last]).pad_left(1)

    def heading(self) -> Content:
        return self._aligned(map(self._title, self._columns), line(("components", "bold")))

    def draw(self, row: Entity) -> Content:
        inactive = [(f"{name} ", NOTABLE) for name in row["components"] if name in INACTIVE]
        others = " ".join(name for name in row["components"] if name not in (*INACTIVE, *_IN_THE_NAME_COLUMN))
        return self._aligned(self._cells_of(row), line(*inactive, (others, MUTED)))

    def placeholder(self) -> Content:
        if self.feed.error:
            return self.feed.if_empty("") + "\n" + line(("Press / to edit the filter, or esc to clear it.", MUTED))
        if self._game.scope.where:
            return self.feed.if_empty("No entity matches now. Press esc to see them all, or b to stop when one does.")
        return self.feed.if_empty("The world has no entities. The console's spawn command makes one.")

    # Keys and mouse

    def on_click(self, event: events.Click) -> None:
        if path := event.style.meta.get("target"):
            self._sort_by({path: f"-{path}", f"-{path}": _UNSORTED}.get(self._sort, path))

    @key("1", "", "Show the entities", anywhere=True)
    def open(self) -> None:
        activate(self)

    @key("enter", "details", "Go to the selected entity's fields", when=lambda self: self._game.selection.reference)
    def go_to_details(self) -> None:
        activate(self.screen.query_one("EntityFields"))

    @key("c", "column", "Add or remove a value column")
    def choose_column(self) -> None:
        def options() -> list[Option]:
            shown = [Option(path, "remove this column") for path in self._added]
            paths = self._game.vocabulary.paths()
            return shown + [Option(path, hint) for path, hint in paths.items() if path not in self._added]

        self._game.vocabulary.refresh()
        ask(self, Question("column", self._toggle_column, options))

    def _toggle_column(self, path: str) -> None:
        if path in self._added:
            self._added.remove(path)
        elif self._game.vocabulary.component_of(path):
            self._added.append(path)
        else:
            say(self, f"{path!r} starts with no component's name. A column is like Health.hp.", error=True)
        self.feed.ask_again()

    @key("s", "sort", "Sort the entities")
    def choose_sort(self) -> None:
        def options() -> list[Option]:
            paths = dict.fromkeys([*self._paths(), "id", "state", *self._game.vocabulary.paths()])
            orders = (("", "smallest first"), ("-", "largest first"))
            both_ways = [Option(sign + path, note) for path in paths for sign, note in orders]
            return [Option(_UNSORTED), *both_ways] if self._sort else both_ways

        self._game.vocabulary.refresh()
        ask(self, Question("sort by", self._sort_by, options))

    def _sort_by(self, path: str) -> None:
        self._sort, self._is_tree = None if path == _UNSORTED else path, False
        self._start_over()

    @key("T", lambda self: self._tree_label(), "Show children beneath their parents, or stop")
    def toggle_tree(self) -> None:
        self._sort, self._is_tree = None, not self._is_tree
        self._start_over()

    def _tree_label(self) -> str:
        has_families = any(row["parent"] or row["children"] for row in self.rows)
        return "list" if self._is_tree else "tree" if has_families else ""

    @key("escape", "clear", "Clear the filter, the state and the sort", when=lambda self: self._is_narrowed())
    def clear(self) -> None:
        self._sort = None
        self._game.scope.change("", None)

    def _is_narrowed(self) -> bool:
        return bool(self._game.scope.where or self._sort)
